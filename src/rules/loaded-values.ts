import type { Context } from "../expressions/expression.ts";

export interface LoaderOptions {
  readonly context: Context;
  /** Aborted when the time limit has passed. */
  readonly signal: AbortSignal;
}

/** Gets the key: one value, a list of them for a key of several parts, or `undefined` for a single value. */
export type FactLoader = {
  // As a method, so that a loader may name the type of its key.
  load(key: unknown, options: LoaderOptions): unknown;
}["load"];

export type FactLoaders = Readonly<Record<string, FactLoader>>;

/** What a loader gave for one key. With no `value`, `error` says why. */
export interface LoadedValue {
  readonly fact: string;
  /** As the loader got it: one value, a list of them, or none. */
  readonly key?: unknown;
  readonly value?: unknown;
  readonly error?: string;
}

/** The loaded facts of one step. Rules can't wait, so they note here what they lack, and are run again. */
export class LoadedValues {
  /** Values kept from earlier steps do not count: a person has just been asked. */
  readonly mustBeNew: boolean;
  /** By fact, the keys that the call being judged may spend. Its admission takes them. */
  readonly spent: Map<string, Set<string>> = new Map();
  /** The ids of the entries that it was denied, since another call may be spending them. */
  readonly inUse: Set<string> = new Set();
  private readonly steps = new Map<string, number>();
  private readonly values = new Map<string, LoadedValue>();
  private readonly wanted = new Map<string, LoadedValue>();
  private readonly used = new Map<string, LoadedValue>();

  constructor(values: readonly LoadedValue[] = [], mustBeNew = false) {
    this.mustBeNew = mustBeNew;
    for (const value of values) this.add(value);
  }

  get size(): number {
    return this.values.size;
  }

  add(value: LoadedValue): void {
    this.values.set(idOf(value), value);
  }

  /** Call it before each call is judged. */
  startCall(): void {
    this.spent.clear();
    this.inUse.clear();
  }

  /** The step in which an entry was first asked for. Others may have begun while its loader ran. */
  firstStep(id: string, step: number): number {
    const first = Math.min(step, this.steps.get(id) ?? step);
    this.steps.set(id, first);
    return first;
  }

  /** The entry for a request. `kept` gives one from an earlier step. */
  find(request: LoadedValue, kept?: () => LoadedValue | undefined): LoadedValue | undefined {
    const id = idOf(request);
    const found = this.values.get(id) ?? (this.mustBeNew ? undefined : kept?.());
    if (found) this.used.set(id, found);
    else this.wanted.set(id, request);
    return found;
  }

  /** What was asked for in vain since the last time. */
  takeWanted(): LoadedValue[] {
    return drain(this.wanted);
  }

  /** What was read since the last time, for the log. */
  takeUsed(): LoadedValue[] {
    return drain(this.used);
  }
}

export function idOf({ fact, key }: LoadedValue): string {
  return JSON.stringify([fact, ...[key ?? []].flat().map(String)]);
}

function drain(values: Map<string, LoadedValue>): LoadedValue[] {
  const all = [...values.values()];
  values.clear();
  return all;
}
