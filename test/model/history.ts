import { evaluate, names, THINK } from "./expressions.ts";

/*
 * The model keeps every step of a conversation, and answers each question by reading them all.
 *
 * A step is { turn, calls } or, for an answer, { turn, calls: [], answer: status }. A call is
 * { tool, args, context, at, turn, step, admitted, refusedBy, rejected }, and gains { outcome, text, result, finishedAt }
 * only when its whole step is over: until then it counts as unfinished, which is the fourth law.
 */

export const succeeded = (call) => call.outcome === "succeeded";

export const stands = (call) => call.admitted && call.outcome !== "failed";

export function stepsIn(chat, scope) {
  return chat.steps.filter((step) => scope !== "turn" || step.turn === chat.turn);
}

export const callsIn = (chat, scope) => stepsIn(chat, scope).flatMap((step) => step.calls);

export const callsOf = (chat, tools, scope) => callsIn(chat, scope).filter((call) => names(tools, call.tool));

/** Only a `when` that is false lets a call off. */
export function covers(rule, call) {
  return names(rule.tools, call.tool) && (rule.when === undefined || evaluate(rule.when, call) !== false);
}

export const rulesOf = (policy) => Object.entries(policy.rules ?? {}).map(([id, rule]) => ({ id, ...rule }));

export const enforced = (rule) => rule.mode !== "warn";

export function hasThinkTool(policy) {
  return policy.think !== undefined || rulesOf(policy).some((rule) => rule.think || rule.followedBy === THINK);
}

/** What a call's ending means: `{ output, failed }` or `{ thrown }`. */
export function outcomeOf(policy, call, ending) {
  const text = ending.thrown ?? ending.output;
  const seen = { text, result: parsed(text) };
  const failure =
    typeof policy.failure === "string"
      ? policy.failure
      : Object.entries(policy.failure ?? {}).find(([tools]) => names(tools, call.tool))?.[1];
  const verdict = failure === undefined || call.tool === THINK ? false : evaluate(failure, { ...call, ...seen });
  if (ending.failed || verdict === true) return { ...seen, outcome: "failed" };
  return { ...seen, outcome: verdict === false && ending.thrown === undefined ? "succeeded" : "unknown" };
}

function parsed(text) {
  try {
    return JSON.parse(text);
  } catch {
    return text;
  }
}
