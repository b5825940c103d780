import { StoreError, UsageError } from "../errors.ts";
import type { Json } from "../json.ts";
import { isDate } from "../realm.ts";
import { CONVERSATION_SPACE, entryId, type Store, type StoreEntry, type StoreRead, type StoreWrite } from "./store.ts";

export interface MemoryStoreOptions {
  /** How many entries it holds before it refuses to add more. Default: 1,000,000. */
  readonly maxEntries?: number;
}

interface Space {
  /** A deleted entry stays a while as `undefined`: V8 is slow to find a key that was often deleted from a large map. */
  values: Map<string, Json | undefined>;
  /** How many are not deleted. */
  size: number;
  readonly unsettled: Set<string>;
  writtenAt: number;
  /** The number of the last transaction that read or wrote it. */
  usedIn: number;
}

/** A store in this process. It never forgets a prohibition to make room: when full, it refuses. */
export function memoryStore({ maxEntries = 1_000_000 }: MemoryStoreOptions = {}): Store {
  return new MemoryStore(maxEntries);
}

export interface FallbackStoreOptions extends MemoryStoreOptions {
  /** Whether a conversation can still be rewound. It is then never forgotten: the store grows instead. */
  isInUse?(conversation: string): boolean;
  onForget?(): void;
}

/** Serves a host that was given no store. When full, it forgets the idlest conversations that are not in use. */
export function besideCheckpointStore(options: FallbackStoreOptions = {}): Store {
  return new EvictingStore(options);
}

class MemoryStore implements Store {
  protected readonly spaces = new Map<string, Space>();
  protected maxEntries: number;
  protected size = 0;
  protected transactions = 0;

  constructor(maxEntries: number) {
    if (!(maxEntries >= 1)) throw new UsageError(`maxEntries must be at least 1, not ${maxEntries}.`);
    this.maxEntries = maxEntries;
  }

  async transact(work: (read: StoreRead) => readonly StoreWrite[]): Promise<void> {
    this.transactions++;
    const writes = work(this.read);
    if (writes.length === 0) return;
    if (this.size + writes.length > this.maxEntries) {
      const growth = this.growth(writes);
      if (this.size + growth > this.maxEntries) this.makeRoom(growth);
    }
    const now = Date.now();
    for (const write of writes) this.apply(write, now);
  }

  async unsettled(): Promise<StoreEntry[]> {
    return [...this.spaces].flatMap(([space, { values, unsettled }]) =>
      [...unsettled].map((key) => ({ space, key, value: values.get(key) ?? null })),
    );
  }

  async expire(before: Date): Promise<number> {
    const cutoff = expiryTime(before);
    const old = this.conversations().filter(([, space]) => space.writtenAt < cutoff && space.unsettled.size === 0);
    for (const [name, space] of old) this.drop(name, space);
    return old.length;
  }

  protected makeRoom(_growth: number): void {
    throw new StoreError(
      `The in-memory store is full (${this.maxEntries} entries). Delete old conversations with store.expire(date), ` +
        "pass memoryStore({ maxEntries }) with a higher limit, or use toolrail/sqlite or toolrail/postgres.",
    );
  }

  protected conversations(): [string, Space][] {
    return [...this.spaces].filter(([name]) => name.startsWith(CONVERSATION_SPACE));
  }

  protected drop(name: string, space: Space): void {
    this.spaces.delete(name);
    this.size -= space.size;
  }

  private readonly read: StoreRead = (name, key) => {
    const space = this.spaces.get(name);
    if (!space) return undefined;
    space.usedIn = this.transactions;
    return space.values.get(key);
  };

  private growth(writes: readonly StoreWrite[]): number {
    let growth = 0;
    for (const { space, key, value } of lastWrites(writes)) {
      growth += Number(value !== undefined) - Number(this.read(space, key) !== undefined);
    }
    return growth;
  }

  private apply({ space: name, key, value, unsettled }: StoreWrite, now: number): void {
    let space = this.spaces.get(name);
    if (!space) {
      space = { values: new Map(), size: 0, unsettled: new Set(), writtenAt: now, usedIn: 0 };
      this.spaces.set(name, space);
    }
    space.writtenAt = now;
    space.usedIn = this.transactions;
    const growth = Number(value !== undefined) - Number(space.values.get(key) !== undefined);
    space.values.set(key, value);
    space.size += growth;
    this.size += growth;
    if (space.values.size > space.size * 2 + 8)
      space.values = new Map([...space.values].filter((entry) => entry[1] !== undefined));
    if (unsettled && value !== undefined) space.unsettled.add(key);
    else space.unsettled.delete(key);
    if (space.size === 0) this.spaces.delete(name);
  }
}

class EvictingStore extends MemoryStore {
  private readonly options: FallbackStoreOptions;

  constructor(options: FallbackStoreOptions) {
    super(options.maxEntries ?? 200_000);
    this.options = options;
  }

  protected override makeRoom(growth: number): void {
    const { isInUse, onForget } = this.options;
    const idle = this.conversations()
      .filter(([name, space]) => space.usedIn < this.transactions && !isInUse?.(name.slice(CONVERSATION_SPACE.length)))
      .sort(([, a], [, b]) => a.usedIn - b.usedIn);
    // Freeing a tenth at once spreads the cost of the sort over many calls.
    const hasRoom = (): boolean => this.size + growth <= this.maxEntries * 0.9;
    for (const [name, space] of idle) {
      if (hasRoom()) break;
      this.drop(name, space);
    }
    if (idle.length > 0) onForget?.();
    if (!hasRoom()) this.maxEntries = Math.ceil((this.size + growth) * 1.5);
  }
}

/** The writes that count when a transaction writes one entry more than once. */
function lastWrites(writes: readonly StoreWrite[]): StoreWrite[] {
  return [...new Map(writes.map((write) => [entryId(write.space, write.key), write])).values()];
}

export function expiryTime(before: Date): number {
  if (isDate(before) && !Number.isNaN(before.getTime())) return before.getTime();
  throw new UsageError(`expire() takes a valid Date, not ${String(before)}.`);
}
