import { settle } from "../engine/effects.ts";
import type { EndedCall, Outcome } from "../rules/call.ts";
import { table } from "../rules/memory.ts";
import { FinishedCall } from "../rules/prior.ts";
import type { Work } from "../state/transactions.ts";
import {
  callOf,
  isWorthTracking,
  type Run,
  type StepRecord,
  sceneFor,
  unknownClaims,
  withOutcome,
} from "./step-record.ts";

/** What a call returned. It permits, so it lives in the branch, and only until its step ends. */
export interface Result extends Omit<Run, "receipts"> {
  readonly step: string;
  readonly outcome: Outcome;
  readonly text: string;
  readonly finishedAt: number;
}

type StepName = Pick<StepRecord, "id" | "overlap">;
type StepPlace = StepName & Pick<StepRecord, "opening" | "turn">;

const results = table<Result>("result", "permits", "turn");

function resultKey({ id, overlap }: StepName, position: number): string {
  return overlap ? `${position}:${id}` : String(position);
}

export function readResult({ memory }: Work, step: StepName, position: number): Result | undefined {
  const result = memory.get(results, resultKey(step, position));
  return result?.step === step.id ? result : undefined;
}

export function writeResult({ memory }: Work, step: StepName, position: number, result: Result | undefined): void {
  memory.set(results, resultKey(step, position), result);
}

export function endedCall(
  work: Work,
  clock: number,
  run: Omit<Run, "receipts">,
  outcome: Outcome,
  result: Result | undefined,
): EndedCall {
  const call = callOf(work, clock, run);
  const prior = result && new FinishedCall(call.tool, call.args, result.text, call);
  return { call, outcome, prior, finishedAt: result?.finishedAt ?? run.at };
}

/** A run with what is known of its end. With nothing known, its outcome is `otherwise`. */
export function endOfRun(work: Work, step: StepPlace, position: number, run: Run, otherwise: Outcome): EndedCall {
  const found = readResult(work, step, position);
  const result = found?.serial === run.serial ? found : undefined;
  return endedCall(work, step.opening.clock, run, run.outcome ?? result?.outcome ?? otherwise, result);
}

/** Tells a run's prohibitions how it ended, once. */
export function releaseRun(
  work: Work,
  step: StepPlace,
  position: number,
  run: Run,
  otherwise: Outcome,
  known?: EndedCall,
): Run {
  if (run.settled) return run;
  const ended = known ?? endOfRun(work, step, position, run, otherwise);
  const { outcome } = ended;
  settle(work.book, run.receipts, ended, sceneFor(work, step.turn));
  // Without a store nobody can list it, so only a call that may yet return is worth keeping.
  if (outcome === "unknown" && (work.session.keeper.hasStore || !ended.prior) && isWorthTracking(work, run)) {
    const claim = {
      step: step.id,
      clock: step.opening.clock,
      turn: step.turn,
      position,
      run,
      unsettled: true,
    } as const;
    work.memory.set(unknownClaims, claimKey(step.opening.clock, run.serial), claim);
  }
  if (!run.outcome && !ended.prior)
    work.events?.push({ type: "result", step: step.id, position, attempt: run.attempt, tool: run.tool, outcome });
  return withOutcome(run, outcome, true);
}

/** Settles a run that was given up as unknown. False if someone has done so already. */
export function settleLate(work: Work, turn: number, run: Run, ended: EndedCall): boolean {
  const key = claimKey(ended.call.step, run.serial);
  if (!work.memory.get(unknownClaims, key)) return false;
  if (ended.outcome === "unknown") return true;
  work.memory.set(unknownClaims, key, undefined);
  settle(work.book, run.receipts, ended, sceneFor(work, turn));
  return true;
}

export function claimKey(clock: number, serial: number): string {
  return `${clock}.${serial}`;
}
