import type { CompiledPolicy } from "../policy/policy.ts";
import type { Rule, RuleWithPrecedence } from "../rules/rule.ts";
import { hasPrecedence } from "../rules/rule.ts";
import { counted } from "../rules/words.ts";
import { ANSWER, type Constraint, cap, first, need, type Source, type Tools, thought } from "./constraint.ts";
import { factConstraints } from "./facts.ts";
import { allowingOverlap } from "./named-calls.ts";
import {
  alwaysCovered,
  among,
  any,
  banConstraints,
  conditionConstraints,
  debtConstraints,
  limitConstraints,
  prerequisiteConstraints,
  sourceOf,
  without,
} from "./rule-constraints.ts";

/** A policy beside the agent that it is for. */
export interface Subject {
  readonly policy: CompiledPolicy;
  /** With the think tool and the named calls. */
  readonly tools: readonly string[];
  /** Without the rules that only warn. */
  readonly rules: readonly Rule[];
}

/**
 * What a policy demands whatever the data. A `first` rule can lapse, which a proof must allow for and a path
 * shown to a person should not rely on.
 */
export function constraintsOf(subject: Subject, { lapses }: { lapses: boolean }): Constraint[] {
  const { policy, tools, rules } = subject;
  const terminal = among(tools, policy.finish.terminal);
  // Nothing else constrains: a person may approve, an output may change, and arguments may be clean.
  const ofRule = (rule: Rule): Constraint[] => {
    const { condition, prerequisite, ban, quota, debt, thought } = rule.demands;
    return [
      condition && conditionConstraints(rule, condition, tools),
      prerequisite && prerequisiteConstraints(rule, prerequisite, tools),
      ban && banConstraints(rule, ban, tools, rules),
      quota && limitConstraints(rule, quota, tools),
      debt && debtConstraints(rule, debt, tools, terminal),
      factConstraints(rule, tools),
      thought === undefined ? [] : thoughtConstraint(rule, thought, tools),
    ].flatMap((constraints) => constraints ?? []);
  };
  const all = [...rules.flatMap(ofRule), ...firstConstraints(subject, lapses), ...finishConstraints(subject, terminal)];
  return all.filter(({ guards }) => guards.size > 0).map((constraint) => allowingOverlap(constraint, policy, tools));
}

function thoughtConstraint(rule: Rule, thinkTool: string, tools: readonly string[]): Constraint {
  const source = sourceOf(rule, (guarded) => `${guarded} needs a thought in the step before`);
  return thought({ guards: alwaysCovered(rule, tools), helpers: new Set([thinkTool]), sources: [source] });
}

function firstConstraints(subject: Subject, lapses: boolean): Constraint[] {
  const { policy, tools, rules } = subject;
  const firsts = rules.filter(hasPrecedence);
  const mayBeBlocked = (tool: string): boolean =>
    rules.some(({ demands, tools }) => (demands.condition || demands.quota || demands.ban) && tools.has(tool));
  const constraints: Constraint[] = [];
  for (const [index, rule] of firsts.entries()) {
    const helpers = alwaysCovered(rule, tools);
    if (helpers.size === 0 || (lapses && [...helpers].every(mayBeBlocked))) continue;
    // They apply one at a time. A proof can't tell how long an earlier one stays pending, so it exempts that one's tools.
    const exempt = withPrerequisites(subject, lapses ? firsts.slice(0, index + 1) : [rule]);
    const guards = new Set([ANSWER, ...tools.filter((tool) => !exempt.has(tool) && tool !== policy.think?.tool)]);
    const { scope } = rule.demands.precedence;
    const sources = [sourceOf(rule, () => `${any(helpers)} comes first in each ${scope}`)];
    const constraint = first({ guards, helpers, perTurn: scope === "turn", sources }, lapses);
    constraints.push(lapses ? constraint : { ...constraint, waitsFor: [...constraints] });
  }
  return constraints;
}

/** The tools of some rules, and their prerequisites, direct or not. */
function withPrerequisites({ policy, tools, rules }: Subject, firsts: readonly RuleWithPrecedence[]): Tools {
  const found = new Set(firsts.flatMap((rule) => [...among(tools, rule.tools)]));
  for (const tool of found) {
    for (const rule of rules) {
      if (!(policy.calls.get(tool)?.tools.list(tools) ?? [tool]).some((real) => rule.tools.has(real))) continue;
      for (const needed of rule.prerequisites.flatMap((set) => [...among(tools, set)])) found.add(needed);
    }
  }
  return found;
}

export function requiredSource(required: Tools, index: number): Source {
  return {
    id: "finish.requires",
    path: ["finish", "requires", index],
    says: () => `${any(required)} must succeed in each turn`,
  };
}

function finishConstraints({ policy, tools }: Subject, terminal: Tools): Constraint[] {
  const { requires, maxSteps } = policy.finish;
  const needs = requires.flatMap((required, index) => {
    const helpers = among(tools, required);
    const guards = new Set([ANSWER, ...without(terminal, helpers)]);
    return helpers.size === 0
      ? []
      : need({ guards, helpers, perTurn: true, sources: [requiredSource(helpers, index)] });
  });
  if (maxSteps === undefined) return needs;
  const says = (): string => `a turn has at most ${counted(maxSteps, "step")} with calls`;
  const source = { id: "finish.maxSteps", path: ["finish", "maxSteps"], says };
  return [...needs, cap({ guards: new Set(tools), sources: [source] }, maxSteps)];
}
