import type { Decision } from "../../engine/decision.ts";
import type { OpenStep, Replay, ReplayedCall, ReplayedStep } from "../../engine/replay.ts";
import type { Moment, RecordedCall, RecordedEvent, StepEvent } from "../../traces/recorded-events.ts";
import type { CheckedPolicy } from "./checked-policy.ts";
import { endingOf, type ReplayFindings } from "./replay-findings.ts";

/** A step whose results come after a later step has begun, as with a subagent inside a tool. */
interface Running {
  readonly event: StepEvent;
  readonly step: OpenStep;
  readonly calls: PlayedCall[];
  awaited: number;
}

interface PlayedCall extends ReplayedCall {
  finishedAt: number | undefined;
}

/** Plays messages or spans. A call that ran counts as admitted, whatever the decision. Yields before each step. */
export function* playEvents(
  events: readonly RecordedEvent[],
  replay: Replay,
  { judgesAnswers, now: given }: CheckedPolicy,
  found: ReplayFindings,
): Generator<Moment> {
  let running: Map<RecordedCall, Running> | undefined;
  let now = given;
  for (let index = startOf(events); index < events.length; index++) {
    const event = events[index] as RecordedEvent;
    now = event.at ?? now;
    if (event.type === "user") {
      replay.startTurn();
      replay.hear(event.text);
    } else if (event.type === "result") {
      const late = running?.get(event.call);
      if (!late) continue;
      (late.calls[late.event.calls.indexOf(event.call)] as PlayedCall).finishedAt = now;
      if (--late.awaited === 0) noteOutcomes(late.event, replay.close(late.step), found);
    } else if (event.calls.length === 0) {
      // An answer that nothing judges only resets counts, and so does the turn that follows it.
      if (judgesAnswers || events[index + 1]?.type === "step") playAnswer(event, replay, now, found);
    } else {
      yield [now, 0];
      const calls = event.calls.map(playedCall);
      const awaited = timeResults(event, calls, events, index + 1);
      const options = { truncated: event.stop === "length", mending: event.mending, now };
      found.number(event.calls);
      if (awaited === 0) {
        const step = replay.step(calls, options);
        noteDecisions(event, step.clock, step.decisions, found);
        noteOutcomes(event, step, found);
        continue;
      }
      const late = { event, step: replay.open(calls, options), calls, awaited: event.calls.filter(hasResult).length };
      noteDecisions(event, late.step.opening.clock, late.step.decisions, found);
      running ??= new Map();
      for (const call of event.calls) running.set(call, late);
    }
  }
}

const hasResult = (call: RecordedCall): boolean => call.result !== undefined;

function playedCall({ tool, args, result, stopped }: RecordedCall): PlayedCall {
  return { tool, args, ran: !stopped, ending: endingOf(result), finishedAt: undefined };
}

/** A greeting before the first user message answers nothing. */
function startOf(events: readonly RecordedEvent[]): number {
  const first = events.findIndex((event) => event.type !== "step" || event.calls.length > 0);
  return Math.max(0, first);
}

/** Gives each call the time of its result, if that follows the step at once. Returns how many results come later. */
function timeResults(step: StepEvent, calls: PlayedCall[], events: readonly RecordedEvent[], from: number): number {
  let awaited = 0;
  for (const call of step.calls) if (call.result) awaited++;
  let position = 0;
  for (let index = from; awaited > 0; index++) {
    const event = events[index];
    if (event?.type !== "result") break;
    // Results mostly come in the order of their calls.
    if (step.calls[position] !== event.call) position = step.calls.indexOf(event.call);
    const call = calls[position++];
    if (!call) break;
    call.finishedAt = event.at;
    awaited--;
  }
  return awaited;
}

function noteDecisions(step: StepEvent, clock: number, decisions: readonly Decision[], found: ReplayFindings): void {
  found.steps[clock] = step.calls;
  for (let position = 0; position < decisions.length; position++) {
    const { reasons, message } = decisions[position] as Decision;
    if (reasons.length === 0) continue;
    const [call, broken] = [step.calls[position], found.brokenRules(reasons)];
    found.findings.push({ step, call, broken, refusal: message, happened: !call?.stopped, change: undefined });
  }
}

function noteOutcomes({ calls }: StepEvent, { reports }: ReplayedStep, found: ReplayFindings): void {
  for (let position = 0; position < calls.length; position++)
    found.setEnding(calls[position], reports[position]?.ended);
}

function playAnswer(step: StepEvent, replay: Replay, now: number, found: ReplayFindings): void {
  const { text, stop } = step;
  if (stop === "paused") return;
  const answer = replay.answer(text, {
    truncated: stop === "length",
    stopped: stop === "filter",
    malformed: stop === "malformed",
    now,
  });
  if (answer.details.length === 0) return;
  const [broken, refusal] = [found.brokenRules(answer.details), answer.status === "retry" ? answer.feedback : ""];
  found.findings.push({ step, call: undefined, broken, refusal, happened: true, change: undefined });
}
