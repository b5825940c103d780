import { evaluate, link, list, matches, names, THINK } from "./expressions.ts";
import { factLookups, factsOf } from "./facts.ts";
import { callsOf, enforced, stepsIn, succeeded } from "./history.ts";
import { blocks } from "./rules.ts";

const BUILT_IN = ["finish.capped", "call.truncated", "call.unknown", "select.other"];

const prerequisites = (chat, rule) => [...list(link(rule.after)?.tool), ...factLookups(chat, rule)];

/** Some tools, and all that they need, directly or not. */
function withNeeds(chat, rules, patterns, neededBy) {
  const found = new Set(chat.tools.filter((tool) => names(patterns, tool)));
  for (const tool of found) {
    for (const rule of rules.filter((any) => names(any.tools, tool))) {
      for (const needed of chat.tools.filter((any) => names(neededBy(rule), any))) found.add(needed);
    }
  }
  return [...found];
}

/** A rule that only warns opens no way round one that is enforced. */
function toolsAndNeeds(chat, rule) {
  const rules = chat.rules.filter((any) => enforced(any) || !enforced(rule));
  return withNeeds(chat, rules, rule.tools, (any) => prerequisites(chat, any));
}

/** Where what is needed is a named call, other calls of its tool are not. */
function isNeeded(chat, rule, call) {
  const path = toolsAndNeeds(chat, rule);
  const rules = chat.rules.filter(
    (any) => (enforced(any) || !enforced(rule)) && path.some((tool) => names(any.tools, tool)),
  );
  return matches([rule.tools, ...rules.map((any) => prerequisites(chat, any))].flatMap(list), call) === true;
}

function lapsed(chat, rule, now) {
  const path = toolsAndNeeds(chat, rule);
  const excuses = [...BUILT_IN, ...chat.rules.filter((any) => any.first && any.id !== rule.id).map((any) => any.id)];
  const missed = (call) =>
    (call.admitted ? isNeeded(chat, rule, call) : path.includes(call.tool)) &&
    !succeeded(call) &&
    !call.refusedBy.some((id) => excuses.includes(id) || (id === rule.id && !names(chat.finish.terminal, call.tool)));
  if (stepsIn(chat, rule.first).filter((step) => step.calls.some(missed)).length >= 2) return true;

  const known = factsOf(chat, now, false);
  const shuts = (other, tool) =>
    enforced(other) &&
    !other.after &&
    (!other.when || evaluate(other.when, { tool, context: chat.context, known }) === true) &&
    blocks(chat, other, tool, now) &&
    (!other.allow || evaluate(other.allow, { tool, context: chat.context, known }) === false);
  return chat.tools
    .filter((tool) => names(rule.tools, tool))
    .every((tool) => chat.rules.some((other) => shuts(other, tool)));
}

/** To be asked between steps. */
export function pendingFirsts(chat, now) {
  return chat.rules.filter(
    (rule) =>
      rule.first &&
      (!rule.when || evaluate(rule.when, { context: chat.context }) !== false) &&
      !callsOf(chat, rule.tools, rule.first).some(succeeded) &&
      !lapsed(chat, rule, now),
  );
}

export const holdsBack = (chat, rule, tool, call) =>
  tool !== THINK && !(call ? isNeeded(chat, rule, call) : toolsAndNeeds(chat, rule).includes(tool));

/** The tools that `select` leaves for this turn. */
export function selected(chat) {
  const { select, finish } = chat.policy;
  if (!select || !chat.pick) return chat.tools;
  const picked = select.groups
    ? chat.pick.flatMap((name) => list(select.groups[name]?.tools))
    : chat.pick.filter((name) => chat.tools.includes(name)).slice(0, select.max);
  if (picked.length === 0) return chat.tools;
  const firsts = chat.rules.filter((rule) => rule.first).map((rule) => rule.tools);
  const added = [select.always, THINK, ...firsts, finish?.requires, finish?.terminal].flatMap(list);
  return withNeeds(chat, chat.rules, [...picked, ...added], (rule) =>
    [prerequisites(chat, rule), link(rule.followedBy)?.tool, link(rule.notAfter)?.until].flatMap(list),
  );
}
