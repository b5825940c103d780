import { type CallReport, closeStep } from "../engine/close-step.ts";
import type { Opening } from "../engine/opening.ts";
import { readTurn, type TurnEnd } from "../engine/turn.ts";
import { table } from "../rules/memory.ts";
import type { Work } from "../state/transactions.ts";
import { runningSteps, setRunning } from "./running.ts";
import { endedCall, endOfRun, readResult, releaseRun, writeResult } from "./settlement.ts";
import { readRecord, type StepRecord, sceneFor, stepsOf } from "./step-record.ts";
import { keepThoughts } from "./thoughts.ts";

/** The branch's own note of its last step. With the results, it can end a step whose record another branch has ended. */
interface OpenStep {
  readonly id: string;
  readonly opening: Opening;
  readonly calls: readonly Omit<CallReport, "ended">[];
}

const openSteps = table<OpenStep>("open", "permits", "turn");
const NOT_REFUSED: readonly string[] = [];

export function noteOpenStep({ memory }: Work, { id, opening, entries }: StepRecord): void {
  const calls = entries.map(({ tool, status, decision }) => ({
    tool,
    refusedBy: status === "refused" ? decision.rules : NOT_REFUSED,
  }));
  memory.set(openSteps, "", { id, opening, calls });
}

export function openStepId({ memory }: Work): string | undefined {
  return memory.get(openSteps, "")?.id;
}

export function openStepClock({ memory }: Work): number | undefined {
  return memory.get(openSteps, "")?.opening.clock;
}

/** Ends the last step, unless that is the step named. */
export function endOpenStep(work: Work, except?: string): void {
  const id = openStepId(work);
  if (id !== undefined && id !== except) endStep(work, id);
}

/** Settles a step's calls and grants what they permit. One that never began is withdrawn; one still out is unknown. */
export function endStep(work: Work, id: string): TurnEnd | undefined {
  const { book, memory } = work;
  const record = readRecord(work, id);
  const noted = memory.get(openSteps, "");
  const open = noted?.id === id ? noted : undefined;
  const step = record ?? (open && { ...open, turn: memory.turn, overlap: false });
  if (!step) return readTurn(memory).ended;
  const reports = record ? settleRecord(work, record) : recallReports(work, open as OpenStep);
  for (const position of reports.keys())
    if (readResult(work, step, position)) writeResult(work, step, position, undefined);
  if (open) memory.set(openSteps, "", undefined);
  if (reports.length === 0) return undefined;

  const scene = sceneFor(work, step.turn, step.opening.fresh, runningSteps(memory));
  if (book.thinkTool !== undefined) keepThoughts(book, memory, step.opening, reports);
  const ended = closeStep(book, step.opening, reports, scene, work.context, work.now);
  if (ended?.status === "final") work.events?.push({ type: "end", status: "final", reasons: [], tool: ended.tool });
  else if (ended) work.events?.push({ type: "end", status: "failed", reasons: ended.reasons });
  return ended;
}

function settleRecord(work: Work, record: StepRecord): CallReport[] {
  const spent = record.spent && new Set(record.spent);
  const reports = record.entries.map(({ tool, status, decision, run, attempt }, position): CallReport => {
    const ended = run && endOfRun(work, record, position, run, status === "admitted" ? "withdrawn" : "unknown");
    if (run) releaseRun(work, record, position, run, "unknown", ended);
    const ran = ended !== undefined && ended.outcome !== "withdrawn";
    if (ran || attempt > 0) spent?.add(position);
    return { tool, refusedBy: status === "refused" ? decision.rules : NOT_REFUSED, ended: ran ? ended : undefined };
  });
  if (record.overlap) setRunning(work.memory, record.opening.clock, false);
  work.memory.set(stepsOf(work), record.id, spent?.size ? { spent: [...spent] } : undefined);
  return reports;
}

function recallReports(work: Work, { id, opening, calls }: OpenStep): CallReport[] {
  return calls.map(({ tool, refusedBy }, position) => {
    const result = readResult(work, { id, overlap: false }, position);
    if (!result) return { tool, refusedBy, ended: undefined };
    return {
      tool: result.tool,
      refusedBy: NOT_REFUSED,
      ended: endedCall(work, opening.clock, result, result.outcome, result),
    };
  });
}
