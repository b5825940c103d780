import type { Decision } from "../engine/decision.ts";
import { faultsOf } from "../engine/effects.ts";
import { classify, type Ending } from "../engine/ending.ts";
import type { TurnEnd } from "../engine/turn.ts";
import type { EndedCall } from "../rules/call.ts";
import type { Transaction } from "../state/transactions.ts";
import { isGuarded, isSameCall, refuseReplay, reportDecision, reviseEntry } from "./admission.ts";
import { endStep } from "./end-step.ts";
import { releaseRun, settleLate, writeResult } from "./settlement.ts";
import {
  type Admission,
  callOf,
  type Entry,
  type FrozenCall,
  holdsQuota,
  readRecord,
  type StepRecord,
  withEntry,
  withOutcome,
  withStatus,
  writeRecord,
} from "./step-record.ts";

/** Refusals that other arguments do not mend. */
const FINAL: ReadonlySet<string> = new Set(["call.declined", "call.tooMany"]);

export interface Start {
  readonly record: StepRecord;
  readonly decision: Decision;
  /** Set if the side effect may now happen. */
  readonly run?: Admission | undefined;
}

/**
 * Marks a call as started. A changed call, or one that has run, is judged again first. `isRetry` says that this caller
 * ran it before: anyone else who finds a guarded call running or successful is replaying it.
 */
export function beginCall(
  transaction: Transaction,
  known: StepRecord,
  position: number,
  actual: FrozenCall | undefined,
  isRetry: boolean,
): Start {
  let record = readRecord(transaction, known.id, known);
  let entry = record?.entries[position];
  const call = actual ?? entry ?? (known.entries[position] as Entry);
  const mayHaveWorked =
    entry?.status === "running" || (entry?.status === "finished" && entry.run?.outcome === "succeeded");
  if (!record || !entry || (mayHaveWorked && !isRetry && isGuarded(transaction, call.tool))) {
    const last = entry ?? (known.entries[position] as Entry);
    if (last.status === "refused") return { record: known, decision: last.decision };
    const isUnstarted = last.attempt === 0 && (last.status === "admitted" || last.status === "waiting");
    const decision = refuseReplay(transaction, call.tool, !isUnstarted);
    reportDecision(transaction, known, position, { ...call, attempt: (entry?.attempt ?? 0) + 1 }, decision);
    return { record: record ?? known, decision };
  }
  if (entry.decision.rules.some((id) => FINAL.has(id))) return { record, decision: entry.decision };
  const found = record;
  if (entry.status === "running" || entry.status === "finished" || !isSameCall(entry, call)) {
    record = reviseEntry(transaction, record, position, call);
    entry = record.entries[position] as Entry;
  }
  const starts = entry.status === "admitted" || entry.status === "suspended";
  if (starts) record = withEntry(record, position, withStatus(entry, "running", entry.decision, entry.run));
  return {
    record: record === found ? record : writeRecord(transaction, record),
    decision: entry.decision,
    run: starts ? entry.run : undefined,
  };
}

/** Only whoever began a call knows that it has had no effect. */
export function isRunningElsewhere(
  { entries }: StepRecord,
  position: number,
  own: Admission | null | undefined,
): boolean {
  const entry = entries[position];
  return entry?.status === "running" && entry.run?.serial !== own?.serial;
}

export function suspendCall(
  transaction: Transaction,
  id: string,
  position: number,
  own: Admission | null | undefined,
): StepRecord | undefined {
  const record = readRecord(transaction, id);
  const entry = record?.entries[position];
  return record && entry?.status === "running" && !isRunningElsewhere(record, position, own)
    ? writeRecord(transaction, withEntry(record, position, { ...entry, status: "suspended" }))
    : record;
}

export interface Finish {
  readonly record: StepRecord;
  readonly ended: EndedCall;
  /** Set if the step ended with it. */
  readonly stepEnd?: { readonly turn: TurnEnd | undefined };
}

/**
 * `offline`: the store is down. `joined`: more calls may join the step.
 * `last`: no other call of the step is out, and nobody will begin one.
 */
export type FinishMode = "offline" | "online" | "joined" | "last";

/** Records how a run ended. Its step goes on judging as if it had not, until all its calls have. */
export function finishCall(
  transaction: Transaction,
  known: StepRecord,
  position: number,
  run: Admission,
  ending: Ending,
  mode: FinishMode,
): Finish {
  const isOnline = mode !== "offline";
  const { ruleIndex, now } = transaction;
  const ended = classify(ruleIndex, callOf(transaction, known.opening.clock, run), ending, now.getTime());
  const { outcome, error } = ended;
  const { text = "", structured } = ended.prior ?? {};
  const { tool, args, attempt, serial, at, context } = run;
  const errors = transaction.events ? faultsOf(ruleIndex, ended) : [];
  transaction.events?.push({
    type: "result",
    step: known.id,
    position,
    attempt,
    tool,
    outcome,
    text,
    ...(structured !== undefined && { structured }),
    ...("thrown" in ending ? { threw: true } : error === "flagged" && outcome !== "failed" && { isError: true }),
    ...(error === "apparent" && { looksLikeError: true }),
    ...(errors.length > 0 && { errors }),
  });

  let record = isOnline ? readRecord(transaction, known.id, known) : undefined;
  const entry = record?.entries[position];
  if (isOnline && (!record || entry?.run?.serial !== serial || entry.run.settled)) {
    settleLate(transaction, known.turn, run, ended);
    return { record: record ?? known, ended };
  }
  // Its end was reported twice. A second report must not turn a payment into a failure.
  if (record && entry?.run?.outcome && entry.run.outcome !== "unknown") return { record, ended };
  if (mode === "last" && entry?.status === "running")
    return { record: known, ended, stepEnd: { turn: endStep(transaction, known.id, { position, ended }) } };
  const toolRules = ruleIndex.forTool(tool);
  const isRead =
    toolRules.permissions.length > 0 ||
    toolRules.prohibitions.length > 0 ||
    toolRules.isTerminal ||
    ruleIndex.stepWatchers.length > 0;
  writeResult(transaction, known, position, {
    step: known.id,
    tool,
    args,
    attempt,
    serial,
    at,
    context,
    outcome,
    error,
    text: isRead ? text : "",
    structured: isRead ? structured : undefined,
    finishedAt: now.getTime(),
  });
  if (!record || !entry) return { record: known, ended };
  const finished = withOutcome(run, outcome, false);
  const isOver = outcome === "unknown" && !holdsQuota(transaction, run);
  record = withEntry(
    record,
    position,
    withStatus(entry, "finished", entry.decision, isOver ? { ...finished, isOver } : finished),
  );
  return { record: writeRecord(transaction, mode === "joined" ? record : refundFailures(transaction, record)), ended };
}

/** A shared limit must get its share back even if this conversation never takes another step. */
function refundFailures(transaction: Transaction, record: StepRecord): StepRecord {
  const { entries } = record;
  if (
    !entries.some(({ run }) => run?.outcome === "failed") ||
    entries.some(({ status }) => status !== "finished" && status !== "refused")
  )
    return record;
  const refund = (entry: Entry, position: number): Entry =>
    entry.run?.outcome === "failed"
      ? { ...entry, run: releaseRun(transaction, record, position, entry.run, "failed") }
      : entry;
  return { ...record, entries: entries.map(refund) };
}
