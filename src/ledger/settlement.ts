import { settle } from "../engine/effects.ts";
import type { EndedCall, Outcome } from "../rules/call.ts";
import { type Table, table } from "../rules/memory.ts";
import { FinishedCall } from "../rules/prior.ts";
import type { Transaction } from "../state/transactions.ts";
import {
  type Admission,
  callOf,
  holdsQuota,
  isWorthTracking,
  type StepRecord,
  unknownClaims,
  viewFor,
  withOutcome,
} from "./step-record.ts";

/** What a call returned. It permits, so it lives in the branch, and only until its step ends. */
export interface Result extends Omit<Admission, "receipts"> {
  readonly step: string;
  readonly outcome: Outcome;
  readonly error?: EndedCall["error"];
  readonly text: string;
  readonly structured?: string | undefined;
  readonly finishedAt: number;
}

type StepName = Pick<StepRecord, "id" | "overlap">;
type StepPlace = StepName & Pick<StepRecord, "opening" | "turn">;

const results: Table<Result> = { ...table("result", "permits", "turn"), isTransient: true };

function resultKey({ id, overlap }: StepName, position: number): string {
  return overlap ? `${position}:${id}` : String(position);
}

export function readResult({ memory }: Transaction, step: StepName, position: number): Result | undefined {
  const result = memory.get(results, resultKey(step, position));
  return result?.step === step.id ? result : undefined;
}

export function writeResult(
  { memory }: Transaction,
  step: StepName,
  position: number,
  result: Result | undefined,
): void {
  memory.set(results, resultKey(step, position), result);
}

export function endedCall(
  transaction: Transaction,
  clock: number,
  run: Omit<Admission, "receipts">,
  outcome: Outcome,
  result: Result | undefined,
): EndedCall {
  const call = callOf(transaction, clock, run);
  const prior = result && new FinishedCall(call.tool, call.args, result, call);
  return { call, outcome, error: result?.error, prior, finishedAt: result?.finishedAt ?? run.at };
}

/** A run with what is known of its end. With nothing known, its outcome is `otherwise`. */
export function endOfRun(
  transaction: Transaction,
  step: StepPlace,
  position: number,
  run: Admission,
  otherwise: Outcome,
): EndedCall {
  const found = readResult(transaction, step, position);
  const result = found?.serial === run.serial ? found : undefined;
  return endedCall(transaction, step.opening.clock, run, run.outcome ?? result?.outcome ?? otherwise, result);
}

/** Tells a run's prohibitions how it ended, once. */
export function releaseRun(
  transaction: Transaction,
  step: StepPlace,
  position: number,
  run: Admission,
  otherwise: Outcome,
  known?: EndedCall,
): Admission {
  if (run.settled) return run;
  const ended = known ?? endOfRun(transaction, step, position, run, otherwise);
  const { outcome } = ended;
  settle(transaction.ruleIndex, run.receipts, ended, viewFor(transaction, step.turn));
  // Without a store nobody can list it, so only a call that may yet return is worth keeping.
  const isBack = run.outcome !== undefined || ended.prior !== undefined;
  const isOpen = isBack
    ? transaction.runner.backend.hasStore && holdsQuota(transaction, run)
    : isWorthTracking(transaction, run);
  if (outcome === "unknown" && isOpen) {
    const claim = {
      step: step.id,
      clock: step.opening.clock,
      turn: step.turn,
      position,
      run,
      unsettled: true,
    } as const;
    transaction.memory.set(unknownClaims, claimKey(step.opening.clock, run.serial), claim);
  }
  if (!run.outcome && !ended.prior)
    transaction.events?.push({
      type: "result",
      step: step.id,
      position,
      attempt: run.attempt,
      tool: run.tool,
      outcome,
    });
  return withOutcome(run, outcome, true);
}

/** Settles a run that was given up as unknown. False if someone has done so already. */
export function settleLate(transaction: Transaction, turn: number, run: Admission, ended: EndedCall): boolean {
  const key = claimKey(ended.call.step, run.serial);
  if (!transaction.memory.get(unknownClaims, key)) return false;
  if (ended.outcome === "unknown" && holdsQuota(transaction, run)) return true;
  transaction.memory.set(unknownClaims, key, undefined);
  settle(transaction.ruleIndex, run.receipts, ended, viewFor(transaction, turn));
  return true;
}

export function claimKey(clock: number, serial: number): string {
  return `${clock}.${serial}`;
}
