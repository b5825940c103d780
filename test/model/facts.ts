import { isDeepStrictEqual } from "node:util";
import { attempt, evaluate, list, matches, milliseconds, THINK } from "./expressions.ts";
import { callsIn, callsOf, enforced, stands, succeeded } from "./history.ts";

/** The loader of the fact `may`. */
export const may = (id) => new Map(Object.entries({ x: true, y: false, 7: true })).get(String(id));

const isKey = (value) => ["string", "number", "boolean"].includes(typeof value);

const keysIn = (value) => (list(value).length > 0 && list(value).every(isKey) ? list(value).map(String) : undefined);

/** The keys that a call's arguments give. */
function keysByArgs({ key }, call) {
  if (!key) return [""];
  return typeof key === "string" ? keysIn(call.args[key]) : undefined;
}

/** What a success says: `[key, value]`, with no value where it gives none. */
function entriesOf(fact, call) {
  const valueAt = (seen) => {
    if (fact.when && evaluate(fact.when, seen) !== true) return undefined;
    return fact.value ? evaluate(fact.value, seen) : call.result;
  };
  if (!fact.each) {
    const keys = fact.key ? keysIn(call.args[fact.key] ?? call.result?.[fact.key]) : [""];
    return (keys ?? []).map((key) => [key, valueAt(call)]);
  }
  const items = evaluate(fact.each, call);
  return (Array.isArray(items) ? items : []).map((item) => [String(item), valueAt({ ...call, item })]);
}

function isAbout(fact, call, key) {
  const told = succeeded(call) ? entriesOf(fact, call).map(([one]) => one) : [];
  const isWrite = !fact.each && call.tool !== list(fact.from)[0];
  return (told.length > 0 ? told : keysByArgs(fact, call))?.includes(key) ?? isWrite;
}

function isVoid(chat, fact, key, source, now) {
  if (fact.maxAge && now - source.finishedAt > milliseconds(fact.maxAge)) return true;
  return callsIn(chat).some((call) => {
    if (call.step < source.step || !call.admitted) return false;
    const voids = matches(fact.until, call) !== false && (keysByArgs(fact, call)?.includes(key) ?? true);
    const writes = call !== source && matches(fact.from, call) && isAbout(fact, call, key);
    const isLaterWord =
      call.outcome &&
      call.step > source.step &&
      call.tool === source.tool &&
      (fact.each || call.tool === list(fact.from)[0]) &&
      (isDeepStrictEqual(call.args, source.args) || (fact.key && isAbout(fact, call, key)));
    return ((voids || writes) && stands(call)) || isLaterWord;
  });
}

/** The entries of a fact with `from` that are known, by key. */
function knownOf(chat, fact, now) {
  const given = callsOf(chat, fact.from, fact.scope)
    .filter(succeeded)
    .flatMap((call) => entriesOf(fact, call).map(([key, value]) => ({ key, value, call })))
    .filter(({ value }) => value !== undefined);
  if (fact.keep) return new Map(given.slice(0, 1).map(({ key, value }) => [key, value]));
  const latest = [...new Map(given.map((entry) => [entry.key, entry])).values()];
  return new Map(
    latest.filter(({ key, call }) => !isVoid(chat, fact, key, call, now)).map((one) => [one.key, one.value]),
  );
}

/** The keys of `may` on which the calls admitted so far in a step were judged. */
function spentIn(chat, step) {
  const readers = chat.rules.filter((rule) => enforced(rule) && [rule.allow, rule.when].includes("may[args.id]"));
  return callsIn(chat)
    .filter((call) => call.step === step && call.admitted && call.tool !== THINK)
    .filter((call) => readers.some((rule) => matches(rule.tools, call) !== false))
    .map((call) => String(call.args.id));
}

/** For each fact, a function from a key to its value as things stand now. A plan has no loaders, and asks at once. */
export function factsOf(chat, now, canLoad, call) {
  const inUse = call && call.tool !== THINK ? spentIn(chat, call.step) : [];
  const readerOf = (fact) => {
    if (fact.load) return (key) => (canLoad && !inUse.includes(String(key)) ? may(key) : undefined);
    if (fact.from && !canLoad) return (key) => knownOf(chat, fact, now).get(key);
    if (fact.from) return Map.prototype.get.bind(knownOf(chat, fact, now));
    const heard = chat.messages.filter(({ turn }) => fact.scope !== "turn" || turn === chat.turn);
    const isMet = heard.some(({ text }) => evaluate(fact.said, { text }) === true);
    return () => isMet;
  };
  return Object.fromEntries(Object.entries(chat.policy.facts ?? {}).map(([name, fact]) => [name, readerOf(fact)]));
}

/** The lookups for the entries that an expression lacks. */
export function lookupsFor(chat, source, call) {
  return attempt(source, call).lacks.flatMap(([name, key]) => {
    const fact = chat.policy.facts[name];
    return fact.from ? { tool: list(fact.from)[0], args: typeof fact.key === "string" ? { [fact.key]: key } : {} } : [];
  });
}

/** The tools that a rule's facts tell the model to call. */
export function factLookups(chat, { id, ...rule }) {
  const text = JSON.stringify(rule).replaceAll("current", "order");
  return Object.entries(chat.policy.facts ?? {}).flatMap(([name, fact]) =>
    fact.from && new RegExp(`\\b${name}\\b`).test(text) ? list(fact.from)[0] : [],
  );
}

/** Whether some value of an `origin` rule's argument came from none of its sources. */
export function isStray(chat, { origin }, call) {
  const words = chat.messages.flatMap(({ text }) => text.toLowerCase().split(/[\s,.]+/));
  const cameFrom = (value) => (name) =>
    name === "user" ? words.includes(String(value)) : call.known[name](String(value)) !== undefined;
  return list(call.args[origin.args] ?? []).some((value) => !list(origin.from).some(cameFrom(value)));
}
