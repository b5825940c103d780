import type { Entries } from "./entries.ts";
import { checkVersion, STATE_VERSION } from "./state.ts";

/** A prohibition's turn, or null if it outlives turns, and its name. */
export type JournalItem = readonly [turn: number | null, name: string];

/** The entry of a stored conversation that every transaction reads. */
export interface Head {
  readonly version: number;
  readonly clock: number;
  /** The turn of the conversation that lives in the store. A branch has its own. */
  readonly turn: number;
  /** The prohibitions written since the clock last ticked. */
  readonly journal: readonly JournalItem[];
  /** What was put up for deletion before this clock is gone. */
  readonly floor: number;
  /** The pages that list what is up for deletion, oldest first. */
  readonly pages: readonly number[];
  /** The turns that have not given way to a next one, the last used last. */
  readonly openTurns: readonly number[];
  /** The latest turn whose cells were deleted, or 0. */
  readonly turnFloor: number;
}

const KEY = "head";
const NEW_HEAD: Head = {
  version: STATE_VERSION,
  clock: 0,
  turn: 0,
  journal: [],
  floor: 0,
  pages: [],
  openTurns: [],
  turnFloor: 0,
};

export function readHead(entries: Entries): Head {
  const head = entries.get<Head>(KEY) ?? NEW_HEAD;
  if (head.version === STATE_VERSION) return head;
  checkVersion(head.version);
  // Format 1 deleted nothing.
  return { ...NEW_HEAD, ...head, version: STATE_VERSION };
}

export function writeHead(entries: Entries, head: Head): void {
  entries.set(KEY, head);
}
