import type { ToolInfo } from "../policy/describe-tools.ts";
import type { CompiledPolicy } from "../policy/policy.ts";
import { hasPrecedence, type Rule } from "../rules/rule.ts";
import { listed } from "../rules/words.ts";
import type { CheckFinding, ToolCoverage } from "./report.ts";
import { toolEffect } from "./tool-effect.ts";

/** Each tool with the rules that cover it, and a warning if a write has none that could stop it. */
export function findCoverage(
  policy: CompiledPolicy,
  tools: readonly ToolInfo[],
): { coverage: ToolCoverage[]; warnings: CheckFinding[] } {
  const unguarded: string[] = [];
  const coverage = tools.map(({ name: tool, annotations }): ToolCoverage => {
    const effect = policy.readOnly?.has(tool) ? "read" : toolEffect(tool, annotations).effect;
    const covering = policy.rules.filter((rule) => rule.tools.has(tool));
    if (effect === "write" && !covering.some(guards)) unguarded.push(tool);
    const idsIn = (mode: Rule["mode"]): string[] => covering.flatMap((rule) => (rule.mode === mode ? rule.id : []));
    return { tool, effect, rules: idsIn("enforce"), warnRules: idsIn("warn") };
  });

  const warning = (code: CheckFinding["code"], message: string): CheckFinding[] => [
    { code, message, tools: unguarded, ...policy.locate(["rules"], true), chain: [] },
  ];
  if (unguarded.length > 0) {
    const [seem, it] = unguarded.length > 1 ? ["seem", "them"] : ["seems", "it"];
    const finding = `${listed(unguarded, "and")} ${seem} to change something, and no enforced rule guards ${it}.`;
    return { coverage, warnings: warning("uncovered", `${finding} Add one, or \`allow: true\` if none is needed.`) };
  }
  if (policy.parts.length > 0 || policy.think || policy.priority.length > 0) return { coverage, warnings: [] };
  return { coverage, warnings: warning("uncovered", "The policy has no rules, so every call is allowed.") };
}

/** `first` holds other tools back, and a loop guard on `*` says nothing about any one tool. */
function guards(rule: Rule): boolean {
  const isGeneral = rule.tools.patterns.includes("*") && Object.keys(rule.demands).length === 0;
  return rule.mode === "enforce" && !hasPrecedence(rule) && !isGeneral;
}
