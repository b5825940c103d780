import { mayCreate, subjectsOf, wordsOf } from "../check/tool-effect.ts";
import type { ToolProfile } from "./tool-profile.ts";

/** Tools that change a thing, and the lookups that show that same thing. */
export interface Pairing {
  readonly writes: string[];
  /** Any one will do. The likeliest is first. */
  readonly lookups: readonly string[];
  /** The arguments that name the thing. */
  readonly key: readonly string[];
  /** The rule may well be wrong: the tools may be no writes, or may create the thing. */
  readonly isGuess: boolean;
}

const IDENTIFIER = /^(id|uuid|number|no|key|ref|reference|code|sku|slug|path|name|account)$/;

/** Pairs each tool that may write with the lookups whose required arguments it shares. */
export function pairTools(tools: readonly ToolProfile[]): Pairing[] {
  const lookups = byFirstKey(tools.filter(({ effect, needsOnlyKeys }) => effect === "read" && needsOnlyKeys));
  const pairings = new Map<string, Pairing>();
  for (const write of tools.filter(({ effect }) => effect !== "read")) {
    const ranked = write.keys
      .flatMap((argument) => lookups.get(argument) ?? [])
      .filter(({ keys }) => keys.every((argument) => write.keys.includes(argument)))
      .map((lookup) => ({ lookup, score: scoreOf(write, lookup) }))
      .filter(({ score }) => score > 0)
      .sort((a, b) => b.score - a.score || rankOf(a.lookup) - rankOf(b.lookup));
    const [best] = ranked;
    if (!best) continue;
    const key = best.lookup.keys;
    const equals = ranked.filter(({ lookup, score }) => score === best.score && sameItems(lookup.keys, key));
    const pairing = {
      lookups: equals.map(({ lookup }) => lookup.name),
      key,
      isGuess: write.effect === "unknown" || (mayCreate(write.name) && namesOwnSubject(write, key)),
    };
    const id = JSON.stringify(pairing);
    if (!pairings.has(id)) pairings.set(id, { ...pairing, writes: [] });
    pairings.get(id)?.writes.push(write.name);
  }
  return [...pairings.values()];
}

function byFirstKey(lookups: readonly ToolProfile[]): Map<string | undefined, ToolProfile[]> {
  const groups = new Map<string | undefined, ToolProfile[]>();
  for (const lookup of lookups) {
    if (!groups.has(lookup.keys[0])) groups.set(lookup.keys[0], []);
    groups.get(lookup.keys[0])?.push(lookup);
  }
  return groups;
}

/** `order` of `order_id`, and nothing of a bare `id`. `undefined` if the argument names no one thing. */
export function thingsNamedBy(argument: string): string[] | undefined {
  const words = wordsOf(argument);
  if (!IDENTIFIER.test(words.at(-1) ?? "")) return undefined;
  return subjectsOf(words.slice(0, words.at(-1) === "account" ? undefined : -1).join("_"));
}

/** Zero if the two have only a general argument, such as `id` or `date`, in common. */
function scoreOf(write: ToolProfile, lookup: ToolProfile): number {
  const identifiers = lookup.keys
    .flatMap((argument) => [thingsNamedBy(argument)])
    .filter((things) => things !== undefined);
  if (identifiers.length === 0) return 0;
  const things = identifiers.flat();
  const [changed, shown] = [subjectsOf(write.name), subjectsOf(lookup.name)];
  const signs = [
    things.length > 0,
    things.some((thing) => shown.includes(thing)),
    things.some((thing) => changed.includes(thing)),
    changed.some((subject) => shown.includes(subject)),
  ].filter(Boolean).length;
  // Of lookups that fit as well, the one with more of the key is about the nearer thing: the issue, not its repository.
  return signs === 0 ? 0 : signs + lookup.keys.length / 100;
}

function rankOf({ name, description }: ToolProfile): number {
  return wordsOf(name).length + (/\bdeprecated\b/i.test(description) ? 100 : 0) - (/^read/i.test(name) ? 0.5 : 0);
}

/** As in `write_file(path)` and `create_user(user_id)`, but not `add_note(order_id)`. */
function namesOwnSubject(write: ToolProfile, key: readonly string[]): boolean {
  const own = subjectsOf(write.name).at(-1);
  return key.map(thingsNamedBy).some((things) => things && (things.length === 0 || things.at(-1) === own));
}

function sameItems(one: readonly string[], other: readonly string[]): boolean {
  return one.length === other.length && one.every((item) => other.includes(item));
}
