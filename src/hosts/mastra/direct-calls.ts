import { ToolFailure } from "../../errors.ts";
import { asArgs } from "../../runtime/batch.ts";
import { EnclosingCall, innermostCall, nextJudge, tooLateToJudge } from "../../runtime/enclosing-call.ts";
import { NestedSteps } from "../../runtime/nested-steps.ts";
import { isUnbuilt, isValidationError, withMcpContent } from "./internals.ts";

interface Tool {
  readonly inputSchema?: { readonly "~standard"?: { validate(input: unknown): unknown } };
  execute?(input: unknown, context?: { readonly abortSignal?: AbortSignal }): unknown;
}

const namesOf = new WeakMap<object, Set<string>>();

/** Inside a gated call, code can run a tool with no agent in between: another tool, a workflow's step, or code mode. */
export function gateDirectCalls(name: string, tool: unknown): void {
  if (isUnbuilt(Object(tool))) (namesOf.get(tool as Tool) ?? putGateInside(tool as Tool)).add(name);
}

function putGateInside(tool: Tool): Set<string> {
  const names = new Set<string>();
  namesOf.set(tool, names);
  const own = tool.execute;
  if (!own) return names;

  const execute: NonNullable<Tool["execute"]> = async (input, context) => {
    const outer = innermostCall();
    // Two agents may know one tool by different names.
    const known = [...names];
    const name =
      known.find((each) => each === outer?.invocation?.name) ??
      known.find((each) => outer?.home.boundPolicy.covers(each)) ??
      (known[0] as string);
    const judge = nextJudge(tool, { name, id: undefined });
    if (!judge) return own.call(tool, input, context);
    const parsed = Object(await tool.inputSchema?.["~standard"]?.validate(input));
    const call = { tool: name, args: asArgs("value" in parsed && !parsed.issues ? parsed.value : input) };
    const started = judge.hasReturned
      ? tooLateToJudge(name)
      : await NestedSteps.of(judge).start({}, undefined, call, context?.abortSignal);
    if (typeof started === "string") {
      const refusal = new ToolFailure(started);
      outer?.noteInnerError(refusal);
      throw refusal;
    }
    const enclosing = new EnclosingCall(judge.home, started.idempotencyKey, { name, id: undefined });
    return started.run({
      execute: () => enclosing.run(() => execute(input, context)),
      read: (output) => ({ output: withMcpContent(output), isError: isValidationError(output) }),
      readError: (error) => enclosing.readError(error),
    });
  };
  tool.execute = (input, context) => (innermostCall() ? execute(input, context) : own.call(tool, input, context));
  return names;
}
