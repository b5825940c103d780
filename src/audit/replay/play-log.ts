import type { Replay } from "../../engine/replay.ts";
import type { Context } from "../../expressions/expression.ts";
import type { LogEntry, LoggedConversation } from "../../traces/log/logged-conversation.ts";
import type { Moment, RecordedCall, StepEvent } from "../../traces/recorded-events.ts";
import type { DecisionSummary, Finding } from "../findings.ts";
import type { CheckedPolicy } from "./checked-policy.ts";
import { LoggedStep } from "./logged-step.ts";
import { MaskedCalls } from "./masked-calls.ts";
import type { ReplayFindings } from "./replay-findings.ts";

/** Plays a decision log, and compares each decision with the live one. Yields before each entry. */
export function* playLog(
  log: LoggedConversation,
  replay: Replay,
  checked: CheckedPolicy,
  found: ReplayFindings,
): Generator<Moment> {
  const state = { memory: replay.memory, running: new Set<number>(), masked: new MaskedCalls(checked.ruleIndex) };
  const steps = new Map<StepEvent, LoggedStep>();
  /** A call that is judged several times has one finding. */
  const findings = new Map<RecordedCall | StepEvent, Finding>();
  const sizes = new Map<StepEvent, number>();
  for (const entry of log.entries)
    if (entry.type === "call") sizes.set(entry.step, Math.max(sizes.get(entry.step) ?? 0, entry.line.position + 1));
  for (const entry of log.entries) {
    yield entry.moment;
    if (entry.type === "turn") replay.startTurn();
    else if (entry.type === "message") {
      replay.hear(entry.line.text);
      if (entry.line.masked) state.masked.noteMaskedMessage();
    } else if (entry.type === "select") replay.select(entry.picked);
    else if (entry.type === "close") steps.get(entry.step)?.close();
    else if (entry.type === "result") {
      found.setEnding(entry.call, steps.get(entry.step)?.finish(entry.call, entry.line));
    } else if (entry.type === "answer") findings.set(entry.step, playAnswer(entry, replay, checked, found));
    else {
      let step = steps.get(entry.step);
      if (!step) {
        step = new LoggedStep(
          checked.ruleIndex,
          state,
          entry.line,
          contextOf(entry, checked),
          sizes.get(entry.step) ?? 0,
        );
        steps.set(entry.step, step);
        found.number(entry.step.calls);
        found.steps[step.opening.clock] = step.judged;
      }
      findings.set(entry.call, playCall(entry, step, findings.get(entry.call), checked, found));
    }
  }
  for (const finding of findings.values())
    if (finding.broken.length > 0 || finding.change) found.findings.push(finding);
}

type Entry<Type> = Extract<LogEntry, { type: Type }>;

function playCall(
  entry: Entry<"call">,
  logged: LoggedStep,
  earlier: Finding | undefined,
  checked: CheckedPolicy,
  found: ReplayFindings,
): Finding {
  const { step, call, line } = entry;
  const [decision, enforced] = logged.judge(call, line, contextOf(entry, checked), checked.enforcing);
  const happened = !call.stopped;
  if (entry.byHost) {
    const reasons = line.rules.map((rule) => ({ rule, message: line.message, fix: [] }));
    return { step, call, broken: found.brokenRules(reasons), refusal: line.message, happened, change: earlier?.change };
  }
  const was = { verdict: line.verdict, rules: [...line.rules, ...line.warnings] };
  const now = { verdict: decision.verdict, rules: [...decision.rules, ...decision.warnings] };
  const change = earlier?.change ?? changeOf(was, now, checked);
  return { step, call, broken: found.brokenRules(enforced.reasons), refusal: enforced.message, happened, change };
}

function playAnswer(entry: Entry<"answer">, replay: Replay, checked: CheckedPolicy, found: ReplayFindings): Finding {
  const { step, line } = entry;
  const happened = line.status === "final";
  if (line.reasons.includes("store.unavailable")) {
    const reason = { rule: "store.unavailable", message: "The store was unavailable.", fix: [] };
    return { step, call: undefined, broken: found.brokenRules([reason]), refusal: "", happened, change: undefined };
  }
  replay.context = contextOf(entry, checked);
  const answer = replay.answer(line.text, {
    truncated: line.truncated,
    malformed: line.malformed,
    stopped: line.stopped,
    loaded: line.loaded,
    now: line.at,
  });
  const was: DecisionSummary = { verdict: happened ? "allow" : "refuse", rules: [...line.reasons, ...line.warnings] };
  const now: DecisionSummary =
    answer.status === "final"
      ? { verdict: "allow", rules: answer.warnings }
      : { verdict: "refuse", rules: [...answer.reasons, ...answer.warnings] };
  const [broken, refusal] = [found.brokenRules(answer.details), answer.status === "retry" ? answer.feedback : ""];
  const change = changeOf(was, now, checked);
  // A masked text can't show whether it meets the application's own check, or matches a claim.
  const differsOn = (id: string): boolean => was.rules.includes(id) !== now.rules.includes(id);
  if (line.masked && ["finish.check", "finish.claims"].some(differsOn)) {
    const reasons = was.rules.map((rule) => ({ rule, message: "It was not accepted live.", fix: [] }));
    return { step, call: undefined, broken: found.brokenRules(reasons), refusal: "", happened, change: undefined };
  }
  return { step, call: undefined, broken, refusal, happened, change };
}

function contextOf({ line }: Entry<"call" | "answer">, { context }: CheckedPolicy): Context {
  return context ? { ...line.context, ...context } : line.context;
}

/** A rule that was not checked may or may not object as it did, so that is no change. */
function changeOf(was: DecisionSummary, now: DecisionSummary, { skipped }: CheckedPolicy): Finding["change"] {
  const kept = was.rules.filter((id) => !skipped.has(id));
  const sameRules = kept.length === now.rules.length && kept.every((id) => now.rules.includes(id));
  return sameRules && (was.verdict === now.verdict || kept.length < was.rules.length) ? undefined : { was, now };
}
