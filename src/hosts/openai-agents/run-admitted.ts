import type { FunctionTool, RunContext } from "@openai/agents-core";
import type { Ending } from "../../engine/ending.ts";
import { ToolFailure } from "../../errors.ts";
import { errorMessage } from "../../json.ts";
import { type CallHome, EnclosingCall } from "../../runtime/enclosing-call.ts";
import { giveIdempotencyKey } from "../../runtime/idempotency-key.ts";
import type { CallEnd, StartedCall } from "../../runtime/run-call.ts";
import type { StandIn } from "../../runtime/stand-in.ts";
import { setFunctionToolPreparedInput } from "./internals.ts";
import { type Invoked, invokeWatched } from "./read-result.ts";
import { type Parsed, toolName } from "./tool-args.ts";

/** One call, as the SDK makes it. */
export interface Invocation {
  readonly tool: FunctionTool;
  readonly context: RunContext;
  readonly input: string;
  readonly details: Parameters<FunctionTool["invoke"]>[2];
  readonly parsed: Parsed;
}

/** Runs a call that has started, or gives its refusal. `defer` may put off the record of an output. */
export async function runAdmitted(
  { tool, context, details, parsed: { problem, prepared } }: Invocation,
  started: StartedCall | string,
  home: CallHome,
  invoke: () => Promise<unknown>,
  defer: (ending: Ending) => CallEnd = (ending) => ending,
): Promise<unknown> {
  if (typeof started === "string") {
    // A tool with an `outputSchema` has a shape of its own for errors.
    return tool.outputSchema && tool.errorFunction ? tool.errorFunction(context, new Error(started), details) : started;
  }
  if (details) giveIdempotencyKey(details, started.idempotencyKey);
  if (details && prepared) setFunctionToolPreparedInput(details, prepared);
  const enclosing = new EnclosingCall(home, started.idempotencyKey, {
    name: toolName(tool),
    id: details?.toolCall?.callId,
  });
  const read = ({ ending }: Invoked): CallEnd => {
    if (problem !== undefined) return { output: problem, failed: true };
    return "thrown" in ending ? (enclosing.readError(ending.thrown) ?? ending) : defer(ending);
  };
  const result = await started.run({
    execute: () => invokeWatched(() => enclosing.run(invoke), details?.signal),
    replace: (standIn) =>
      problem === undefined ? invokeStandIn(standIn) : { output: problem, ending: { output: problem } },
    read,
  });
  if ("output" in result) return result.output;
  if (result.error instanceof ToolFailure) return result.error.message;
  throw result.error;
}

/** The SDK gives a tool's error to the model as its output. */
function invokeStandIn(standIn: StandIn): Invoked {
  try {
    const output = standIn();
    return { output, ending: { output } };
  } catch (thrown) {
    return { output: errorMessage(thrown), ending: { thrown } };
  }
}
