import { evaluate, matches, THINK } from "./expressions.ts";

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

/** For what prohibits. */
export const callsOf = (chat, tools, scope) => callsIn(chat, scope).filter((call) => matches(tools, call) !== false);

/** For what permits. */
export const successesOf = (chat, tools, scope) =>
  callsIn(chat, scope).filter((call) => succeeded(call) && matches(tools, call));

/** Only a `when` that is false lets a call off. */
export function covers(rule, call) {
  return matches(rule.tools, call) !== false && (rule.when === undefined || evaluate(rule.when, call) !== false);
}

export const rulesOf = (policy) => Object.entries(policy.rules ?? {}).map(([id, rule]) => ({ id, ...rule }));

export const enforced = (rule) => rule.mode !== "warn";

export function hasThinkTool(policy) {
  return policy.think !== undefined || rulesOf(policy).some((rule) => rule.think || rule.followedBy === THINK);
}

/** What a call's ending means: `{ output, failed, isError }` or `{ thrown }`. */
export function outcomeOf(policy, call, ending) {
  const text = ending.thrown ?? ending.output;
  const seen = { text, result: parsed(text) };
  const verdictOf = (written, otherwise) => {
    const [tools, condition] =
      typeof written === "string"
        ? ["*", written]
        : (Object.entries(written ?? {}).find(([tools]) => matches(tools, call) !== false) ?? []);
    if (condition === undefined || call.tool === THINK) return otherwise;
    return matches(tools, call) && evaluate(condition, { ...call, ...seen });
  };
  const failed = verdictOf(policy.failure, false);
  if (ending.failed || failed === true) return { ...seen, outcome: "failed" };
  if (failed !== false || ending.isError || ending.thrown !== undefined) return { ...seen, outcome: "unknown" };
  const worked = verdictOf(policy.success, call.tool === THINK || !looksLikeError(seen));
  return { ...seen, outcome: worked === true ? "succeeded" : "unknown" };
}

function looksLikeError({ text, result }) {
  const { error, isError, ok, success, status } = Object(result);
  const hasError = ![undefined, "null", "false", '""', "[]", "{}"].includes(JSON.stringify(error));
  return (
    text.startsWith("Error:") || hasError || isError === true || ok === false || success === false || status === "error"
  );
}

function parsed(text) {
  try {
    return JSON.parse(text);
  } catch {
    return text;
  }
}
