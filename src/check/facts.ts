import type { CompiledPolicy } from "../policy/policy.ts";
import { mayReadFact } from "../rules/mention.ts";
import type { Rule } from "../rules/rule.ts";
import { type Constraint, NONE, need } from "./constraint.ts";
import type { CheckFinding } from "./report.ts";
import { alwaysCovered, among, any, sourceOf } from "./rule-constraints.ts";

/** A fact that no call can pass a rule without is a prerequisite. */
export function factConstraints(rule: Rule, tools: readonly string[]): Constraint[] {
  const { when, demands } = rule;
  const always = [when?.factsNeededFor(undefined) ?? []];
  const ifCovered = [
    demands.condition?.factsNeededFor(true) ?? [],
    ...(demands.inputs ?? []).map((expression) => expression.factsNeededFor(undefined)),
    demands.prerequisite?.where?.factsNeededFor(true) ?? [],
  ];
  return rule.facts.flatMap(({ name, supply, definition }) => {
    const isIn = (lists: Iterable<string>[]): boolean => lists.some((list) => [...list].includes(name));
    const helpers = among(tools, supply?.tool);
    // A name that the agent lacks is reported as that, and not again as a dead end.
    if (!supply || helpers.size === 0 || !(isIn(always) || isIn(ifCovered))) return [];
    // With a key, what voids may be about another entity.
    const harmers = definition.form === "table" ? NONE : among(tools, supply.until);
    const voided = harmers.size > 0 ? `, and ${any(harmers)} voids that` : "";
    const span = supply.scope === "turn" ? " in the same turn" : "";
    return need({
      guards: isIn(always) ? among(tools, rule.tools) : alwaysCovered(rule, tools),
      helpers,
      harmers,
      perTurn: supply.scope === "turn",
      sources: [sourceOf(rule, (guarded) => `${guarded} needs the fact ${name}, from ${any(helpers)}${span}${voided}`)],
    });
  });
}

/** A function may read any name, so a policy that has one where names can be read gets no warning. */
export function findUnusedNames({ names, facts, mentions, locate }: CompiledPolicy): CheckFinding[] {
  const uses = mentions.filter(({ path }) => path[0] !== "let");
  const isRead = (name: string): boolean =>
    uses.some((mention) => mayReadFact(mention, name) || (!facts.has(name) && mention.expression?.isOpaque));
  return names.all
    .filter((name) => !isRead(name))
    .map((name) => ({
      code: "unused-name",
      message: `No rule reads ${facts.has(name) ? "the fact " : ""}"${name}".`,
      tools: [],
      ...locate([facts.has(name) ? "facts" : "let", name], true),
      chain: [],
    }));
}
