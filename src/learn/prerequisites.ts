import { mayCreate, subjectsOf, toolEffect } from "../check/tool-effect.ts";
import { listed } from "../rules/words.ts";
import { type Candidate, idOf, MAX_RISK } from "./candidate.ts";
import type { Place, ToolUse } from "./survey.ts";

type Tools = ReadonlyMap<string, ToolUse>;

/** A write joins a lookup's rule if that lookup came first in this share of its conversations. */
const MIN_SHARE = 0.8;
const STEADY_SHARE = 0.95;

interface Family {
  readonly key: string;
  readonly lookup: string;
  readonly place: Place;
  readonly writes: string[];
}

/**
 * "Look it up before you change it", for each key. The writes that share a key and a lookup share a rule, so that a
 * rare one is covered by what the others show.
 */
export function keyedPrerequisites(tools: Tools): Candidate[] {
  const families = new Map<string, Family>();
  for (const [write, use] of writesOf(tools)) {
    for (const key of use.keys.keys()) {
      const best = bestSource(write, use, key, tools);
      if (!best) continue;
      const name = `${key} ${best.lookup} ${best.place}`;
      const family = families.get(name) ?? { key, ...best, writes: [] };
      family.writes.push(write);
      families.set(name, family);
    }
  }
  return [...families].flatMap(([purpose, family]) => {
    const { key, lookup, place, writes } = family;
    const candidate = (lookups: readonly string[], where: Place): Candidate => ({
      id: idOf(lookup, "first"),
      purpose,
      about: `The same ${key} had been through ${listed(lookups, "or")} first.`,
      tools: writes,
      written: {
        after: {
          tool: lookups.length === 1 ? lookup : lookups,
          same: where === `args.${key}` ? key : { value: `args.${key}`, as: `prior.${where}` },
        },
      },
      maxRisk: MAX_RISK.mendable,
    });
    // Another lookup, or the call that made the entity, may do as well.
    const wider = [...new Set([place, `result.${key}`])].flatMap((where) => {
      const suppliers = suppliersOf(family, where, tools);
      const others = suppliers.filter((other) => other !== lookup);
      return others.length > 0 && suppliers.includes(lookup) ? candidate([lookup, ...others], where) : [];
    });
    // One write that at times creates its entity must not cost the others their rule.
    const steady = writes.filter((write) => shareOf(write, family, tools) >= STEADY_SHARE);
    const narrower = steady.length > 0 && steady.length < writes.length;
    const plain = candidate([lookup], place);
    return [plain, ...wider, ...(narrower ? [{ ...plain, tools: steady, unless: purpose }] : [])];
  });
}

/** A write that has no key to follow, after a lookup that is about the same thing or that lists its key. */
export function plainPrerequisites(tools: Tools, keyed: readonly Candidate[]): Candidate[] {
  return writesOf(tools).flatMap(([write, use]) => {
    if (keyed.some((candidate) => candidate.tools.includes(write))) return [];
    const isUsual = (count = 0): boolean => count >= MIN_SHARE * use.conversations;
    const isRelated = (lookup: string): boolean =>
      subjectsOf(lookup).some((word) => word.length > 2 && subjectsOf(write).includes(word)) ||
      [...use.keys.values()].some(({ sources }) => isUsual(sources.get(lookup)?.get("inside")));
    return [...use.earlier]
      .filter(([lookup, count]) => toolEffect(lookup).effect === "read" && isUsual(count) && isRelated(lookup))
      .map(([lookup]) => ({
        id: idOf(lookup, "before", write),
        purpose: `before ${write}`,
        about: `${lookup} had been called first.`,
        tools: [write],
        written: { after: lookup },
        // With no key to tie them, one call may come before another by mere habit.
        maxRisk: MAX_RISK.final,
      }));
  });
}

/** The tools that may change something, by their names, in the order of those. */
export function writesOf(tools: Tools): [string, ToolUse][] {
  return [...tools]
    .filter(([tool, { successes }]) => successes > 0 && toolEffect(tool).effect !== "read")
    .sort(([one], [other]) => one.localeCompare(other, "en"));
}

function bestSource(
  write: string,
  use: ToolUse,
  key: string,
  tools: Tools,
): Pick<Family, "lookup" | "place"> | undefined {
  const known = use.keys.get(key);
  // A rule refuses a call that lacks its key.
  if (known?.conversations !== use.conversations) return undefined;
  const sources = [...known.sources].flatMap(([lookup, places]) =>
    lookup === write || toolEffect(lookup).effect === "write"
      ? []
      : [...places].map(([place, count]) => ({ lookup, place, count })),
  );
  // A refusal can name the very call to make only if the key is the lookup's argument.
  const rank = ({ lookup, place }: (typeof sources)[number]): number =>
    (place === `args.${key}` ? 4 : place.startsWith("args.") ? 2 : 0) + 1 / (1 + (tools.get(lookup)?.keys.size ?? 0));
  const best = sources
    .filter(({ place, count }) => place !== "inside" && count >= MIN_SHARE * use.conversations && isCommon(place, key))
    .sort((a, b) => rank(b) - rank(a) || b.count - a.count || a.lookup.localeCompare(b.lookup, "en"))[0];
  return best && { lookup: best.lookup, place: best.place };
}

function shareOf(write: string, { key, lookup, place }: Family, tools: Tools): number {
  const use = tools.get(write)?.keys.get(key);
  return (use?.sources.get(lookup)?.get(place) ?? 0) / (use?.conversations ?? 1);
}

/** A result's fields may be named after users' data, so only these are taken. */
function isCommon(place: Place, key: string): boolean {
  return !place.startsWith("result.") || place === `result.${key}` || place === "result.id";
}

function suppliersOf({ key, writes }: Family, place: Place, tools: Tools): string[] {
  const seen = writes.flatMap((write) => [...(tools.get(write)?.keys.get(key)?.sources ?? [])]);
  const supplies = (tool: string): boolean =>
    toolEffect(tool).effect !== "write" || mayCreate(tool) || !tools.get(tool)?.keys.has(key);
  return [
    ...new Set(
      seen.flatMap(([tool, places]) => (places.has(place) && !writes.includes(tool) && supplies(tool) ? tool : [])),
    ),
  ].sort();
}
