import { jsonSchema, type Tool, type ToolSet } from "ai";
import type { AgentRun } from "../../runtime/agent-run.ts";
import { asArgs } from "../../runtime/batch.ts";
import {
  type CallHome,
  EnclosingCall,
  innermostCall,
  nextJudge,
  tooLateToJudge,
} from "../../runtime/enclosing-call.ts";
import { giveIdempotencyKey } from "../../runtime/idempotency-key.ts";
import { NestedSteps } from "../../runtime/nested-steps.ts";
import type { StartedCall } from "../../runtime/run-call.ts";
import { isToolSearch } from "./internals.ts";
import { gateToolSearch } from "./tool-search.ts";
import type { Settings } from "./types.ts";

type Execute = (
  input: unknown,
  options: { toolCallId: string; messages?: object; abortSignal?: AbortSignal },
) => unknown;

/** Starts a call, or gives its refusal. With nothing, the tool runs as it is. `next` runs in the tool's place. */
type Admit = (
  ...args: Parameters<Execute>
) => Promise<{ started: StartedCall | string; home: CallHome; next?: Tool } | undefined>;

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
  if (isToolSearch(tool)) return gateToolSearch(run, tool);
  return withGate(name, tool, async (input, { toolCallId, abortSignal: signal }) => ({
    next: innermostCall() && withCallersGates(name, tool),
    started: await run.start(toolCallId, { actual: { tool: name, args: asArgs(input) }, signal }),
    home: run.home,
  }));
}

/** The tool, behind the gate of each conversation that it is called inside and that has yet to judge the call. */
export function withCallersGates(name: string, tool: Tool, check?: () => void): Tool {
  const gated = withGate(name, tool, async (input, { toolCallId: id, messages, abortSignal: signal }) => {
    check?.();
    const judge = nextJudge(tool, { name, id });
    if (!judge) return undefined;
    if (judge.hasReturned) throw new Error(tooLateToJudge(name));
    // The calls of one step are given the same list of messages.
    const started = await NestedSteps.of(judge).start(messages ?? {}, id, { tool: name, args: asArgs(input) }, signal);
    return { started, home: judge.home, next: gated };
  });
  return gated;
}

function withGate(name: string, tool: Tool, admit: Admit): Tool {
  if (!tool.execute) return tool;
  const start = async (...[input, options]: Parameters<Execute>) => {
    const { started, home, next = tool } = (await admit(input, options)) ?? {};
    const execute = (): unknown => (next.execute as Execute).call(next, input, options);
    if (typeof started === "string") throw new Error(started);
    if (!started || !home) return { execute };
    giveIdempotencyKey(options, started.idempotencyKey);
    return {
      execute,
      started,
      enclosing: new EnclosingCall(home, started.idempotencyKey, { name, id: options.toolCallId }),
    };
  };
  const outputs: Execute = async function* (input, options) {
    const { execute, started, enclosing } = await start(input, options);
    const stream = execute as () => AsyncIterable<unknown>;
    yield* started
      ? started.stream(
          () => enclosing.stream(stream),
          (error) => enclosing.readError(error),
        )
      : stream();
  };
  const output: Execute = async (input, options) => {
    const { execute, started, enclosing } = await start(input, options);
    const last = (): Promise<unknown> => lastOf(execute());
    return started
      ? started.run({ execute: () => enclosing.run(last), readError: (error) => enclosing.readError(error) })
      : last();
  };
  // The SDK must be told at once whether outputs will stream, and the gate answers later.
  const streams = Object.prototype.toString.call(tool.execute) === "[object AsyncGeneratorFunction]";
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
