import type { Context } from "../expressions/expression.ts";
import type { ToolSet } from "../expressions/tool-set.ts";
import type { Claim } from "../policy/policy.ts";
import { type Memory, table } from "../rules/memory.ts";
import { anyOf } from "../rules/words.ts";
import type { TurnCall } from "../turn-call.ts";
import { builtIn, type Finding } from "./decision.ts";
import type { RuleIndex } from "./rule-index.ts";
import { type CallReport, statusOf } from "./turn-calls.ts";

type Status = TurnCall["status"];

/** For each claim's tools, the most that a call of this turn came to. */
const attempts = table<Status>("claims.turn", "permits", "turn");
const successes = table<true>("claims", "permits");

const ASCENDING: readonly (Status | undefined)[] = [undefined, "refused", "failed", "unknown", "succeeded"];
const TRUTH = {
  refused: "that call was refused, and did not run. Say that it was not done",
  failed: "that call failed. Say that it was not done",
  unknown: "that call did not come back as a success. Say that it is not known whether it took effect",
  none: "no such call has succeeded. Make the call if it is wanted, or say that it was not done",
};

/** Remembers what the calls of a step that is over came to, where an answer could claim them. */
export function noteClaimedCalls(
  ruleIndex: RuleIndex,
  memory: Memory,
  reports: readonly CallReport[],
  context: Context,
  now: Date,
): void {
  for (const { tools } of ruleIndex.finish.claims) {
    for (const report of reports) {
      const { tool, ended, args } = report;
      if (!tools.has(tool)) continue;
      const annotations = ruleIndex.annotationsOf(tool);
      const call =
        ended?.call ??
        (args && { tool, args: typeof args === "string" ? JSON.parse(args) : args, context, now, annotations });
      // With no arguments to go by, it may be the named call.
      const matches = call ? tools.covers(call) : undefined;
      if (matches === false) continue;
      const status = matches !== true && statusOf(report) === "succeeded" ? "unknown" : statusOf(report);
      const key = keyOf(tools);
      if (ASCENDING.indexOf(status) > ASCENDING.indexOf(memory.get(attempts, key))) memory.set(attempts, key, status);
      if (status === "succeeded" && !memory.get(successes, key)) memory.set(successes, key, true);
    }
  }
}

/** What an answer says was done, and was not. */
export function findFalseClaims(claims: readonly Claim[], memory: Memory, text: string): Finding[] {
  if (claims.length === 0) return [];
  // Emphasis, or a line break in the sentence, must not hide it.
  const plain = text.replace(/[*_`]/g, "").replace(/\s+/g, " ");
  return claims.flatMap(({ tools, matches }) => {
    const status = memory.get(attempts, keyOf(tools)) ?? (memory.get(successes, keyOf(tools)) ? "succeeded" : "none");
    if (status === "succeeded" || !(matches(text) || matches(plain))) return [];
    return builtIn("finish.claims", { reason: `It says that ${anyOf(tools)} took effect, but ${TRUTH[status]}.` });
  });
}

function keyOf(tools: ToolSet): string {
  return JSON.stringify(tools.terms());
}
