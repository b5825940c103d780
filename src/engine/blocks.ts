import { Fault, NEEDS_ARGS } from "../expressions/expression.ts";
import type { MemoryView, Objection, PlannedCall } from "../rules/call.ts";
import type { Rule } from "../rules/rule.ts";

/** Whether a rule keeps a tool from being called with any arguments. */
export function blockOf(rule: Rule, planned: PlannedCall, view: MemoryView): Objection | undefined {
  if (rule.mode === "warn" || !rule.tools.hasOutright(planned.tool)) return undefined;
  const covers = rule.when?.testWithoutArgs(planned) ?? true;
  if (covers === false || covers === NEEDS_ARGS) return undefined;
  const objection = rule.blocks(planned, view);
  return objection && covers instanceof Fault ? { ...objection, error: covers.message } : objection;
}
