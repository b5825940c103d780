import type { Call, MemoryView } from "./call.ts";
import { MAX_KEYS } from "./evidence-index.ts";
import { type Scope, type Table, table } from "./memory.ts";

/** A call's step and serial, and the clock at which it counts. */
type OpenMark = readonly [step: number, serial: number, clock: number];

interface Cell {
  /** The latest clock at which a call counts for good. */
  readonly top: number;
  /** That call's step and serial, unless another counts from its step on too. */
  readonly by: readonly [step: number, serial: number] | null;
  /** Calls that may yet turn out to have failed. */
  readonly open: readonly OpenMark[];
}

/** The keys that a call marks. `null` stands for every key. */
export type Marked = readonly string[] | null;

const NONE: readonly OpenMark[] = [];
const EMPTY: Cell = { top: -1, by: null, open: NONE };
const EVERY_KEY = "all";
/** Beyond this many, the oldest unknown outcome counts for good. That keeps a cell small. */
const MAX_UNKNOWN = 16;

/** Remembers for each key how recently a call was admitted that has not failed, in constant space. */
export class Marks {
  private readonly table: Table<Cell>;
  /** The marked keys, oldest first. */
  private readonly keys: Table<readonly string[]> | undefined;

  /** With `isBounded`, an old key's mark is widened to every key and then dropped, so forgetting only ever refuses. */
  constructor(id: string, scope: Scope, isBounded = false) {
    this.table = table(id, "prohibits", scope);
    this.keys = isBounded ? table(`${id}.keys`, "prohibits", scope) : undefined;
  }

  /** Whether such a call stands at `clock` or later. The call at that clock with the serial `except` does not count. */
  since(key: string, clock: number, view: MemoryView, except = -2): boolean {
    return stands(view.memory.get(this.table, key), clock, view, except);
  }

  everyKeySince(clock: number, view: MemoryView): boolean {
    return stands(view.memory.get(this.table, "", EVERY_KEY), clock, view, -2);
  }

  /** Whether a call has marked the key for good, at `clock` or later. */
  isConfirmedSince(key: string, clock: number, { memory }: MemoryView): boolean {
    return [memory.get(this.table, key), memory.get(this.table, "", EVERY_KEY)].some(
      (cell) => cell && cell.top >= clock,
    );
  }

  add(keys: Marked, call: Call, view: MemoryView): void {
    this.update(keys, view, ({ top, by, open }) => {
      const [oldest] = open;
      const added = [...open, [call.step, call.serial, call.step] as const];
      if (!oldest || open.length < MAX_UNKNOWN || oldest[0] === call.step || view.running?.has(oldest[0])) {
        return { top, by, open: added };
      }
      return { top: Math.max(top, oldest[2]), by: by && oldest[2] < by[0] ? by : null, open: added.slice(1) };
    });
    this.list(keys, view, true);
  }

  /** The call happened. It counts from now, as it may have overlapped later steps. */
  confirm(keys: Marked, call: Call, view: MemoryView): void {
    const { clock } = view.memory;
    this.update(keys, view, ({ top, open }) => ({
      top: clock,
      by: top < call.step ? [call.step, call.serial] : null,
      open: without(open, call),
    }));
    this.list(keys, view, false);
  }

  /** The call may have happened, at any time until now. */
  linger(keys: Marked, call: Call, view: MemoryView): void {
    if (call.step === view.memory.clock) return;
    const mark = [call.step, call.serial, view.memory.clock] as const;
    this.update(keys, view, ({ top, by, open }) => ({ top, by, open: [...without(open, call), mark] }));
    this.list(keys, view, false);
  }

  remove(keys: Marked, call: Call, view: MemoryView): void {
    this.update(keys, view, ({ top, by, open }) => ({ top, by, open: without(open, call) }));
  }

  /** The usual reading of an outcome: only a failure takes a mark back. */
  settle(keys: Marked, call: Call, outcome: string, view: MemoryView): void {
    if (outcome === "succeeded") this.confirm(keys, call, view);
    else if (outcome === "unknown") this.linger(keys, call, view);
    else this.remove(keys, call, view);
  }

  /** Only at an admission is it known which calls are still running. */
  private list(added: Marked, { memory, running }: MemoryView, isAdmission: boolean): void {
    if (!this.keys || !added?.length) return;
    const listed = memory.get(this.keys, "") ?? [];
    if (added.length === 1 && listed.at(-1) === added[0]) return;
    const fresh = new Set(added);
    const keys = listed.filter((key) => !fresh.has(key));
    for (const key of fresh) keys.push(key);
    // A call that failed has left no cell to tell its time by.
    const cells = (from: number): Cell | undefined => memory.get(this.table, keys[from] as string);
    let edge = keys.length - MAX_KEYS;
    while (edge > 0 && edge < keys.length - 1 && !cells(edge)) edge++;
    const horizon = edge > 0 ? latest(cells(edge) ?? EMPTY) : -1;
    const stays: string[] = [];
    let [count, top] = [0, -1];
    for (; count < keys.length - MAX_KEYS; count++) {
      const [key, cell] = [keys[count] as string, cells(count) ?? EMPTY];
      if (latest(cell) >= horizon) break;
      if (cell.open.some(([step]) => !isAdmission || running?.has(step))) stays.push(key);
      else {
        top = Math.max(top, latest(cell));
        memory.set(this.table, key, undefined);
      }
    }
    if (top >= 0) this.update(null, { memory }, (all) => ({ ...all, top: Math.max(top, all.top), by: null }));
    memory.set(this.keys, "", count > 0 ? [...stays, ...keys.slice(count)] : keys);
  }

  private update(keys: Marked, { memory }: Pick<MemoryView, "memory">, change: (cell: Cell) => Cell): void {
    const part = keys ? undefined : EVERY_KEY;
    for (const key of keys ?? [""]) {
      const cell = change(memory.get(this.table, key, part) ?? EMPTY);
      memory.set(this.table, key, cell.top < 0 && cell.open.length === 0 ? undefined : cell, part);
    }
  }
}

function stands(cell: Cell | undefined, clock: number, { running }: MemoryView, except: number): boolean {
  if (!cell) return false;
  if (cell.top >= clock && !(cell.by?.[0] === clock && cell.by[1] === except)) return true;
  for (const [step, serial, at] of cell.open) {
    if ((at >= clock || running?.has(step)) && !(step === clock && serial === except)) return true;
  }
  return false;
}

function latest({ top, open }: Cell): number {
  return open.reduce((clock, mark) => Math.max(clock, mark[2]), top);
}

function without(open: readonly OpenMark[], call: Call): readonly OpenMark[] {
  const rest = open.filter((mark) => mark[0] !== call.step || mark[1] !== call.serial);
  return rest.length === 0 ? NONE : rest;
}
