import { type AnswerOutcome, judgeAnswer } from "../engine/answer.ts";
import type { AnswerOptions } from "../engine/broken-response.ts";
import { readTurn } from "../engine/turn.ts";
import { listCalls } from "../engine/turn-calls.ts";
import { loadedFields } from "../observe/events.ts";
import type { Transaction } from "../state/transactions.ts";
import { ANSWER_IN_FORGOTTEN_TURN, UNCHECKED_ANSWER } from "./outage.ts";
import { runningSteps } from "./running.ts";

/** Judges an answer, and reports it. Where it can't be known whether a call is still owed, the turn fails. */
export function checkAnswer(
  { ruleIndex, memory, context, now, events, loaded }: Transaction,
  text: string,
  options: AnswerOptions,
  isOffline: boolean,
): AnswerOutcome {
  const isBlind =
    (isOffline || memory.isTurnForgotten) &&
    !ruleIndex.trial &&
    ruleIndex.rules.some((rule) => rule.owed && rule.mode === "enforce");
  const outcome = isBlind
    ? {
        ...(isOffline ? UNCHECKED_ANSWER : ANSWER_IN_FORGOTTEN_TURN),
        calls: listCalls(memory, readTurn(memory).calls),
      }
    : judgeAnswer(ruleIndex, memory, text, options, context, now, runningSteps(memory), loaded).outcome;
  const details =
    outcome.status === "final" ? { reasons: [], signal: outcome.signal } : { reasons: [...outcome.reasons] };
  const flags = {
    truncated: options.truncated === true,
    malformed: options.malformed === true,
    stopped: options.stopped === true,
  };
  events?.push({
    type: "answer",
    text,
    context,
    ...flags,
    status: outcome.status,
    ...details,
    ...loadedFields(loaded),
    warnings: [...outcome.warnings],
  });
  return outcome;
}
