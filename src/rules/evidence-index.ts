import { type Memory, type Scope, type Table, table } from "./memory.ts";

/** Evidence outlasts this many newer keys. Past that it is dropped, a whole step's at a time. */
export const MAX_KEYS = 300;
const MAX_MISSES = 16;

/** `by` stands for the call's tool and arguments, where those do not tell the key. */
export type Listed = readonly [key: string, step: number, by?: string];

/** A lookup that gave no evidence for these keys. With none, it may have been about any. */
export interface Miss {
  readonly step: number;
  readonly tool: string;
  readonly by: string | undefined;
  readonly keys: readonly string[];
  /** `omitted`: it succeeded without them. `lost`: it succeeded, and its output was not kept. */
  readonly why: "failed" | "unknown" | "apparent" | "omitted" | "lost";
  /** What went wrong in an expression that read its output. */
  readonly error?: string | undefined;
}

export interface IndexCell {
  /** The keys that have evidence, oldest first. */
  readonly keys?: readonly Listed[];
  readonly misses?: readonly Miss[];
  /** A lookup from before this step may have been overruled by something that is forgotten. */
  readonly floor?: number;
  /** Format 1 listed no keys. These tell of the newest evidence that it kept. */
  readonly for?: string;
  readonly step?: number;
  readonly at?: number;
}

const EMPTY: IndexCell = {};

/** Nearly every call has one key, for which a set costs more than the search. */
function among(keys: readonly string[]): (key: string) => boolean {
  if (keys.length === 1) return (key) => key === keys[0];
  const set = new Set(keys);
  return (key) => set.has(key);
}

/** The one cell that lists a table's keys and its latest misses, since memory can't be searched. */
export class EvidenceIndex {
  private readonly table: Table<IndexCell>;

  constructor(id: string, scope: Scope) {
    this.table = table(id, "permits", scope);
  }

  read(memory: Memory): IndexCell {
    return memory.get(this.table, "") ?? EMPTY;
  }

  /** Lists keys as the newest, and returns the oldest ones, whose evidence must now be dropped. */
  add(memory: Memory, added: readonly Listed[], isExpired: (key: string) => boolean): string[] {
    const cell = this.read(memory);
    const isFresh = among(added.map((entry) => entry[0]));
    const all = cell.keys?.filter((entry) => !isFresh(entry[0])) ?? [];
    for (const entry of added) all.push(entry);
    const horizon = all.at(-MAX_KEYS)?.[1] ?? 0;
    const count = all.findIndex(([key, step]) => isFresh(key) || (step >= horizon && !isExpired(key)));
    const dropped = all.splice(0, count);
    const floor = dropped.reduce((latest, [, step]) => Math.max(latest, step), cell.floor ?? 0);
    memory.set(
      this.table,
      "",
      floor > 0 || cell.for !== undefined ? { ...cell, keys: all, floor } : { keys: all, misses: cell.misses },
    );
    return dropped.map(([key]) => key);
  }

  remove(memory: Memory, keys: readonly string[]): void {
    const cell = this.read(memory);
    const isGone = among(keys);
    const rest = cell.keys?.filter((entry) => !isGone(entry[0]));
    if (rest?.length !== cell.keys?.length) memory.set(this.table, "", { ...cell, keys: rest });
  }

  /** Drops the misses that are outdated, and adds one. */
  updateMisses(memory: Memory, isOutdated: (miss: Miss) => boolean, added?: Miss): void {
    const cell = this.read(memory);
    if (!added && !cell.misses?.some(isOutdated)) return;
    const misses = [...(cell.misses ?? []).filter((miss) => !isOutdated(miss)), ...(added ? [added] : [])];
    const floor = Math.max(cell.floor ?? 0, (misses.length > MAX_MISSES && misses.shift()?.step) || 0);
    memory.set(this.table, "", { ...cell, misses, ...(floor > 0 && { floor }) });
  }
}
