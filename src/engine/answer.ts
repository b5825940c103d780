import { type Context, Fault } from "../expressions/expression.ts";
import { findUnmet } from "../expressions/unmet.ts";
import { signalInstruction, tableInstruction } from "../policy/prompt.ts";
import type { MemoryView } from "../rules/call.ts";
import { withFacts } from "../rules/facts/fact-reader.ts";
import type { LoadedValues } from "../rules/loaded-values.ts";
import type { Memory } from "../rules/memory.ts";
import type { TurnCall } from "../turn-call.ts";
import { answerText } from "./answer-text.ts";
import { type AnswerOptions, type Broken, findBroken } from "./broken-response.ts";
import { findFalseClaims } from "./claims.ts";
import { advise, builtIn, explain, type Finding, idsOf, type Reason, reasonOf } from "./decision.ts";
import { textAfterTable } from "./find-table.ts";
import { pendingFirsts } from "./first.ts";
import { viewOf } from "./opening.ts";
import { findOwed, isBinding, toolToForce } from "./owed.ts";
import { isOnlySignal, readSignal } from "./read-signal.ts";
import type { RuleIndex } from "./rule-index.ts";
import { readTurn, type TurnEnd, writeTurn } from "./turn.ts";
import { listCalls } from "./turn-calls.ts";

/** Send `feedback` to the model, and call it again. */
export interface Retry {
  readonly status: "retry";
  readonly reasons: readonly string[];
  readonly feedback: string;
  readonly warnings: readonly string[];
  readonly calls: readonly TurnCall[];
}

export type AnswerOutcome = TurnEnd | Retry;

export interface JudgedAnswer {
  readonly outcome: AnswerOutcome;
  /** One for each of the outcome's reasons and warnings. */
  readonly details: readonly Reason[];
}

const TEXT_AFTER_TABLE = "It has text after its table. Put all other text first, and stop after the table's last row.";
const SIGNAL_FAULTS = {
  absent: "Its decision line is missing.",
  conflicting: "It gives more than one decision.",
  misplaced: "Its decision line is not at the start.",
};

/** Holds a response with no calls to the policy, and counts it. */
export function judgeAnswer(
  ruleIndex: RuleIndex,
  memory: Memory,
  response: string,
  options: AnswerOptions,
  context: Context,
  now: Date,
  running?: ReadonlySet<number>,
  loaded?: LoadedValues,
): JudgedAnswer {
  const text = answerText(response);
  const turn = readTurn(memory);
  const view = viewOf(ruleIndex, memory, turn.fresh, running, loaded);
  const owed = findOwed(ruleIndex, view, pendingFirsts(ruleIndex, view, context, now));
  // Whoever states what an answer's text must hold means a whole answer, even where no other default applies.
  const { finish } = ruleIndex;
  const mustBeWhole = ruleIndex.defaults || finish.signal || finish.table || finish.check;
  const calls = listCalls(memory, turn.calls);
  // A turn is named by the clock at its start.
  const past = { calls, hasEarlierTurns: memory.turn > 1 };
  const broken = mustBeWhole ? findBroken(ruleIndex, text, options, past) : undefined;
  const { findings: flaws, signal } = checkText(ruleIndex, text, context, now, view);
  const findings = broken ? [broken] : [...owed, ...flaws, ...findFalseClaims(ruleIndex.finish.claims, memory, text)];
  const binding = ruleIndex.trial ? [] : findings.filter(isBinding);
  const [reasons, warnings] = [idsOf(binding), idsOf(findings.filter((finding) => !binding.includes(finding)))];

  const unmet = owed.filter(isBinding);
  let outcome: AnswerOutcome;
  if (binding.length === 0)
    outcome = { status: "final", report: text, signal, capped: turn.capped && !ruleIndex.trial, warnings, calls };
  else if (turn.retries >= ruleIndex.finish.retries || (turn.capped && unmet.length > 0)) {
    outcome = {
      status: "failed",
      reasons,
      message: `The model gave no acceptable answer. ${explain(binding)}`,
      warnings,
      calls,
    };
  } else {
    outcome = { status: "retry", reasons, feedback: feedbackOn(binding, unmet, turn.capped), warnings, calls };
  }
  const goesOn = outcome.status === "retry";
  writeTurn(memory, {
    ...turn,
    refusals: 0,
    thoughts: 0,
    retries: turn.retries + Number(goesOn),
    fresh: turn.fresh && goesOn,
    asked: goesOn ? toolToForce(ruleIndex, view, unmet) : undefined,
    ended: undefined,
  });
  return { outcome, details: findings.map((finding) => reasonOf(finding, !binding.includes(finding))) };
}

/** Asks for one thing, since a small model that is asked for a call and an answer at once writes only the answer. */
function feedbackOn(faults: readonly Broken[], unmet: readonly Finding[], isCapped: boolean): string {
  const rejection = (told: readonly Finding[], next: string): string =>
    `Your answer was not accepted. ${explain(told)} ${next}`;
  const { by, redo } = faults[0] as Broken;
  if (redo && unmet.length === 0 && !isCapped) return rejection(faults, redo);
  // A whole answer would be sent back as well.
  const lacksOnlyCalls = unmet.length > 0 && (by.id === "finish.truncated" || by.id === "finish.empty");
  const told = lacksOnlyCalls ? unmet : [...new Set([...faults, ...unmet])];
  const needsNoCall = isCapped || told.every(({ by }) => by.id === "finish.signal" || by.id === "finish.table");
  const rewrite = `Write your whole answer again${needsNoCall ? ", from what you already have" : ""}.`;
  return rejection(told, advise(told, "write your whole answer again", unmet.length > 0) || rewrite);
}

/** What is wrong with the answer's table, if anything. */
function tableFault(text: string, finish: RuleIndex["finish"]): string | undefined {
  const { table, signal } = finish;
  const rest = textAfterTable(text);
  if (rest === undefined) return tableInstruction(finish);
  const isLast = rest === "" || (signal !== undefined && signal.at !== "start" && isOnlySignal(rest, signal));
  return table !== "end" || isLast ? undefined : TEXT_AFTER_TABLE;
}

function checkText(
  { finish, policy }: RuleIndex,
  text: string,
  context: Context,
  now: Date,
  view: MemoryView,
): { findings: Finding[]; signal: string | null } {
  const findings: Finding[] = [];
  const reading = finish.signal && readSignal(text, finish.signal);
  if (reading && reading.status !== "found" && (finish.signal?.required || reading.status === "misplaced")) {
    findings.push(
      builtIn("finish.signal", { reason: `${SIGNAL_FAULTS[reading.status]} ${signalInstruction(finish)}` }),
    );
  }
  const reason = finish.table && tableFault(text, finish);
  if (reason) findings.push(builtIn("finish.table", { reason }));
  const answer = withFacts({ text, context, now }, policy.facts, view);
  const holds = finish.check?.test(answer) ?? true;
  if (holds !== true) {
    const unmet = finish.check && holds === false ? findUnmet(finish.check, answer) : undefined;
    const quoted = unmet ? unmet.shown : finish.check?.shown;
    const objection = {
      reason: quoted
        ? `Its text must meet this condition: ${quoted}.`
        : "Its text did not pass the application's check.",
      ...(unmet && { unmet: unmet.whole }),
      ...(holds instanceof Fault && { error: holds.message, lacks: holds.lacks }),
    };
    findings.push(builtIn("finish.check", answer.facts?.explain(objection) ?? objection));
  }
  return { findings, signal: reading?.status === "found" ? reading.value : null };
}
