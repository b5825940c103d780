import type { Decision } from "../engine/decision.ts";
import type { Ending } from "../engine/ending.ts";
import type { TurnEnd } from "../engine/turn.ts";
import type { Args } from "../expressions/expression.ts";
import { type Memory, type Table, table } from "../rules/memory.ts";
import type { BoundedMemory } from "../state/layered-memory.ts";
import type { Transaction } from "../state/transactions.ts";
import { claimStep, declineEntry, judgeEntry, type ProposedCall } from "./admission.ts";
import { endStep } from "./end-step.ts";
import { beginCall, finishCall } from "./execution.ts";
import { releaseRun } from "./settlement.ts";
import { type Entry, readRecord, type StepRecord, writeRecord } from "./step-record.ts";

/** A step whose host shows its calls one at a time, each just before it runs. */
interface JoinedStep {
  /** A subagent's id, or null for the agent itself. */
  readonly agent: string | null;
  readonly id: string;
  /** The positions of the calls that a person was asked about. */
  readonly asked: readonly number[];
  /** What other agents' steps have granted since this one began: each cell, with the value that it had before. */
  readonly earlier: Readonly<Record<string, { readonly value?: unknown }>>;
}

export interface Joining {
  readonly agent: string | null;
  readonly call: ProposedCall;
  /** The id of the step, if this call is its first. */
  readonly newId: string;
  /** Refuses the call with this message, if no rule does. */
  readonly refusal?: string | undefined;
}

const joinedSteps = table<readonly JoinedStep[]>("joined", "claims");

/**
 * Judges a call as the next of its agent's open step, and begins it. Such a host is not told a person's answer before
 * the call runs, so one that asks is claimed at once, and given back if it turns out not to have run.
 */
export function joinStep(transaction: Transaction, { agent, call, newId, refusal }: Joining): Decision {
  const open = joinedRecord(transaction, agent);
  const known = open && stepOf(transaction, agent);
  const step = known ?? { agent, id: newId, asked: [], earlier: {} };
  const calls = [...(open?.entries ?? []), call];
  const position = calls.length - 1;
  const claim = (within: Transaction): StepRecord =>
    claimStep(within, step.id, calls, { id: open?.id, overlap: agent !== null, nested: agent !== null });
  const decisionIn = (record: StepRecord): Decision => (record.entries[position] as Entry).decision;

  const isEarly =
    Object.keys(step.earlier).length > 0 && decisionIn(claim(asOf(step, transaction))).verdict === "refuse";
  let record = claim(transaction);
  const message = refusal ?? (isEarly ? tooEarly(call.tool) : undefined);
  if (message !== undefined) record = writeRecord(transaction, declineEntry(transaction, record, position, message));
  const decision = decisionIn(record);
  const asks = decision.verdict === "ask";
  if (asks) {
    const approved = judgeEntry(transaction, record, position, record.entries[position] as Entry, { approved: true });
    record = writeRecord(transaction, approved);
    Object.assign(transaction.events?.at(-1) ?? {}, { assumed: true });
  }
  if (!known || asks) save(transaction, agent, asks ? { ...step, asked: [...step.asked, position] } : step);
  const begun = beginCall(transaction, record, position, undefined, false).decision;
  return begun.verdict === "allow" ? decision : begun;
}

/** Records how the running call with this `ref` came back. `read` is given the arguments that were judged. */
export function finishJoinedCall(
  transaction: Transaction,
  agent: string | null,
  ref: string,
  read: (judged: Args) => Ending,
): void {
  const record = joinedRecord(transaction, agent);
  const position = record?.entries.findIndex((entry) => entry.ref === ref && entry.status === "running") ?? -1;
  const run = record?.entries[position]?.run;
  // More calls may join, and for them this one must still count as unfinished.
  if (record && run) finishCall(transaction, record, position, run, read(JSON.parse(run.args)), "joined");
}

function joinedRecord(transaction: Transaction, agent: string | null): StepRecord | undefined {
  const step = stepOf(transaction, agent);
  return step && readRecord(transaction, step.id);
}

/** The subagents that have a step open. */
export function joinedSubagents({ memory }: Transaction): string[] {
  return (memory.get(joinedSteps, "") ?? []).flatMap(({ agent }) => agent ?? []);
}

/** Ends an agent's open step. `notRun` has the `ref` of each call that is known never to have started. */
export function endJoinedStep(
  transaction: Transaction,
  agent: string | null,
  notRun: ReadonlySet<string>,
): TurnEnd | undefined {
  const step = stepOf(transaction, agent);
  if (!step) return undefined;
  withdraw(transaction, step, notRun);
  const before: Record<string, { value?: unknown }> = {};
  const { memory } = transaction;
  const set: Memory["set"] = (table, key, value, part) => {
    if (table.kind === "permits" && value !== undefined)
      before[cellOf(table, key, part)] ??= { value: memory.get(table, key, part) };
    memory.set(table, key, value, part);
  };
  const others = (memory.get(joinedSteps, "") ?? []).filter((other) => other.agent !== agent);
  const ended = endStep(others.length > 0 ? { ...transaction, memory: over(memory, { set }) } : transaction, step.id);
  const left = others.map((other) => ({ ...other, earlier: { ...before, ...other.earlier } }));
  memory.set(joinedSteps, "", left.length > 0 ? left : undefined);
  return ended;
}

function withdraw(transaction: Transaction, { id, asked }: JoinedStep, notRun: ReadonlySet<string>): void {
  let record = readRecord(transaction, id);
  for (const [position, entry] of record?.entries.entries() ?? []) {
    if (!record || !entry.run || entry.status !== "running" || !notRun.has(entry.ref ?? "")) continue;
    if (asked.includes(position)) {
      releaseRun(transaction, record, position, entry.run, "withdrawn");
      record = judgeEntry(transaction, record, position, { ...entry, run: undefined }, { approved: false });
    } else record = declineEntry(transaction, record, position, undefined);
    record = writeRecord(transaction, record);
  }
}

/** A trial run that sees no permission younger than the step, and changes nothing. */
function asOf({ earlier }: JoinedStep, transaction: Transaction): Transaction {
  const cells = { ...earlier };
  const memory = over(transaction.memory, {
    get: <Value>(table: Table<Value>, key: string, part?: string) => {
      const cell = cells[cellOf(table, key, part)];
      return cell ? (cell.value as Value | undefined) : transaction.memory.get(table, key, part);
    },
    set: (table, key, value, part) => {
      cells[cellOf(table, key, part)] = { value };
    },
  });
  return { ...transaction, memory, events: undefined };
}

function over(memory: BoundedMemory, changed: Partial<Pick<Memory, "get" | "set">>): BoundedMemory {
  return {
    clock: memory.clock,
    turn: memory.turn,
    floor: memory.floor,
    isTurnForgotten: memory.isTurnForgotten,
    tick: () => memory.tick(),
    startTurn: () => memory.startTurn(),
    get: (table, key, part) => memory.get(table, key, part),
    set: (table, key, value, part) => memory.set(table, key, value, part),
    ...changed,
  };
}

function tooEarly(tool: string): string {
  return `${tool} was not run. It depends on another agent's result, which came in after you wrote this call. If it is still right, call ${tool} again.`;
}

function cellOf({ id }: Table<unknown>, key: string, part: string | undefined): string {
  return JSON.stringify([id, key, part]);
}

function stepOf({ memory }: Transaction, agent: string | null): JoinedStep | undefined {
  return memory.get(joinedSteps, "")?.find((step) => step.agent === agent);
}

function save({ memory }: Transaction, agent: string | null, step: JoinedStep): void {
  const others = (memory.get(joinedSteps, "") ?? []).filter((other) => other.agent !== agent);
  memory.set(joinedSteps, "", [...others, step]);
}
