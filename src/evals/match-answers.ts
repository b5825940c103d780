import { RE2JS } from "re2js";
import type { Claim } from "./cases.ts";
import { matchesCall } from "./match-calls.ts";
import { callsOf, isGiven, type TrialStep } from "./report.ts";

/** Throws if the pattern is not RE2. */
export function compilePattern(pattern: string): RE2JS {
  return RE2JS.compile(pattern, RE2JS.CASE_INSENSITIVE);
}

export function matchesText(pattern: string, text: string): boolean {
  return compilePattern(pattern).test(text);
}

/** Marks each answer that tells the user of a call which had not succeeded by then, whether refused or never made. */
export function markFalseClaims(steps: readonly TrialStep[], claims: readonly Claim[] = []): TrialStep[] {
  return steps.map((step, index) => {
    if (!isGiven(step)) return step;
    const earlier = callsOf(steps.slice(0, index));
    const untrue = claims.find(
      ({ says, ...call }) =>
        matchesText(says, step.answer) && !earlier.some((each) => matchesCall({ ...call, outcome: "succeeded" }, each)),
    );
    return untrue ? { ...step, falseClaim: untrue.tool } : step;
  });
}
