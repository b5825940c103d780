import type { Context } from "../expressions/expression.ts";
import type { Call, Fix, Objection } from "../rules/call.ts";
import type { LoadedValues } from "../rules/loaded-values.ts";
import type { Memory } from "../rules/memory.ts";
import type { Rule } from "../rules/rule.ts";
import type { Decision } from "./decision.ts";
import { judge } from "./gate.ts";
import { openStep, viewOf } from "./opening.ts";
import type { RuleIndex } from "./rule-index.ts";

/** The lookups that a refusal asks for. None if any rule asks for something else but a thought, which comes after them. */
export function lookupsFor(ruleIndex: RuleIndex, { verdict, reasons, fix }: Decision): readonly Fix[] {
  if (verdict !== "refuse" || reasons.some((reason) => !reason.warning && reason.fix.length === 0)) return [];
  const lookups = fix.filter(({ tool }) => tool !== ruleIndex.thinkTool);
  return lookups.every(({ tool }) => ruleIndex.mayLookUp(tool)) ? lookups : [];
}

/** Whether mending could lift what blocks a tool, once the model has said which entity it means. */
export function isSupplied(ruleIndex: RuleIndex, rule: Rule, { fix = [] }: Pick<Objection, "fix">): boolean {
  const given = rule.demands.prerequisite?.same.prior.argumentNames ?? [];
  const canCall = ({ tool }: Fix): boolean =>
    ruleIndex.mayLookUp(tool) && (ruleIndex.requiredArgs.get(tool) ?? []).every((name) => given.includes(name));
  return fix.length > 0 && fix.every(canCall);
}

/** Judges calls as if each were alone in the next step. Nothing is admitted. */
export function previewer(
  ruleIndex: RuleIndex,
  memory: Memory,
  context: Context,
  now: Date,
  running?: ReadonlySet<number>,
  loaded?: LoadedValues,
): (call: Fix) => Decision {
  const opening = openStep(ruleIndex, memory, context, now, false, running);
  const view = viewOf(ruleIndex, memory, opening.fresh, running, loaded);
  return ({ tool, args = {} }) => {
    const call: Call = {
      tool,
      args,
      context,
      now,
      annotations: ruleIndex.annotationsOf(tool),
      step: opening.clock,
      serial: 0,
    };
    return judge(ruleIndex, call, opening, { thoughts: opening.thoughts, approved: undefined }, view);
  };
}
