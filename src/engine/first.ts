import type { Context } from "../expressions/expression.ts";
import type { ToolSet } from "../expressions/tool-set.ts";
import type { Call, MemoryView } from "../rules/call.ts";
import type { RuleWithPrecedence } from "../rules/rule.ts";
import { blockOf } from "./blocks.ts";
import type { RuleIndex } from "./rule-index.ts";

const NONE: readonly RuleWithPrecedence[] = [];
const routes = new WeakMap<RuleIndex, Map<RuleWithPrecedence, readonly ToolSet[]>>();

/** The `first` rules that are neither met nor lapsed, in the order written. */
export function pendingFirsts(
  ruleIndex: RuleIndex,
  view: MemoryView,
  context: Context,
  now: Date,
): readonly RuleWithPrecedence[] {
  if (ruleIndex.firstRules.length === 0) return NONE;
  const isShut = (tool: string): boolean =>
    ruleIndex.forTool(tool).rules.some((rule) => {
      // A lookup would lift that block.
      const block = rule.demands.prerequisite
        ? undefined
        : blockOf(ruleIndex, rule, { tool, context, now, annotations: ruleIndex.annotationsOf(tool) }, view);
      return block !== undefined && block.error === undefined;
    });
  return ruleIndex.firstRules.filter(
    (rule) =>
      rule.demands.precedence.isOpen(view.memory) &&
      rule.when?.test({ context }) !== false &&
      !rule.tools.list(ruleIndex.tools).every(isShut),
  );
}

/** The pending rules that a call of this tool breaks. They take turns, and a `warn` rule never delays an enforced one. */
export function brokenFirsts(
  ruleIndex: RuleIndex,
  pending: readonly RuleWithPrecedence[],
  tool: string,
  call?: Call,
): readonly RuleWithPrecedence[] {
  if (pending.length === 0 || tool === ruleIndex.thinkTool) return NONE;
  const enforced = pending.find((rule) => rule.mode === "enforce");
  return pending.filter((rule, index) => (index === 0 || rule === enforced) && !isOnRoute(ruleIndex, rule, tool, call));
}

/** Whether a tool is one of the rule's, or a prerequisite of one. Where that is a named call, `call` must be it. */
export function isOnRoute(ruleIndex: RuleIndex, rule: RuleWithPrecedence, tool: string, call?: Call): boolean {
  const known = routes.get(ruleIndex) ?? new Map<RuleWithPrecedence, readonly ToolSet[]>();
  let route = known.get(rule);
  if (!route) {
    route = ruleIndex.withNeeded([rule.tools], ({ prerequisites, mode }) =>
      mode === "enforce" || rule.mode === "warn" ? prerequisites : [],
    );
    routes.set(ruleIndex, known.set(rule, route));
  }
  return route.some((tools) => tools.has(tool) && (!call || tools.covers(call) === true));
}
