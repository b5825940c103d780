import { isDeepStrictEqual } from "node:util";
import { breachOfAfter, hasAnyEvidence } from "./evidence.ts";
import {
  evaluate,
  lacksFacts,
  link,
  milliseconds,
  namesOutright,
  needsArgs,
  ownKeys,
  perKey,
  priorKeys,
  THINK,
} from "./expressions.ts";
import { factsOf, isStray, lookupsFor } from "./facts.ts";
import { callsIn, callsOf, covers, stands, stepsIn, succeeded, successesOf } from "./history.ts";

export const EMAIL = "pat@example.com";

function banned(chat, rule, call) {
  const { tool, same, where, scope, until } = link(rule.notAfter);
  const takenBack = (ban) => succeeded(ban) && where && evaluate(where, { prior: ban, context: ban.context }) === false;
  const lifted = (ban, key) =>
    successesOf(chat, until).some((lift) => lift.step > ban.step && ownKeys(same, lift)?.includes(key));
  const bans = callsOf(chat, tool, scope).filter((ban) => stands(ban) && !takenBack(ban));
  const isBanned = (key) => bans.some((ban) => (priorKeys(same, ban)?.includes(key) ?? true) && !lifted(ban, key));
  return ownKeys(same, call)?.some(isBanned) ?? true;
}

const limitOf = (rule) => (typeof rule.limit === "number" ? { max: rule.limit } : rule.limit);

/** In tenths, which keeps the sums of the amounts in random runs exact. */
function shareOf({ sum }, call) {
  const amount = sum ? evaluate(sum, call) : 1;
  return typeof amount === "number" && amount >= 0 ? Math.round(amount * 10) : undefined;
}

/** `undefined` where the key or the amount can't be worked out. */
function overLimit(chat, rule, call) {
  const limit = limitOf(rule);
  const key = perKey(limit.per, call);
  const max = typeof limit.max === "string" ? evaluate(limit.max, call) : limit.max;
  if (key === undefined || shareOf(limit, call) === undefined || max === undefined) return undefined;
  const calls = limit.scope === "shared" ? chat.everyChat.flatMap((any) => callsIn(any)) : callsIn(chat, limit.scope);
  const total = calls
    .filter((spent) => covers(rule, spent) && perKey(limit.per, spent) === key)
    .filter((spent) => (limit.count === "successes" ? stands(spent) : spent.admitted))
    .filter((spent) => !limit.within || call.at - spent.at < milliseconds(limit.within))
    .reduce((sum, spent) => sum + (shareOf(limit, spent) ?? 0), shareOf(limit, call));
  return total > Math.round(max * 10);
}

export function hasFreshThought(chat, step) {
  const earlier = callsIn(chat, "turn").filter((call) => call.admitted && call.step < step);
  return earlier.some(
    (thought) =>
      thought.tool === THINK &&
      succeeded(thought) &&
      !earlier.some((call) => call.tool !== THINK && call.step >= thought.step),
  );
}

const sameCall = (one, other) => one.tool === other.tool && isDeepStrictEqual(one.args, other.args);

function repeats(chat, call) {
  const finished = callsIn(chat, "turn").filter((any) => any.text !== undefined);
  const isRepeat = (one) =>
    finished.some((other) => other.step < one.step && sameCall(one, other) && other.text === one.text);
  const progress = finished.findLast((any) => any.tool !== THINK && !isRepeat(any))?.step ?? -1;
  return finished.filter((any) => any.step > progress && sameCall(any, call) && isRepeat(any)).length;
}

const twins = (chat, rule, call) =>
  callsIn(chat).filter((any) => any.admitted && any.step === call.step && sameCall(any, call) && covers(rule, any))
    .length;

/** The debts of a `followedBy` rule that are still open, one for each key. */
export function debts(chat, rule) {
  const { tool, same, where } = link(rule.followedBy);
  const paid = (debtor, key) =>
    successesOf(chat, tool, "turn").some(
      (call) =>
        call.step > debtor.step && ownKeys(same, call)?.includes(key) && (!where || evaluate(where, call) === true),
    );
  return callsIn(chat, "turn")
    .filter((call) => stands(call) && covers(rule, call))
    .flatMap((debtor) =>
      (ownKeys(same, debtor) ?? []).map((key) => ({ key, step: debtor.step, paid: paid(debtor, key) })),
    )
    .filter((debt) => !debt.paid);
}

export function thoughtsInARow(chat) {
  const attempts = stepsIn(chat, "turn").flatMap((step) => (step.answer ? [{ tool: null }] : step.calls));
  return attempts.slice(attempts.findLastIndex((call) => call.tool !== THINK) + 1).filter((call) => call.admitted)
    .length;
}

/** Whether a rule that covers a call wants a person asked. */
export const asks = (chat, rule, call) => rule.approve || (rule.origin?.else && isStray(chat, rule, call));

/** The calls that mend a call's breach of a rule, or `undefined` if there is no breach. `first` and asking are elsewhere. */
export function breach(chat, rule, call) {
  if (rule.first || !covers(rule, call)) return undefined;
  if (rule.when && evaluate(rule.when, call) !== true) return lookupsFor(chat, rule.when, call);
  if (rule.allow) return evaluate(rule.allow, call) === true ? undefined : lookupsFor(chat, rule.allow, call);
  if (lacksFacts(rule.limit?.max, call)) return lookupsFor(chat, rule.limit.max, call);
  if (rule.after) return breachOfAfter(chat, rule, call);
  if (rule.think) return hasFreshThought(chat, call.step) ? undefined : [{ tool: THINK, args: {} }];
  const broken =
    (rule.origin && !rule.origin.else && isStray(chat, rule, call)) ||
    (rule.notAfter && banned(chat, rule, call)) ||
    (rule.limit !== undefined && overLimit(chat, rule, call) !== false) ||
    (asks(chat, rule, call) && callsIn(chat, "turn").some((other) => other.rejected && sameCall(other, call))) ||
    (rule.followedBy && !ownKeys(link(rule.followedBy).same, call)) ||
    (rule.maxRepeats && repeats(chat, call) >= rule.maxRepeats) ||
    (rule.maxRepeats && twins(chat, rule, call) > rule.maxRepeats) ||
    (rule.noPii && JSON.stringify(call.args).includes(EMAIL));
  return broken ? [] : undefined;
}

/** Whether a rule blocks a tool in the plan. `first` is elsewhere. */
export function blocks(chat, rule, tool, now) {
  const call = { tool, args: {}, context: chat.context, at: now, known: factsOf(chat, now, false) };
  if (!namesOutright(rule.tools, tool) || needsArgs(rule.when) || !covers(rule, call)) return false;
  if (lacksFacts(rule.when, call) || lacksFacts(rule.allow, call)) return false;
  if (rule.allow) return !needsArgs(rule.allow) && evaluate(rule.allow, call) !== true;
  if (rule.after) return !hasAnyEvidence(chat, rule, now);
  if (rule.notAfter) return !link(rule.notAfter).same && banned(chat, rule, call);
  if (rule.limit === undefined) return false;
  return !needsArgs(limitOf(rule).sum) && overLimit(chat, rule, call) === true;
}
