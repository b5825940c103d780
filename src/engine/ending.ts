import { ToolFailure } from "../errors.ts";
import { faithfulText } from "../expressions/json-text.ts";
import type { Call, EndedCall } from "../rules/call.ts";
import { FinishedCall } from "../rules/prior.ts";
import type { RuleIndex } from "./rule-index.ts";

/** How a call came back. `failed` says that the tool reported an error, and did nothing. */
export type Ending = { readonly output: unknown; readonly failed?: boolean | undefined } | { readonly thrown: unknown };

/** Tells succeeded from failed from unknown. With no ending, the call never returned. */
export function classify(ruleIndex: RuleIndex, call: Call, ending: Ending | undefined, finishedAt: number): EndedCall {
  if (!ending) return { call, outcome: "unknown", prior: undefined, finishedAt };
  // A tool that catches an error and returns it has not succeeded.
  const value = "thrown" in ending ? ending.thrown : ending.output;
  const threw = "thrown" in ending || value instanceof Error;
  const text = value instanceof Error ? value.message : faithfulText(value);
  const prior = new FinishedCall(call.tool, call.args, text, call);
  const { failure } = ruleIndex.forTool(call.tool);
  let failed: unknown = value instanceof ToolFailure || ("failed" in ending && Boolean(ending.failed));
  if (!failed && failure) {
    const result = failure.readsResult ? prior.result : undefined;
    failed = failure.test({ tool: call.tool, args: call.args, context: call.context, now: call.now, text, result });
  }
  return {
    call,
    outcome: failed === true ? "failed" : failed === false && !threw ? "succeeded" : "unknown",
    prior,
    finishedAt,
  };
}
