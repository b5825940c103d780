import type { CompiledPolicy } from "../policy/policy.ts";
import type { FirstRule } from "../rules/first.ts";
import type { AnyRule } from "../rules/kinds.ts";
import { counted } from "../rules/words.ts";
import { ANSWER, type Constraint, cap, first, need, type Source, type Tools, thought } from "./constraint.ts";
import {
  afterConstraints,
  allowConstraints,
  alwaysCovered,
  among,
  any,
  banConstraints,
  debtConstraints,
  limitConstraints,
  sourceOf,
  without,
} from "./rule-constraints.ts";

/** A policy beside the agent that it is for. */
export interface Subject {
  readonly policy: CompiledPolicy;
  /** With the think tool. */
  readonly tools: readonly string[];
  /** Without the rules that only warn. */
  readonly rules: readonly AnyRule[];
}

/**
 * What a policy demands whatever the data. A `first` rule can lapse, which a proof must allow for and a path
 * shown to a person should not rely on.
 */
export function constraintsOf(subject: Subject, { lapses }: { lapses: boolean }): Constraint[] {
  const { policy, tools, rules } = subject;
  const terminal = among(tools, policy.finish.terminal);
  const ofRule = (rule: AnyRule): Constraint[] => {
    switch (rule.kind) {
      case "allow":
        return allowConstraints(rule, tools);
      case "after":
        return afterConstraints(rule, tools);
      case "notAfter":
        return banConstraints(rule, tools, rules);
      case "limit":
        return limitConstraints(rule, tools);
      case "followedBy":
        return debtConstraints(rule, tools, terminal);
      case "first":
        return firstConstraints(rule, subject, lapses);
      case "think": {
        const source = sourceOf(rule, (guarded) => `${guarded} needs a thought in the step before`);
        const helpers = new Set([policy.think?.tool ?? "think"]);
        return [thought({ guards: alwaysCovered(rule, tools), helpers, sources: [source] })];
      }
      default:
        // A person may approve, an output may change, and arguments may be clean.
        return [];
    }
  };
  return [...rules.flatMap(ofRule), ...finishConstraints(subject, terminal)].filter(({ guards }) => guards.size > 0);
}

function firstConstraints(rule: FirstRule, { policy, tools, rules }: Subject, lapses: boolean): Constraint[] {
  const helpers = alwaysCovered(rule, tools);
  const mayBeBlocked = (tool: string): boolean =>
    rules.some((other) => ["allow", "limit", "notAfter"].includes(other.kind) && other.tools.has(tool));
  if (helpers.size === 0 || (lapses && [...helpers].every(mayBeBlocked))) return [];

  // While an earlier `first` rule is pending, this one does not apply to the calls that that one lets through.
  const firsts = rules.slice(0, rules.indexOf(rule) + 1).filter(({ kind }) => kind === "first");
  const exempt = new Set(firsts.flatMap((other) => [...among(tools, other.tools)]));
  for (const tool of exempt) {
    for (const other of rules) {
      if (other.kind !== "after" || !other.tools.has(tool)) continue;
      for (const needed of among(tools, other.spec.tool)) exempt.add(needed);
    }
  }
  const guards = new Set([ANSWER, ...tools.filter((tool) => !exempt.has(tool) && tool !== policy.think?.tool)]);
  const source = sourceOf(rule, () => `${any(helpers)} comes first in each ${rule.spec}`);
  return [first({ guards, helpers, perTurn: rule.spec === "turn", sources: [source] }, lapses)];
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
