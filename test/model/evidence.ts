import { isDeepStrictEqual } from "node:util";
import {
  CALLS,
  evaluate,
  link,
  list,
  matches,
  milliseconds,
  namesOutright,
  ownKeys,
  priorKeys,
} from "./expressions.ts";
import { lookupsFor } from "./facts.ts";
import { callsIn, callsOf, covers, stands, succeeded } from "./history.ts";

function isEvidence(rule, call) {
  const { tool, where, orFailed } = link(rule.after);
  if (call.outcome === "failed") return orFailed && matches(where ? list(tool)[0] : tool, call);
  return succeeded(call) && matches(tool, call);
}

/** The calls that gave an `after` rule evidence for a key, oldest first. */
function lookups(chat, rule, key) {
  const { same, scope } = link(rule.after);
  return callsIn(chat, scope).filter((call) => isEvidence(rule, call) && priorKeys(same, call)?.includes(key));
}

/** Whether `until` or `consume` struck a key, from one step to another, both included. */
function struck(chat, rule, key, from, to = Infinity) {
  const { same, until, consume } = link(rule.after);
  return callsIn(chat).some((call) => {
    if (call.step < from || call.step > to) return false;
    const keys = ownKeys(same, call);
    if (matches(until, call) !== false && stands(call) && (keys?.includes(key) ?? true)) return true;
    return consume && call.admitted && covers(rule, call) && keys?.includes(key);
  });
}

/** What a call of the tool is about: only the output of a success can tell. */
function keysOf(same, call, tells = succeeded(call)) {
  const { text, result, ...unfinished } = call;
  return priorKeys(same, tells ? call : unfinished) ?? ownKeys(same, call);
}

/** With no key, all calls that meet a named call's `when` are one lookup. */
const nameIn = (tools, call) =>
  !namesOutright(tools, call.tool) && list(tools).find((name) => CALLS[name]?.when && matches(name, call) !== false);

/** Whether the same lookup has spoken again in a later step, up to step `before`, with the same arguments or key. */
function overruled(chat, rule, key, evidence, before = Infinity) {
  const { tool, same, where } = link(rule.after);
  return callsOf(chat, where ? list(tool)[0] : tool).some(
    (call) =>
      call.outcome &&
      call.tool === evidence.tool &&
      call.step > evidence.step &&
      call.step < before &&
      (isDeepStrictEqual(call.args, evidence.args) ||
        (same
          ? keysOf(same, call, isEvidence(rule, call))?.includes(key)
          : nameIn(tool, call) && nameIn(tool, call) === nameIn(tool, evidence))),
  );
}

function unsettled(chat, rule, key, evidence) {
  const { tool, same } = link(rule.after);
  return callsOf(chat, tool).some(
    (call) => call !== evidence && call.step >= evidence.step && stands(call) && keysOf(same, call)?.includes(key),
  );
}

/** The evidence for a key, unless it is missing or void. */
function evidenceFor(chat, rule, key, now) {
  const { where, maxAge } = link(rule.after);
  const evidence = lookups(chat, rule, key).at(-1);
  if (!evidence || struck(chat, rule, key, evidence.step) || overruled(chat, rule, key, evidence)) return undefined;
  if (maxAge && now - evidence.finishedAt > milliseconds(maxAge)) return undefined;
  return where && unsettled(chat, rule, key, evidence) ? undefined : evidence;
}

/** The turn in which the wait for `earlierTurn` began. */
function waitingSince(chat, rule, key) {
  const restarts = (lookup, previous) =>
    !previous ||
    previous.text !== lookup.text ||
    struck(chat, rule, key, previous.step, lookup.step) ||
    overruled(chat, rule, key, previous, lookup.step);
  return lookups(chat, rule, key).findLast((lookup, index, all) => restarts(lookup, all[index - 1])).turn;
}

/** The calls that mend a breach of an `after` rule, or `undefined` if there is no breach. */
export function breachOfAfter(chat, rule, call) {
  const { tool, same, where, earlierTurn } = link(rule.after);
  const keys = ownKeys(same, call);
  if (!keys) return [];
  const missing = keys.filter((key) => !evidenceFor(chat, rule, key, call.at));
  if (missing.length > 0) {
    const told = same?.as ? list(same.as.match(/^prior\.args\.(\w+)$/)?.[1]) : list(same);
    return missing.map((key) => ({
      tool: chat.firstOf(tool),
      args: {
        ...CALLS[list(tool)[0]]?.example,
        ...Object.fromEntries(told.map((name, index) => [name, JSON.parse(key)[index]])),
      },
    }));
  }
  const holds = (key) =>
    (!where || evaluate(where, { ...call, prior: evidenceFor(chat, rule, key, call.at) }) === true) &&
    (!earlierTurn || waitingSince(chat, rule, key) < chat.turn);
  const broken = keys.find((key) => !holds(key));
  if (broken === undefined) return undefined;
  return where ? lookupsFor(chat, where, { ...call, prior: evidenceFor(chat, rule, broken, call.at) }) : [];
}

export function hasAnyEvidence(chat, rule, now) {
  const { tool, same } = link(rule.after);
  const keys = callsOf(chat, tool).flatMap((call) => priorKeys(same, call) ?? []);
  return keys.some((key) => evidenceFor(chat, rule, key, now));
}
