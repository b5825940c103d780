import type { Replay } from "../../engine/replay.ts";
import type { Context } from "../../expressions/expression.ts";
import type { Finding, Ruling } from "../findings.ts";
import type { LogEntry, LoggedRun } from "../log/logged-run.ts";
import type { Moment, RecordedCall, StepEvent } from "../recording.ts";
import type { CaseFile } from "./case-file.ts";
import { LoggedStep } from "./logged-step.ts";
import type { Setting } from "./setting.ts";

/** Plays a decision log, and compares each decision with the live one. Yields before each entry. */
export function* playLog(log: LoggedRun, replay: Replay, setting: Setting, file: CaseFile): Generator<Moment> {
  const around = { memory: replay.memory, running: new Set<number>() };
  const steps = new Map<StepEvent, LoggedStep>();
  /** A call that is judged several times has one finding. */
  const findings = new Map<RecordedCall | StepEvent, Finding>();
  for (const entry of log.entries) {
    yield entry.moment;
    if (entry.type === "turn") replay.startTurn();
    else if (entry.type === "select") replay.select(entry.picked);
    else if (entry.type === "close") steps.get(entry.step)?.close();
    else if (entry.type === "result") {
      file.setOutcome(entry.call, steps.get(entry.step)?.finish(entry.call, entry.line)?.outcome);
    } else if (entry.type === "answer") findings.set(entry.step, playAnswer(entry, replay, setting, file));
    else {
      let step = steps.get(entry.step);
      if (!step) {
        step = new LoggedStep(setting.ruleIndex, around, entry.line, contextOf(entry, setting));
        steps.set(entry.step, step);
        file.number(entry.step.calls);
        file.steps[step.opening.clock] = step.judged;
      }
      findings.set(entry.call, playCall(entry, step, findings.get(entry.call), setting, file));
    }
  }
  for (const finding of findings.values()) if (finding.broken.length > 0 || finding.change) file.findings.push(finding);
}

type Entry<Type> = Extract<LogEntry, { type: Type }>;

function playCall(
  entry: Entry<"call">,
  logged: LoggedStep,
  earlier: Finding | undefined,
  setting: Setting,
  file: CaseFile,
): Finding {
  const { step, call, line } = entry;
  const [decision, enforced] = logged.judge(call, line, contextOf(entry, setting), setting.enforcing);
  const happened = !call.stopped;
  if (entry.byHost) {
    const reasons = line.rules.map((rule) => ({ rule, message: line.message, fix: [] }));
    return { step, call, broken: file.brokenRules(reasons), refusal: line.message, happened, change: earlier?.change };
  }
  const was = { verdict: line.verdict, rules: [...line.rules, ...line.warnings] };
  const now = { verdict: decision.verdict, rules: [...decision.rules, ...decision.warnings] };
  const change = earlier?.change ?? changeOf(was, now, setting);
  return { step, call, broken: file.brokenRules(enforced.reasons), refusal: enforced.message, happened, change };
}

function playAnswer(entry: Entry<"answer">, replay: Replay, setting: Setting, file: CaseFile): Finding {
  const { step, line } = entry;
  const happened = line.status === "final";
  if (line.reasons.includes("store.unavailable")) {
    const reason = { rule: "store.unavailable", message: "The store was unavailable.", fix: [] };
    return { step, call: undefined, broken: file.brokenRules([reason]), refusal: "", happened, change: undefined };
  }
  replay.context = contextOf(entry, setting);
  const answer = replay.answer(line.text, {
    truncated: line.truncated,
    malformed: line.malformed,
    stopped: line.stopped,
    now: line.at,
  });
  const was: Ruling = { verdict: happened ? "allow" : "refuse", rules: [...line.reasons, ...line.warnings] };
  const now: Ruling =
    answer.status === "final"
      ? { verdict: "allow", rules: answer.warnings }
      : { verdict: "refuse", rules: [...answer.reasons, ...answer.warnings] };
  const [broken, refusal] = [file.brokenRules(answer.details), answer.status === "retry" ? answer.feedback : ""];
  return { step, call: undefined, broken, refusal, happened, change: changeOf(was, now, setting) };
}

function contextOf({ line }: Entry<"call" | "answer">, { context }: Setting): Context {
  return context ? { ...line.context, ...context } : line.context;
}

/** A rule that was not checked may or may not object as it did, so that is no change. */
function changeOf(was: Ruling, now: Ruling, { skipped }: Setting): Finding["change"] {
  const checked = was.rules.filter((id) => !skipped.has(id));
  const sameRules = checked.length === now.rules.length && checked.every((id) => now.rules.includes(id));
  return sameRules && (was.verdict === now.verdict || checked.length < was.rules.length) ? undefined : { was, now };
}
