import { jsonSchema, type Tool, type ToolSet } from "ai";
import type { Ending } from "../../engine/ending.ts";
import type { AgentRun } from "../../runtime/agent-run.ts";
import { asArgs } from "../../runtime/batch.ts";
import { giveIdempotencyKey } from "../../runtime/idempotency-key.ts";
import type { Settings } from "./types.ts";

type Execute = (input: unknown, options: { toolCallId: string }) => unknown;

/** The tools, and the policy's think tool, each with the gate right before its side effect. */
export function gateTools(run: AgentRun, own: ToolSet): ToolSet {
  const tools = { ...own };
  const think = run.boundPolicy.thinkTool;
  if (think) {
    const { description, parameters } = think;
    tools[think.name] = {
      description,
      inputSchema: jsonSchema(parameters),
      execute: (args) => think.reply(asArgs(args)),
    };
  }
  return Object.fromEntries(Object.entries(tools).map(([name, tool]) => [name, gateTool(run, name, tool)])) as ToolSet;
}

function gateTool(run: AgentRun, name: string, tool: Tool): Tool {
  const own = tool.execute as Execute | undefined;
  if (!own) return tool;

  async function* outputs(input: unknown, options: { toolCallId: string }): AsyncGenerator<unknown> {
    const { batch } = run;
    const started = await run.begin(options.toolCallId, { tool: name, args: asArgs(input) });
    if (started.refusal !== undefined) throw new Error(started.refusal);
    giveIdempotencyKey(options, started.idempotencyKey);
    let ending: Ending = { thrown: new Error("The call was stopped before its last output.") };
    try {
      const result = own?.call(tool, input, options);
      let last: unknown;
      for await (last of isStream(result) ? result : [result]) yield last;
      ending = { output: last };
    } catch (thrown) {
      ending = { thrown };
      throw thrown;
    } finally {
      await batch.finish(options.toolCallId, ending);
    }
  }
  const lastOutput: Execute = async (input, options) => {
    let last: unknown;
    for await (const output of outputs(input, options)) last = output;
    return last;
  };
  // The SDK must be told at once whether outputs will stream, and the gate answers later.
  const streams = Object.prototype.toString.call(own) === "[object AsyncGeneratorFunction]";
  return { ...tool, execute: streams ? outputs : lastOutput } as Tool;
}

function isStream(value: unknown): value is AsyncIterable<unknown> {
  return Symbol.asyncIterator in Object(value);
}

/** The SDK comes here with an unknown tool or with arguments that the schema rejects, and never asks the gate. */
export function gateRepair(run: AgentRun, own: Settings["repairToolCall"]): Settings["repairToolCall"] {
  return async (problem) => {
    const { toolCall, error } = problem;
    const id = toolCall.toolCallId;
    const repaired = await own?.(problem);
    if (repaired) return { ...repaired, toolCallId: id };
    const { batch } = run;
    if (!batch.has(id)) return null;
    const { verdict, message } = batch.verdict(id);
    if (verdict === "refuse") error.message = message;
    else if (verdict === "ask") await batch.decline(id, error.message);
    else if ((await run.begin(id)).refusal === undefined)
      await batch.finish(id, { output: error.message, failed: true });
    return null;
  };
}
