import { ToolrailError } from "../errors.ts";
import type { Fault } from "../expressions/expression.ts";
import { isRecord } from "../json.ts";
import type { OutcomeConditions } from "../policy/policy.ts";
import { isError } from "../realm.ts";
import type { Call, EndedCall, Outcome } from "../rules/call.ts";
import { FinishedCall } from "../rules/prior.ts";
import { variablesFor } from "../rules/variables.ts";
import { type Output, readOutput } from "./read-output.ts";
import type { RuleIndex } from "./rule-index.ts";

/** How a call came back. `failed` says that it did nothing. `isError` says only that it was flagged as an error. */
export type Ending =
  | { readonly output: unknown; readonly failed?: boolean | undefined; readonly isError?: boolean | undefined }
  | { readonly thrown: unknown };

/** Tells succeeded from failed from unknown. With no ending, the call never returned. */
export function classify(ruleIndex: RuleIndex, call: Call, ending: Ending | undefined, finishedAt: number): EndedCall {
  if (!ending) return { call, outcome: "unknown", prior: undefined, finishedAt };
  const value = "thrown" in ending ? ending.thrown : ending.output;
  const output: Output = isError(value) ? { text: value.message, isError: true } : readOutput(value);
  const prior = new FinishedCall(call.tool, call.args, output, call);
  const saysFailed = "thrown" in ending ? isToolFailure(value) : Boolean(ending.failed) || isToolFailure(value);
  const isFlagged = saysFailed || output.isError || "thrown" in ending || Boolean(ending.isError);
  const ended = (outcome: Outcome, error?: EndedCall["error"]): EndedCall => ({
    call,
    outcome,
    error,
    prior,
    finishedAt,
  });

  const { failure, success, isThink } = ruleIndex.forTool(call.tool);
  const failed = saysFailed || (test(failure, call, prior) ?? false);
  if (failed !== false || isFlagged)
    return ended(failed === true ? "failed" : "unknown", isFlagged ? "flagged" : undefined);
  const worked = test(success, call, prior);
  if (worked !== undefined) return ended(worked === true ? "succeeded" : "unknown");
  return !isThink && looksLikeError(prior) ? ended("unknown", "apparent") : ended("succeeded");
}

function isToolFailure(value: unknown): boolean {
  return ToolrailError.isInstance(value) && value.code === "tool_failure";
}

/** What the first entry that matches says, if any does. Where it can't be told which that is, that is the fault. */
function test(conditions: OutcomeConditions, call: Call, prior: FinishedCall): boolean | Fault | undefined {
  for (const { tools, expression } of conditions) {
    const matches = tools?.covers(call) ?? true;
    if (matches === false) continue;
    return matches === true ? expression.test(variablesFor(expression, call, { output: prior })) : matches;
  }
  return undefined;
}

/** Finds the few outputs that are worth parsing. A key may be spelt with escapes. */
function mayHoldError(json: string): boolean {
  if (json.includes("rror") || json.includes("\\u00")) return true;
  return json.includes("false") && (json.includes('ok"') || json.includes('uccess"'));
}

function looksLikeError(prior: FinishedCall): boolean {
  if (/^\s*Error:/.test(prior.text)) return true;
  const result = mayHoldError(prior.structured ?? prior.text) ? prior.result : undefined;
  if (typeof result === "string") return /^\s*Error:/.test(result);
  if (!isRecord(result)) return false;
  const { error, isError, ok, success, status } = result;
  return !isEmpty(error) || isError === true || ok === false || success === false || status === "error";
}

function isEmpty(value: unknown): boolean {
  if (typeof value === "object" && value !== null) return Object.keys(value).length === 0;
  return value === undefined || value === null || value === false || value === "";
}
