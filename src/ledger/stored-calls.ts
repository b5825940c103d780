import { StateError } from "../errors.ts";
import { type Memory, table } from "../rules/memory.ts";

/** A store keeps a larger step as an entry for each call, so that one call's progress rewrites no other's. */
export const MAX_CALLS_IN_A_RECORD = 4;

/** It says whose it is, since a store lists unsettled entries on their own. */
export interface StoredCall<Entry> {
  readonly step: string;
  readonly clock: number;
  readonly turn: number;
  readonly overlap: boolean;
  readonly position: number;
  readonly entry: Entry;
  readonly unsettled: boolean;
}

const calls = table<StoredCall<object>>("call", "claims");
/** A step's record counts the writes of each call, so one that is still at its revision need not be read again. */
const revisionOf = new WeakMap<object, number>();

export function readCalls<Entry extends object>(
  memory: Memory,
  step: string,
  revisions: readonly number[],
  known: readonly Entry[] | undefined,
): Entry[] {
  const entries = revisions.map((revision, position) => {
    const own = known?.[position];
    if (own && revisionOf.get(own) === revision) return own;
    const entry = memory.get(calls, step, String(position))?.entry as Entry | undefined;
    if (entry) revisionOf.set(entry, revision);
    return entry;
  });
  // Only now, so that a store that fetches learns of every key in one run.
  if (entries.includes(undefined)) throw new StateError(`The store has lost a call of the step ${step}.`);
  return entries as Entry[];
}

/** Writes the calls that have changed. Gives the entries to go on with, and their revisions. */
export function writeCalls<Entry extends object>(
  memory: Memory,
  entries: readonly Entry[],
  before: readonly number[],
  toStored: (entry: Entry, position: number) => StoredCall<Entry>,
): { entries: Entry[]; revisions: number[] } {
  const revisions = [...before];
  const written = entries.map((entry, position) => {
    const last = before[position] ?? 0;
    if (revisionOf.get(entry) === last) return entry;
    // A copy, since this transaction may not commit.
    const stored = toStored({ ...entry }, position);
    revisions[position] = last + 1;
    revisionOf.set(stored.entry, last + 1);
    memory.set(calls, stored.step, stored, String(position));
    return stored.entry;
  });
  return { entries: written, revisions };
}

export function deleteCalls(memory: Memory, step: string, count: number): void {
  for (let position = 0; position < count; position++) memory.set(calls, step, undefined, String(position));
}
