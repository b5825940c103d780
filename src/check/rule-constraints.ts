import type { Expression } from "../expressions/expression.ts";
import type { KeyReader } from "../expressions/keys.ts";
import type { ToolSet } from "../expressions/tool-set.ts";
import type { Ban, Debt, Prerequisite, Quota } from "../rules/demands.ts";
import type { Rule } from "../rules/rule.ts";
import { counted, forSame, listed } from "../rules/words.ts";
import { ANSWER, burden, type Constraint, NONE, need, off, quota, type Source, type Tools } from "./constraint.ts";
import { membersOf, realTool } from "./named-calls.ts";

export const any = (tools: Iterable<string>): string => listed([...tools], "or");

const both = (one: Tools, other: Tools): Tools => new Set([...one].filter((tool) => other.has(tool)));

export const without = (one: Tools, other: Tools): Tools => new Set([...one].filter((tool) => !other.has(tool)));

export const among = (tools: readonly string[], set: ToolSet | undefined): Tools =>
  both(new Set(membersOf(set, tools)), new Set(tools));

/** An expression's value for a tool, if it reads nothing else. One on data could be anything. */
function valueFor(expression: Expression, { tools }: Rule, name: string): unknown {
  const tool = realTool(tools, name);
  const isFixed =
    !expression.isOpaque && expression.paths.every(([variable]) => variable === "tool" && tool !== undefined);
  return isFixed ? expression.test({ tool }) : undefined;
}

/** The tools whose every call a rule covers. */
export function alwaysCovered(rule: Rule, tools: readonly string[]): Tools {
  return new Set(
    [...among(tools, rule.tools)].filter((tool) => !rule.when || valueFor(rule.when, rule, tool) === true),
  );
}

export function sourceOf({ id }: Rule, says: (guarded: string) => string): Source {
  return { id, path: ["rules", id], says: (guarded) => says(any(guarded)) };
}

export function conditionConstraints(rule: Rule, condition: Expression, tools: readonly string[]): Constraint[] {
  const isShut = (tool: string): boolean => ![true, undefined].includes(valueFor(condition, rule, tool) as boolean);
  const guards = new Set([...alwaysCovered(rule, tools)].filter(isShut));
  return [off({ guards, sources: [sourceOf(rule, (guarded) => `allows no call of ${guarded}`)] })];
}

function prerequisiteSource(
  rule: Rule,
  prerequisite: Prerequisite,
  tools: readonly string[],
  voiders: Tools = NONE,
): Source {
  const { tool, same, scope, earlierTurn, consume } = prerequisite;
  const when = earlierTurn ? "in an earlier turn" : scope === "turn" ? "earlier in the same turn" : "first";
  const voided = voiders.size > 0 ? `, and ${any(voiders)} voids that` : "";
  const used = consume && !same.own.isKeyed ? ", anew for each call" : "";
  const needed = `${any(among(tools, tool))}${forSame(same.own)}`;
  return sourceOf(rule, (guarded) => `${guarded} needs ${needed} ${when}${used}${voided}`);
}

export function prerequisiteConstraints(
  rule: Rule,
  prerequisite: Prerequisite,
  tools: readonly string[],
): Constraint[] {
  const { tool, same, scope, until, consume, earlierTurn, orFailed } = prerequisite;
  const [guards, lookups] = [alwaysCovered(rule, tools), among(tools, tool)];
  // A lookup that fails voids nothing.
  const voiders = without(among(tools, until), orFailed ? lookups : NONE);
  // A name that the agent lacks is reported as that, and not again as a dead end.
  if (lookups.size === 0) return [];
  // With a key, what voids or consumes may be about another entity, unless it is the lookup itself.
  const selfVoiding = same.own.names ? both(lookups, voiders) : NONE;
  const parts = same.own.isKeyed
    ? { helpers: without(lookups, selfVoiding), sources: [prerequisiteSource(rule, prerequisite, tools, selfVoiding)] }
    : {
        helpers: lookups,
        harmers: new Set([...voiders, ...(consume ? guards : [])]),
        sources: [prerequisiteSource(rule, prerequisite, tools, voiders)],
      };
  return [need({ ...parts, guards, perTurn: scope === "turn" }, earlierTurn)];
}

export function banConstraints(rule: Rule, ban: Ban, tools: readonly string[], rules: readonly Rule[]): Constraint[] {
  const { tool, same, where, scope, until } = ban;
  const [guards, harmers, helpers] = [alwaysCovered(rule, tools), among(tools, tool), among(tools, until)];
  if (where || (until && helpers.size === 0)) return [];
  const span = `${scope === "turn" ? " for the rest of the turn" : ""}${until ? `, until ${any(helpers)}` : ""}`;
  const source = sourceOf(rule, (guarded) => `${any(harmers)} bans ${guarded}${forSame(same.own)}${span}`);
  const perTurn = scope === "turn";
  if (!same.own.isKeyed) return [burden("ban", { guards, harmers, helpers, perTurn, sources: [source] })];

  // A ban on one entity can't be avoided only where a prerequisite is about that very entity.
  return rules.flatMap((other) => {
    const { prerequisite } = other.demands;
    if (!prerequisite || (perTurn && prerequisite.scope !== "turn")) return [];
    if (!readAlike(same.own, prerequisite.same.own) || !readAlike(same.prior, prerequisite.same.prior)) return [];
    const lookups = among(tools, prerequisite.tool);
    if (both(lookups, harmers).size === 0) return [];
    return need({
      guards: both(guards, alwaysCovered(other, tools)),
      helpers: new Set([...without(lookups, harmers), ...helpers]),
      sources: [prerequisiteSource(other, prerequisite, tools), source],
    });
  });
}

function readAlike(one: KeyReader, other: KeyReader): boolean {
  const how = (reader: KeyReader): string | undefined =>
    reader.argumentNames ? JSON.stringify(reader.argumentNames) : reader.expression?.source;
  return how(one) !== undefined && how(one) === how(other);
}

/** Whether a limit counts calls, in one total that only a new turn or conversation can refill. */
export function isPlainCount(quota: Quota): quota is Quota & { readonly max: number } {
  const { max, sum, per, within } = quota;
  return max !== undefined && !sum && !per.isKeyed && within === undefined;
}

export function limitSource(rule: Rule, { max = 0, scope }: Quota): Source {
  const span = { turn: "a turn", conversation: "a conversation", shared: "all conversations together" }[scope];
  return sourceOf(rule, (guarded) =>
    max < 1 ? `allows no call of ${guarded}` : `allows ${counted(Math.floor(max), "call")} of ${guarded} in ${span}`,
  );
}

export function limitConstraints(rule: Rule, limit: Quota, tools: readonly string[]): Constraint[] {
  const { max, sum, scope } = limit;
  if (max === undefined) return [];
  const parts = { guards: alwaysCovered(rule, tools), sources: [limitSource(rule, limit)], perTurn: scope === "turn" };
  if (!sum && max < 1) return [off(parts)];
  return isPlainCount(limit) ? [quota(parts, max)] : [];
}

export function debtConstraints(rule: Rule, debt: Debt, tools: readonly string[], terminal: Tools): Constraint[] {
  const [harmers, helpers] = [alwaysCovered(rule, tools), among(tools, debt.tool)];
  if (helpers.size === 0) return [];
  const circular = both(helpers, harmers).size > 0 ? `, and so must ${any(both(helpers, harmers))} itself` : "";
  const debtors = without(harmers, helpers).size > 0 ? `${any(without(harmers, helpers))} must` : undefined;
  const says = debtors
    ? `${debtors} be followed by ${any(helpers)} before the turn ends${circular}`
    : `${any(harmers)} must be followed by ${any(helpers)} before the turn ends`;
  const guards = new Set([ANSWER, ...without(terminal, helpers)]);
  return [burden("debt", { guards, harmers, helpers, perTurn: true, sources: [sourceOf(rule, () => says)] })];
}
