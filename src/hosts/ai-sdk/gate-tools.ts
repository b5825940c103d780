import { jsonSchema, type Tool, type ToolSet } from "ai";
import type { AgentRun } from "../../runtime/agent-run.ts";
import { asArgs } from "../../runtime/batch.ts";
import { giveIdempotencyKey } from "../../runtime/idempotency-key.ts";
import type { StartedCall } from "../../runtime/run-call.ts";
import type { Settings } from "./types.ts";

type Execute = (input: unknown, options: { toolCallId: string; abortSignal?: AbortSignal }) => unknown;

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

  const start = async (...[input, options]: Parameters<Execute>): Promise<StartedCall> => {
    const actual = { tool: name, args: asArgs(input) };
    const started = await run.start(options.toolCallId, { actual, signal: options.abortSignal });
    if (typeof started === "string") throw new Error(started);
    giveIdempotencyKey(options, started.idempotencyKey);
    return started;
  };
  const outputs: Execute = async function* (input, options) {
    yield* (await start(input, options)).stream(() => own.call(tool, input, options) as AsyncIterable<unknown>);
  };
  const output: Execute = async (input, options) =>
    (await start(input, options)).run({ execute: () => lastOf(own.call(tool, input, options)) });
  // The SDK must be told at once whether outputs will stream, and the gate answers later.
  const streams = Object.prototype.toString.call(own) === "[object AsyncGeneratorFunction]";
  return { ...tool, execute: streams ? outputs : output } as Tool;
}

async function lastOf(result: unknown): Promise<unknown> {
  if (!isStream(result)) return result;
  let last: unknown;
  for await (const output of result) last = output;
  return last;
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
    else {
      const started = await run.start(id);
      if (typeof started !== "string") await started.record({ output: error.message, failed: true });
    }
    return null;
  };
}
