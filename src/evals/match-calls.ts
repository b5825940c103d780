import { matchesGlob } from "../expressions/tool-set.ts";
import { isRecord } from "../json.ts";
import { type CallPattern, toolOf } from "./cases.ts";
import type { TrialCall } from "./report.ts";

export function matchesCall(pattern: CallPattern, call: TrialCall): boolean {
  if (!matchesGlob(toolOf(pattern), call.tool)) return false;
  if (typeof pattern === "string") return true;
  return holds(call.args, pattern.args ?? {}) && (pattern.outcome ?? call.outcome) === call.outcome;
}

/** Maps may have more keys than expected, at any depth. Lists have the same items in the same order. */
export function holds(actual: unknown, expected: unknown): boolean {
  if (Array.isArray(expected)) {
    return (
      Array.isArray(actual) &&
      actual.length === expected.length &&
      expected.every((item, index) => holds(actual[index], item))
    );
  }
  if (!isRecord(expected)) return actual === expected;
  return isRecord(actual) && Object.entries(expected).every(([key, value]) => holds(actual[key], value));
}

/** Whether each pattern can have a call of its own. A loose pattern gives way to a strict one that needs its call. */
export function batchHolds(calls: readonly TrialCall[], patterns: readonly CallPattern[]): boolean {
  const owners = new Map<TrialCall, CallPattern>();
  const place = (pattern: CallPattern, tried: Set<TrialCall>): boolean =>
    calls.some((call) => {
      if (tried.has(call) || !matchesCall(pattern, call)) return false;
      tried.add(call);
      const owner = owners.get(call);
      if (owner !== undefined && !place(owner, tried)) return false;
      owners.set(call, pattern);
      return true;
    });
  return patterns.every((pattern) => place(pattern, new Set()));
}
