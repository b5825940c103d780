import type { Context } from "../expressions/expression.ts";
import type { ToolSet } from "../expressions/tool-set.ts";
import type { MemoryView } from "../rules/call.ts";
import type { FirstRule } from "../rules/first.ts";
import { blockOf } from "./blocks.ts";
import type { RuleIndex } from "./rule-index.ts";

const NONE: readonly FirstRule[] = [];
const routes = new WeakMap<RuleIndex, Map<FirstRule, readonly ToolSet[]>>();

/** The `first` rules that are neither met nor lapsed, in the order written. */
export function pendingFirsts(
  ruleIndex: RuleIndex,
  view: MemoryView,
  context: Context,
  now: Date,
): readonly FirstRule[] {
  if (ruleIndex.firstRules.length === 0) return NONE;
  const isShut = (tool: string): boolean =>
    ruleIndex.forTool(tool).rules.some((rule) => {
      const block = rule.kind === "after" ? undefined : blockOf(rule, { tool, context, now }, view);
      return block !== undefined && block.error === undefined;
    });
  return ruleIndex.firstRules.filter(
    (rule) =>
      rule.isOpen(view.memory) &&
      rule.when?.test({ context }) !== false &&
      !rule.tools.list(ruleIndex.tools).every(isShut),
  );
}

/** The pending rules that a call of this tool breaks. They take turns, and a `warn` rule never delays an enforced one. */
export function brokenFirsts(ruleIndex: RuleIndex, pending: readonly FirstRule[], tool: string): readonly FirstRule[] {
  if (pending.length === 0 || tool === ruleIndex.thinkTool) return NONE;
  const enforced = pending.find((rule) => rule.mode === "enforce");
  return pending.filter((rule, index) => (index === 0 || rule === enforced) && !isOnRoute(ruleIndex, rule, tool));
}

/** Whether a tool is one of the rule's, or is needed by one through `after`. */
export function isOnRoute(ruleIndex: RuleIndex, rule: FirstRule, tool: string): boolean {
  const known = routes.get(ruleIndex) ?? new Map<FirstRule, readonly ToolSet[]>();
  let route = known.get(rule);
  if (!route) {
    const prerequisites = ruleIndex.rules.filter(
      ({ kind, mode }) => kind === "after" && (mode === "enforce" || rule.mode === "warn"),
    );
    route = ruleIndex.withCompanions([rule.tools], prerequisites);
    routes.set(ruleIndex, known.set(rule, route));
  }
  return route.some((tools) => tools.has(tool));
}
