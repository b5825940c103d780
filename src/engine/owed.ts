import type { ToolSet } from "../expressions/tool-set.ts";
import type { Call, MemoryView } from "../rules/call.ts";
import { doubtAbout } from "../rules/doubted.ts";
import { fixesFor } from "../rules/fixes.ts";
import type { RuleWithPrecedence } from "../rules/rule.ts";
import { hasPrecedence } from "../rules/rule.ts";
import { anyOf, listed } from "../rules/words.ts";
import { builtIn, type Finding } from "./decision.ts";
import type { RuleIndex } from "./rule-index.ts";
import { metRequirements } from "./turn.ts";

/** The unmet `first`, `followedBy` and `finish.requires`. With `payer`, without those that this call would meet. */
export function findOwed(
  ruleIndex: RuleIndex,
  view: MemoryView,
  pending: readonly RuleWithPrecedence[],
  payer?: Call,
): Finding[] {
  const findings: Finding[] = [];
  for (const rule of ruleIndex.answerRules) {
    const isUnmetFirst = hasPrecedence(rule) && pending.includes(rule) && !(payer && rule.tools.has(payer.tool));
    const objection = isUnmetFirst ? rule.demands.precedence.objection(view) : rule.owed?.(view, payer);
    if (objection) findings.push({ by: rule, objection });
  }
  const unmet = unmetRequirements(ruleIndex, view).filter(
    (tools) => !(payer && tools.has(payer.tool) && tools.covers(payer) === true),
  );
  if (unmet.length === 0) return findings;
  const reason = `${listed(unmet.map(anyOf), "and")} must succeed in this turn first.${unmet.map((tools) => doubtAbout(tools, view)).join("")}`;
  return [
    ...findings,
    builtIn("finish.requires", { reason, fix: unmet.flatMap((tools) => fixesFor(tools, undefined, [], view)) }),
  ];
}

/** The one tool that can meet all that is owed. Not one with a side effect: a forced model invents the arguments it lacks. */
export function toolToForce(ruleIndex: RuleIndex, view: MemoryView, owed: readonly Finding[]): string | undefined {
  const rules = ruleIndex.answerRules.filter((rule) => owed.some(({ by }) => by === rule));
  const sets = [
    ...rules.map(({ demands, tools }) => demands.debt?.tool ?? tools),
    ...unmetRequirements(ruleIndex, view),
  ];
  const [tool, ...others] = new Set(sets.flatMap((tools) => tools.list(ruleIndex.tools)));
  if (tool === undefined || others.length > 0) return undefined;
  return tool === ruleIndex.thinkTool || ruleIndex.mayLookUp(tool) ? tool : undefined;
}

function unmetRequirements({ finish }: RuleIndex, { memory }: MemoryView): ToolSet[] {
  return finish.requires.filter((tools) => !memory.get(metRequirements, tools.patterns.join()));
}

export function isBinding({ by }: Finding): boolean {
  return by.mode !== "warn";
}
