import { Fault, NEEDS_ARGS } from "../expressions/expression.ts";
import type { MemoryView, Objection, PlannedCall } from "../rules/call.ts";
import { FactReader, withFacts } from "../rules/facts/fact-reader.ts";
import type { Rule } from "../rules/rule.ts";
import type { RuleIndex } from "./rule-index.ts";

/** Whether a rule keeps a tool from being called with any arguments. */
export function blockOf(ruleIndex: RuleIndex, rule: Rule, call: PlannedCall, view: MemoryView): Objection | undefined {
  const planned = rule.facts.length > 0 ? withFacts(call, ruleIndex.policy.facts, view) : call;
  if (rule.mode === "warn" || !rule.tools.hasOutright(planned.tool)) return undefined;
  const covers = rule.when?.testWithoutArgs(planned) ?? true;
  if (covers === false || covers === NEEDS_ARGS) return undefined;
  const found = rule.blocks(planned, view);
  const objection = found && planned.facts instanceof FactReader ? planned.facts.explain(found) : found;
  return objection && covers instanceof Fault ? { ...objection, error: covers.message } : objection;
}
