import { closeStep } from "../engine/close-step.ts";
import type { Opening } from "../engine/opening.ts";
import { readTurn, type TurnEnd } from "../engine/turn.ts";
import type { CallReport } from "../engine/turn-calls.ts";
import type { EndedCall } from "../rules/call.ts";
import { type Table, table } from "../rules/memory.ts";
import type { Transaction } from "../state/transactions.ts";
import { runningSteps, setRunning } from "./running.ts";
import { endedCall, endOfRun, readResult, releaseRun, writeResult } from "./settlement.ts";
import { closeRecord, readRecord, type StepRecord, viewFor } from "./step-record.ts";
import { keepThoughts } from "./thoughts.ts";

/** The branch's own note of its last step. With the results, it can end a step whose record another branch has ended. */
interface OpenStep {
  readonly id: string;
  readonly opening: Opening;
  readonly calls: readonly Omit<CallReport, "ended">[];
}

const openSteps: Table<OpenStep> = { ...table("open", "permits", "turn"), isTransient: true };
const NOT_REFUSED: readonly string[] = [];

export function noteOpenStep({ memory }: Transaction, { id, opening, entries }: StepRecord): void {
  const calls = entries.map(({ tool, ref, status, decision }) => ({
    tool,
    ref,
    refusedBy: status === "refused" ? decision.rules : NOT_REFUSED,
  }));
  memory.set(openSteps, "", { id, opening, calls });
}

export function openStepId({ memory }: Transaction): string | undefined {
  return memory.get(openSteps, "")?.id;
}

export function openStepClock({ memory }: Transaction): number | undefined {
  return memory.get(openSteps, "")?.opening.clock;
}

/** Ends the last step, unless that is the step named. */
export function endOpenStep(transaction: Transaction, except?: string): void {
  const id = openStepId(transaction);
  if (id !== undefined && id !== except) endStep(transaction, id);
}

/** A call that has come back in the transaction that ends its step, so its result need not be stored. */
export interface LastCall {
  readonly position: number;
  readonly ended: EndedCall;
}

/** Settles a step's calls and grants what they permit. One that never began is withdrawn; one still out is unknown. */
export function endStep(transaction: Transaction, id: string, last?: LastCall): TurnEnd | undefined {
  const { ruleIndex, memory } = transaction;
  const record = readRecord(transaction, id);
  const noted = memory.get(openSteps, "");
  const open = noted?.id === id ? noted : undefined;
  const step = record ?? (open && { ...open, turn: memory.turn, overlap: false });
  if (!step) return readTurn(memory).ended;
  const reports = record ? settleRecord(transaction, record, last) : recallReports(transaction, open as OpenStep);
  for (let position = 0; position < reports.length; position++)
    if (position !== last?.position && readResult(transaction, step, position))
      writeResult(transaction, step, position, undefined);
  if (open) memory.set(openSteps, "", undefined);
  if (reports.length === 0) return undefined;

  const view = viewFor(transaction, step.turn, step.opening.fresh, runningSteps(memory));
  if (ruleIndex.thinkTool !== undefined) keepThoughts(ruleIndex, memory, step.opening, reports);
  const ended = closeStep(ruleIndex, step.opening, reports, view, transaction.context, transaction.now);
  if (ended?.status === "final")
    transaction.events?.push({ type: "end", status: "final", reasons: [], tool: ended.tool });
  else if (ended) transaction.events?.push({ type: "end", status: "failed", reasons: ended.reasons });
  return ended;
}

function settleRecord(transaction: Transaction, record: StepRecord, last: LastCall | undefined): CallReport[] {
  const spent = record.spent && new Set(record.spent);
  const reports = record.entries.map(({ tool, args, ref, status, decision, run, attempt }, position): CallReport => {
    const ended =
      position === last?.position
        ? last.ended
        : run && endOfRun(transaction, record, position, run, status === "admitted" ? "withdrawn" : "unknown");
    if (run) releaseRun(transaction, record, position, run, "unknown", ended);
    const ran = ended !== undefined && ended.outcome !== "withdrawn";
    if (ran || attempt > 0) spent?.add(position);
    return {
      tool,
      args,
      ref,
      refusedBy: status === "refused" ? decision.rules : NOT_REFUSED,
      ended: ran ? ended : undefined,
    };
  });
  if (record.overlap) setRunning(transaction.memory, record.opening.clock, false);
  closeRecord(transaction, record, spent ? [...spent] : []);
  return reports;
}

function recallReports(transaction: Transaction, { id, opening, calls }: OpenStep): CallReport[] {
  return calls.map(({ tool, ref, refusedBy }, position) => {
    const result = readResult(transaction, { id, overlap: false }, position);
    if (!result) return { tool, ref, refusedBy, ended: undefined };
    return {
      tool: result.tool,
      ref,
      refusedBy: NOT_REFUSED,
      ended: endedCall(transaction, opening.clock, result, result.outcome, result),
    };
  });
}
