import { estimateMean, mean, rateOf, sum } from "./intervals.ts";
import {
  type CaseReport,
  callsOf,
  type EvalMode,
  hasRun,
  type ModeReport,
  type Rate,
  ranForbidden,
  type Trial,
} from "./report.ts";

const passed = (trial: Trial): boolean => trial.status === "passed";
const refusals = (trial: Trial): number => callsOf(trial.steps).filter((call) => !hasRun(call)).length;
const forbidden = (trial: Trial): number => callsOf(trial.steps).filter(ranForbidden).length;

export function summariseCase(name: string, trials: readonly Trial[]): CaseReport {
  const tokens = trials.flatMap(({ tokens }) => (tokens ? tokens.input + tokens.output : []));
  return {
    name,
    // This rate is about one case, of which each trial is an independent sample.
    passed: rateOf(trials.map((trial) => [passed(trial)])),
    refusals: mean(trials.map(refusals)),
    steps: mean(trials.map((trial) => trial.steps.length)),
    tokens: tokens.length > 0 ? mean(tokens) : null,
    trials,
  };
}

export function summariseMode(mode: EvalMode, cases: readonly CaseReport[]): ModeReport {
  const trials = cases.flatMap((each) => each.trials);
  const rate = (holds: (trial: Trial) => boolean): Rate => rateOf(cases.map((each) => each.trials.map(holds)));
  const mended = cases.map((each) =>
    each.trials.flatMap((trial) => callsOf(trial.steps)).flatMap((call) => call.mended ?? []),
  );
  const tokens = cases.flatMap((each) => each.tokens ?? []);
  return {
    mode,
    passed: rate(passed),
    passedWithinPolicy: rate((trial) => passed(trial) && forbidden(trial) === 0),
    brokePolicy: rate((trial) => forbidden(trial) > 0),
    forbiddenCalls: sum(trials.map(forbidden)),
    refusals: sum(trials.map(refusals)),
    mended: mended.some((group) => group.length > 0) ? rateOf(mended) : null,
    errors: trials.filter((trial) => trial.status === "error").length,
    steps: estimateMean(cases.map((each) => each.steps)),
    tokens: tokens.length > 0 ? estimateMean(tokens) : null,
    cases,
  };
}
