import { SetupError, ToolFailure } from "../../errors.ts";
import { asArgs, type Batch, type Call } from "../../runtime/batch.ts";
import { lookupNeedsApproval, nobodyToAsk } from "../../runtime/calls.ts";
import { type CallHome, EnclosingCall, innermostCall, tooLateToJudge } from "../../runtime/enclosing-call.ts";
import type { StartedCall } from "../../runtime/run-call.ts";
import { noteSuspended } from "./caller.ts";
import { runWithId } from "./current-run.ts";
import {
  type CallDetails,
  type CoreTool,
  copyTool,
  isValidationError,
  suspendForApproval,
  unwrapped,
  withMcpContent,
  withoutOwnArguments,
} from "./internals.ts";
import type { MastraRun } from "./run.ts";

/** A conversation that has judged the call's step. */
interface Judge {
  readonly home: CallHome;
  readonly batch: Batch;
}

const runsByCall = new WeakMap<EnclosingCall, MastraRun>();

/** The arguments as the tool will get them, or Mastra's account of why it will not. */
export function parseInput(tool: CoreTool | undefined, input: unknown): { args: unknown; error?: unknown } {
  const written = withoutOwnArguments(input);
  const { data = written, error } = tool?.validateInput?.(written) ?? {};
  return { args: withoutOwnArguments(data), error };
}

/** The tool with the gate right before its side effect. */
export function gateTool(builtFor: MastraRun, name: string, tool: CoreTool): CoreTool {
  const runId = builtFor.id;

  async function execute(input: unknown, call: CallDetails): Promise<unknown> {
    const run = runWithId(runId);
    const id = call.toolCallId;
    const outer = innermostCall();
    // A processor has put a function of its own round this one, and that has been judged as this very call.
    if (outer && runsByCall.get(outer) === run && !outer.hasReturned && outer.isRunBy(tool, { name, id })) {
      outer.noteRunBy(tool);
      return tool.execute?.(input, call);
    }
    await run.refresh(call.requestContext);
    const { args, error } = parseInput(tool, input);
    const judges = judgesOf(run, name);
    const refusal = await refusalOf(run, judges, name, id, error);
    if (refusal !== undefined) throw new Error(refusal);
    if (judges.some(({ batch }) => batch.verdict(id).verdict === "ask")) return suspendForApproval(call);
    return runThrough(judges, { run, tool, input, call, actual: { tool: name, args: asArgs(args) }, error });
  }

  /** Nobody is asked, for the application's own reasons, about a call that the policy refuses or that toolrail makes. */
  const beforeApproval: CoreTool["beforeApproval"] = async (input, call, ...rest) => {
    const run = runWithId(runId);
    await run.refresh();
    if (run.own?.isMending) await run.own.batch.decline(call.toolCallId, lookupNeedsApproval(name));
    const output = await refusalOf(run, judgesOf(run, name), name, call.toolCallId);
    return output === undefined ? tool.beforeApproval?.(input, call, ...rest) : { proceed: false, output };
  };
  // Mastra runs a batch's calls one at a time if one of them may suspend.
  return copyTool(tool, { execute, beforeApproval, hasSuspendSchema: tool.hasSuspendSchema || builtFor.mayAsk });
}

function judgesOf({ guard, own, callers, start }: MastraRun, name: string): Judge[] {
  if (start.isStructuring) throw new Error(`${name} was not run: the turn has ended. Give the structured output.`);
  if (guard && !own) throw new SetupError("A tool was called before toolrail saw a model step, so it can't be judged.");
  const covering = callers.filter(({ home }) => home.boundPolicy.covers(name));
  if (covering.some(({ call, home }) => call.hasReturned && !home.boundPolicy.isTrial))
    throw new Error(tooLateToJudge(name));
  return own ? [own, ...covering] : covering;
}

/** A call that waits is refused too, where a person can't be asked or the answer would not matter. */
async function refusalOf(
  run: MastraRun,
  judges: readonly Judge[],
  name: string,
  id: string,
  invalid?: unknown,
): Promise<string | undefined> {
  for (const judge of judges) {
    const { batch } = judge;
    if (batch.verdict(id).verdict === "ask") {
      if (run.own?.isMending) await batch.decline(id, lookupNeedsApproval(name));
      else if (invalid) await batch.decline(id, Object(invalid).message);
      else if (judge !== run.own && !run.start.isDelegated) await batch.decline(id, nobodyToAsk(name));
    }
    const { verdict, message } = batch.verdict(id);
    if (verdict === "refuse") return message;
  }
  return undefined;
}

interface Admitted {
  readonly run: MastraRun;
  readonly tool: CoreTool;
  readonly input: unknown;
  readonly call: CallDetails;
  readonly actual: Call;
  /** The tool's schema rejects the input. */
  readonly error: unknown;
}

/** Starts the call in each conversation in turn, and runs the tool inside them all. */
async function runThrough([judge, ...others]: readonly Judge[], admitted: Admitted, isInner = false): Promise<unknown> {
  const { run, tool, input, call, actual, error } = admitted;
  if (!judge) {
    // Mastra skips the schema for a call that brings `resumeData`, which the model can write.
    if (call.resumeData == null) return tool.execute?.(input, call);
    return error ?? tool.execute?.({ ...ownPartOf(input), ...actual.args }, call);
  }
  const started: StartedCall | string = await judge.batch.start(call.toolCallId, { actual, signal: call.abortSignal });
  if (typeof started === "string") throw isInner ? new ToolFailure(started) : new Error(started);
  const enclosing = new EnclosingCall(judge.home, started.idempotencyKey, { name: actual.tool, id: call.toolCallId });
  runsByCall.set(enclosing, run);
  enclosing.noteRunBy(tool);
  let isSuspended = false;
  const suspend: CallDetails["suspend"] = (...given) => {
    isSuspended = true;
    noteSuspended(enclosing);
    return call.suspend(...given);
  };
  return started.run({
    execute: () => enclosing.run(() => runThrough(others, { ...admitted, call: { ...call, suspend } }, true)),
    read(output) {
      if (isSuspended) return "interrupted";
      if (!isValidationError(output)) return { output: withMcpContent(output) };
      return error ? { output, failed: true } : { output, isError: true };
    },
    readError: (thrown) => enclosing.readError(unwrapped(thrown)) ?? { thrown: unwrapped(thrown) },
  });
}

/** A delegation or a workflow is resumed by the id that Mastra adds to its arguments. */
function ownPartOf(input: unknown): object {
  const { suspendedToolRunId } = Object(input);
  return suspendedToolRunId === undefined ? {} : { suspendedToolRunId };
}
