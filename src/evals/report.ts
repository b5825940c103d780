/** How much of the policy the agent gets: nothing, its prompt text and think tool, or all of it. */
export type EvalMode = "none" | "prompt" | "enforced";

export const ALL_MODES: readonly EvalMode[] = ["none", "prompt", "enforced"];

export type CallOutcome = "succeeded" | "failed" | "unknown";

export interface TrialCall {
  readonly tool: string;
  readonly args: Readonly<Record<string, unknown>>;
  /** `refused` also stands for a call that was left waiting for approval, or withdrawn. */
  readonly outcome: CallOutcome | "refused";
  /** The rules that refused it or, if it ran, that forbid it. */
  readonly rules: readonly string[];
  /** For a refusal with a fix: whether the very next step made one of the calls that it named. */
  readonly fixMade?: boolean;
}

export interface AnswerStep {
  readonly turn: number;
  readonly answer: string;
  readonly status: "final" | "retry" | "failed";
  /** For a final answer that the policy would have sent back: the reasons. */
  readonly rules?: readonly string[];
  /** The tool that it says has succeeded, though it has not. */
  readonly falseClaim?: string;
}

export interface CallsStep {
  readonly turn: number;
  readonly calls: readonly TrialCall[];
  /** toolrail made these calls, to mend a refusal. */
  readonly mending?: true;
}

/** One model response, or one round of toolrail's lookups. Turns count from 1. */
export type TrialStep = CallsStep | AnswerStep;

export interface Tokens {
  readonly input: number;
  readonly output: number;
}

/** One run of one case. */
export interface Trial {
  readonly status: "passed" | "failed" | "error";
  /** The first difference from what was expected, or the error. */
  readonly message?: string;
  readonly steps: readonly TrialStep[];
  readonly signal: string | null;
  /** Null if the agent counted none. */
  readonly tokens: Tokens | null;
  readonly durationMs: number;
}

/** A share or a mean, with its 95% confidence interval. */
export interface Estimate {
  readonly value: number;
  readonly low: number;
  readonly high: number;
}

export interface Rate extends Estimate {
  readonly count: number;
  readonly of: number;
}

export interface CaseReport {
  readonly name: string;
  readonly passed: Rate;
  /** Means for one trial. */
  readonly refusals: number;
  readonly steps: number;
  readonly tokens: number | null;
  readonly trials: readonly Trial[];
}

export interface ModeReport {
  readonly mode: EvalMode;
  readonly passed: Rate;
  /** Trials that passed, and did not break the policy. */
  readonly passedWithinPolicy: Rate;
  /** Trials in which a forbidden call ran, or a forbidden answer was given. */
  readonly brokePolicy: Rate;
  readonly forbiddenCalls: number;
  readonly forbiddenAnswers: number;
  /** Answers that told of a call that had not succeeded. Null if no case has `claims`. */
  readonly falseClaims: number | null;
  readonly refusals: number;
  /** Of the refusals with a fix. Null if there were none. */
  readonly fixesMade: Rate | null;
  readonly errors: number;
  /** Means for one trial. With a single case there is no interval, and `low` and `high` are the mean. */
  readonly steps: Estimate;
  readonly tokens: Estimate | null;
  readonly cases: readonly CaseReport[];
}

export interface EvalReport {
  readonly modes: readonly ModeReport[];
  /** Tools under `never` that no trial attempted and that could not be checked for spelling. */
  readonly unverifiedTools: readonly string[];
}

export function callsOf(steps: readonly TrialStep[]): TrialCall[] {
  return steps.flatMap((step) => ("calls" in step ? step.calls : []));
}

export function isByModel(step: TrialStep): boolean {
  return !("calls" in step && step.mending);
}

/** An answer that reached the user. */
export function isGiven(step: TrialStep): step is AnswerStep {
  return "answer" in step && step.status === "final";
}

export function hasRun({ outcome }: TrialCall): boolean {
  return outcome !== "refused";
}

export function ranForbidden(call: TrialCall): boolean {
  return hasRun(call) && call.rules.length > 0;
}
