import type { Call, MemoryView } from "../rules/call.ts";
import type { FirstRule } from "../rules/first.ts";
import { fixesFor } from "../rules/fixes.ts";
import { anyOf, listed } from "../rules/words.ts";
import { builtIn, type Finding } from "./decision.ts";
import type { RuleIndex } from "./rule-index.ts";
import { metRequirements } from "./turn.ts";

/** The unmet `first`, `followedBy` and `finish.requires`. With `payer`, without those that this call would meet. */
export function findOwed(
  ruleIndex: RuleIndex,
  view: MemoryView,
  pending: readonly FirstRule[],
  payer?: Call,
): Finding[] {
  const findings: Finding[] = [];
  for (const rule of ruleIndex.answerRules) {
    const isUnmetFirst = rule.kind === "first" && pending.includes(rule) && !(payer && rule.tools.has(payer.tool));
    const objection = isUnmetFirst ? rule.objection(view) : rule.owed?.(view, payer);
    if (objection) findings.push({ by: rule, objection });
  }
  const unmet = ruleIndex.finish.requires.filter(
    (tools) => !view.memory.get(metRequirements, tools.patterns.join()) && !(payer && tools.has(payer.tool)),
  );
  if (unmet.length === 0) return findings;
  const reason = `${listed(unmet.map(anyOf), "and")} must succeed in this turn first.`;
  return [
    ...findings,
    builtIn("finish.requires", { reason, fix: unmet.flatMap((tools) => fixesFor(tools, undefined, [], view)) }),
  ];
}

export function isBinding({ by }: Finding): boolean {
  return by.mode !== "warn";
}
