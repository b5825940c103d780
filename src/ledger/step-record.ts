import type { Decision } from "../engine/decision.ts";
import type { Receipts } from "../engine/effects.ts";
import { type Opening, viewOf } from "../engine/opening.ts";
import type { Call, MemoryView, Outcome } from "../rules/call.ts";
import { type Table, table, withoutTurn } from "../rules/memory.ts";
import type { ConversationState } from "../state/state.ts";
import type { Transaction } from "../state/transactions.ts";
import { judgedContext } from "./judged-context.ts";
import { setRunning } from "./running.ts";
import { clockOfStepId } from "./step-ids.ts";
import { deleteCalls, MAX_CALLS_IN_A_RECORD, readCalls, writeCalls } from "./stored-calls.ts";

/** A call with its arguments as JSON text, which nothing can change after it is judged. */
export interface FrozenCall {
  readonly tool: string;
  readonly args: string;
}

/** One admission of a call. */
export interface Admission extends FrozenCall {
  readonly attempt: number;
  readonly serial: number;
  readonly at: number;
  readonly receipts: Receipts;
  /** JSON of the context values that rules read once the call has ended, as they were when it was judged. */
  readonly context?: string | undefined;
  readonly outcome?: Outcome | undefined;
  /** Its prohibitions have been told the outcome. */
  readonly settled?: boolean;
  /** It came back with an error and holds no quota, so nobody need say how it ended. */
  readonly isOver?: true;
}

export interface Entry extends FrozenCall {
  /** The call as the model wrote it, if it has been changed since. */
  readonly proposed?: FrozenCall;
  readonly ref?: string;
  readonly thoughts: number;
  readonly attempt: number;
  readonly status: "refused" | "waiting" | "admitted" | "running" | "suspended" | "finished";
  readonly decision: Decision;
  /** Its latest admission. */
  readonly run?: Admission;
}

/** An entry that has yet to be judged. */
export type Draft = Omit<Entry, "status" | "decision">;

/** The claim on a step's calls, from their judgement until the step ends. */
export interface StepRecord {
  readonly id: string;
  readonly opening: Opening;
  readonly turn: number;
  readonly overlap: boolean;
  /** Set if the caller named the step, and may present it again: the positions that had run by then. */
  readonly spent: readonly number[] | undefined;
  readonly serials: number;
  readonly entries: readonly Entry[];
  readonly unsettled: boolean;
  /** What the branch had learnt inside its calls when one was interrupted, which no checkpoint holds. */
  readonly carried?: ConversationState | undefined;
}

/** What is left of a named step that has ended. */
export type Tombstone = Pick<StepRecord, "spent"> & { readonly entries?: undefined; readonly expires?: true };

/** A call that may have taken effect, kept until someone says whether it did. */
export interface UnknownClaim {
  readonly step: string;
  readonly clock: number;
  readonly turn: number;
  readonly position: number;
  readonly run: Admission;
  readonly unsettled: true;
}

/** With `revisions`, its entries are stored apart. */
type StoredStep = (StepRecord | Tombstone) & { readonly revisions?: readonly number[] };

const storedSteps = table<StoredStep>("step", "claims");
/** Without a store nothing can rewind, and the state must stay small. */
const localSteps = table<StoredStep>("step", "claims", "turn");
export const unknownClaims = table<UnknownClaim>("unknown", "claims");

function stepsOf({ runner }: Transaction): Table<StoredStep> {
  return runner.backend.hasStore ? storedSteps : localSteps;
}

/** `known` is the record as it was last seen, which spares reading the calls that have not changed. */
export function readRecord(transaction: Transaction, id: string, known?: StepRecord): StepRecord | undefined {
  const found = transaction.memory.get(stepsOf(transaction), id);
  if (!found?.entries || !found.revisions) return found?.entries && found;
  const seen = known?.opening.clock === found.opening.clock ? known.entries : undefined;
  return copyOf(found, readCalls(transaction.memory, id, found.revisions, seen), found.serials, false);
}

export function writeRecord(transaction: Transaction, record: StepRecord): StepRecord {
  const { memory, runner } = transaction;
  const { id, opening, turn, overlap, entries, serials } = record;
  const isListed = (entry: Entry): boolean => isUnsettled(record, entry) && isWorthTracking(transaction, entry.run);
  if (overlap)
    setRunning(
      memory,
      opening.clock,
      entries.some((entry) => isOut(entry) || isOutEarly(transaction, entry)),
    );
  if (entries.length <= MAX_CALLS_IN_A_RECORD || !runner.backend.hasStore) {
    const unsettled = entries.some(isListed);
    const written = unsettled === record.unsettled ? record : copyOf(record, entries, serials, unsettled);
    memory.set(stepsOf(transaction), id, written);
    return written;
  }
  const calls = writeCalls(memory, entries, memory.get(storedSteps, id)?.revisions ?? [], (entry, position) => ({
    step: id,
    clock: opening.clock,
    turn,
    overlap,
    position,
    entry,
    unsettled: isListed(entry),
  }));
  memory.set(storedSteps, id, { ...copyOf(record, [], serials, false), revisions: calls.revisions });
  return copyOf(record, calls.entries, serials, false);
}

/** Leaves only the positions that a replay must not start again. */
export function closeRecord(transaction: Transaction, { id }: StepRecord, spent: readonly number[]): void {
  const tombstone: Tombstone | undefined =
    spent.length === 0 ? undefined : clockOfStepId(id) === undefined ? { spent } : { spent, expires: true };
  const { memory } = transaction;
  deleteCalls(memory, id, memory.get(stepsOf(transaction), id)?.revisions?.length ?? 0);
  memory.set(stepsOf(transaction), id, tombstone);
}

/** The positions of a named step that may have run before. Of a step that is forgotten, that is all of them. */
export function spentPositions(transaction: Transaction, id: string, calls: number): readonly number[] {
  const { memory } = transaction;
  const isForgotten = (clockOfStepId(id) ?? Number.POSITIVE_INFINITY) < (memory.floor ?? 0);
  return isForgotten ? [...Array(calls).keys()] : (memory.get(stepsOf(transaction), id)?.spent ?? []);
}

/** Whether someone may have to say how a call ended. Nothing else ends an overlapping step whose process has died. */
export function isUnsettled(
  { overlap }: Pick<StepRecord, "overlap">,
  entry: Entry,
): entry is Entry & { readonly run: Admission } {
  const { status, run } = entry;
  return (
    run !== undefined &&
    !run.settled &&
    (status === "running" || (run.outcome === "unknown" && !run.isOver) || (overlap && isOut(entry)))
  );
}

/** Whether a call may be having an effect that its prohibitions have not yet heard of. */
function isOut({ status, run }: Entry): boolean {
  return status !== "admitted" && run !== undefined && !run.settled && run.receipts.length > 0;
}

function isOutEarly({ ruleIndex }: Transaction, { status, run }: Entry): boolean {
  if (status !== "admitted" || !run) return false;
  return run.receipts.some(([id]) => ruleIndex.prohibitions.get(id)?.isOutFromAdmission);
}

// The copies below name each field: on this path, spreading took a third of a call's time.

export function withEntry(record: StepRecord, position: number, entry: Entry, serials = record.serials): StepRecord {
  const entries = record.entries.slice();
  entries[position] = entry;
  return copyOf(record, entries, serials, record.unsettled);
}

export function withEntries(record: StepRecord, entries: readonly Entry[]): StepRecord {
  return copyOf(record, entries, record.serials, record.unsettled);
}

export function withStatus(
  draft: Draft,
  status: Entry["status"],
  decision: Decision,
  run: Admission | undefined,
): Entry {
  const { tool, args, proposed, ref, thoughts, attempt } = draft;
  return { tool, args, proposed, ref, thoughts, attempt, status, decision, run };
}

export function withOutcome(
  { tool, args, attempt, serial, at, receipts, context }: Admission,
  outcome: Outcome,
  settled: boolean,
): Admission {
  return { tool, args, attempt, serial, at, receipts, context, outcome, settled };
}

function copyOf(
  { id, opening, turn, overlap, spent, carried }: StepRecord,
  entries: readonly Entry[],
  serials: number,
  unsettled: boolean,
): StepRecord {
  return { id, opening, turn, overlap, spent, serials, entries, unsettled, carried };
}

/** Whether any rule cares how a call turned out. */
export function isWorthTracking({ ruleIndex }: Transaction, run: Admission): boolean {
  return run.receipts.length > 0 || ruleIndex.forTool(run.tool).rules.length > 0;
}

export function holdsQuota({ ruleIndex }: Transaction, run: Admission): boolean {
  return run.receipts.some(([id]) => ruleIndex.prohibitions.get(id)?.isQuota);
}

export function viewFor(
  { ruleIndex, memory, loaded }: Transaction,
  turn: number,
  fresh = false,
  running?: ReadonlySet<number>,
): MemoryView {
  return viewOf(ruleIndex, turn === memory.turn ? memory : withoutTurn(memory), fresh, running, loaded);
}

export function callOf(
  transaction: Transaction,
  step: number,
  run: Pick<Admission, "tool" | "args" | "serial" | "at" | "context">,
): Call {
  const { tool, serial, at } = run;
  return {
    tool,
    args: transaction.runner.parseArgs(run.args),
    context: judgedContext(transaction, step, serial, run.context),
    now: at === transaction.now.getTime() ? transaction.now : new Date(at),
    annotations: transaction.ruleIndex.annotationsOf(tool),
    takes: transaction.ruleIndex.toolArgs?.get(tool),
    step,
    serial,
  };
}
