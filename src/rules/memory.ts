export type Scope = "conversation" | "turn";

/**
 * Says where a table lives. What `permits` may rewind with a checkpoint, and what `prohibits` may not.
 * `shared` spans conversations. `claims` records steps, in the store alone.
 */
export type TableKind = "permits" | "prohibits" | "shared" | "claims";

/** A named set of JSON values. The id is stored, so it must stay the same from release to release. */
export interface Table<Value> {
  readonly id: string;
  readonly kind: TableKind;
  readonly scope: Scope;
  /** Whoever writes a cell also deletes it, so a store need not list it for the end of its turn. */
  readonly isTransient?: true;
  /** Never set: it gives the table its type. */
  readonly value?: Value;
}

/** All that rules remember. Values are never changed in place. A `part` is a further cell under the same key. */
export interface Memory {
  /** Counts steps and turns, and never goes back. */
  readonly clock: number;
  /** What the clock read when this turn began. */
  readonly turn: number;
  tick(): number;
  /** Ticks, and forgets every table whose scope is the turn. */
  startTurn(): void;
  get<Value>(table: Table<Value>, key: string, part?: string): Value | undefined;
  set<Value>(table: Table<Value>, key: string, value: Value | undefined, part?: string): void;
}

export function table<Value>(id: string, kind: TableKind, scope: Scope = "conversation"): Table<Value> {
  return { id, kind, scope };
}

/** For a call that ends after its turn has: what was scoped to that turn is gone, and the new turn is not its to change. */
export function withoutTurn(memory: Memory): Memory {
  return {
    clock: memory.clock,
    turn: memory.turn,
    tick: () => memory.tick(),
    startTurn: () => memory.startTurn(),
    get: (table, key, part) => (table.scope === "turn" ? undefined : memory.get(table, key, part)),
    set: (table, key, value, part) => (table.scope === "turn" ? undefined : memory.set(table, key, value, part)),
  };
}

/** For a trial run: it reads this memory, and what it writes is thrown away. */
export function scratchMemory(memory: Memory): Memory {
  const written = new Map<string, unknown>();
  const nameOf = ({ id }: Table<unknown>, key: string, part?: string): string => JSON.stringify([id, key, part]);
  let { clock } = memory;
  return {
    get clock() {
      return clock;
    },
    turn: memory.turn,
    tick: () => ++clock,
    startTurn() {
      throw new Error("A trial run can't start a turn.");
    },
    get<Value>(table: Table<Value>, key: string, part?: string) {
      const name = nameOf(table, key, part);
      return written.has(name) ? (written.get(name) as Value | undefined) : memory.get(table, key, part);
    },
    set: (table, key, value, part) => void written.set(nameOf(table, key, part), value),
  };
}
