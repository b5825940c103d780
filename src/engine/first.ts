import type { Context } from "../expressions/expression.ts";
import type { ToolSet } from "../expressions/tool-set.ts";
import type { Scene } from "../rules/call.ts";
import type { FirstRule } from "../rules/first.ts";
import { blockOf } from "./blocks.ts";
import type { Rulebook } from "./rule-index.ts";

const NONE: readonly FirstRule[] = [];
const routes = new WeakMap<Rulebook, Map<FirstRule, readonly ToolSet[]>>();

/** The `first` rules that are neither met nor lapsed, in the order written. */
export function pendingFirsts(book: Rulebook, scene: Scene, context: Context, now: Date): readonly FirstRule[] {
  if (book.firstRules.length === 0) return NONE;
  const isShut = (tool: string): boolean =>
    book.page(tool).rules.some((rule) => {
      const block = rule.kind === "after" ? undefined : blockOf(rule, { tool, context, now }, scene);
      return block !== undefined && block.error === undefined;
    });
  return book.firstRules.filter(
    (rule) =>
      rule.isOpen(scene.memory) && rule.when?.test({ context }) !== false && !rule.tools.list(book.tools).every(isShut),
  );
}

/** The pending rules that a call of this tool breaks. They take turns, and a `warn` rule never delays an enforced one. */
export function brokenFirsts(book: Rulebook, pending: readonly FirstRule[], tool: string): readonly FirstRule[] {
  if (pending.length === 0 || tool === book.thinkTool) return NONE;
  const enforced = pending.find((rule) => rule.mode === "enforce");
  return pending.filter((rule, index) => (index === 0 || rule === enforced) && !isOnRoute(book, rule, tool));
}

/** Whether a tool is one of the rule's, or is needed by one through `after`. */
export function isOnRoute(book: Rulebook, rule: FirstRule, tool: string): boolean {
  const known = routes.get(book) ?? new Map<FirstRule, readonly ToolSet[]>();
  let route = known.get(rule);
  if (!route) {
    const prerequisites = book.rules.filter(
      ({ kind, mode }) => kind === "after" && (mode === "enforce" || rule.mode === "warn"),
    );
    route = book.withCompanions([rule.tools], prerequisites);
    routes.set(book, known.set(rule, route));
  }
  return route.some((tools) => tools.has(tool));
}
