import { LocalMemory, type Tables } from "../engine/local-memory.ts";
import { UsageError } from "../errors.ts";
import type { Json } from "../json.ts";
import { Branch } from "./branch.ts";
import { type BoundedMemory, LayeredMemory } from "./layered-memory.ts";
import { type Cell, type Cells, type ConversationState, STATE_VERSION } from "./state.ts";
import type { Store, StoreRead, StoreWrite } from "./store.ts";

type Work<Result> = (memory: BoundedMemory) => Result;

/** Where one conversation's memory is kept. */
export interface Backend {
  readonly hasStore: boolean;
  /** What the clock read at the last transaction. */
  readonly clock: number;
  /**
   * Runs work all or nothing. It may be run more than once. If the store fails, `onOutage` gives the result.
   * What the work itself throws is no outage, and is thrown on.
   */
  transact<Result>(work: Work<Result>, onOutage?: (error: unknown) => Result): Result | Promise<Result>;
  /** Runs work on what is known without the store. */
  offline<Result>(work: Work<Result>): Result;
  snapshot(): ConversationState;
  changes(): ConversationState;
  /** Takes in what `changes` gave in an interrupted run. */
  adopt?(changes: ConversationState): void;
}

/** Keeps a conversation in this object. */
export class LocalBackend implements Backend {
  readonly hasStore = false;
  private readonly id: string;
  private readonly memory = new LocalMemory();

  constructor(id: string, state: ConversationState | null | undefined) {
    this.id = id;
    if (!state) return;
    this.memory.clock = state.clock;
    this.memory.turn = state.turn;
    load(state.cells, this.memory.lasting);
    load(state.turnCells, this.memory.thisTurn);
  }

  get clock(): number {
    return this.memory.clock;
  }

  transact<Result>(work: Work<Result>): Result {
    return work(this.memory);
  }

  offline<Result>(work: Work<Result>): Result {
    return work(this.memory);
  }

  snapshot(): ConversationState {
    const { clock, turn, lasting, thisTurn } = this.memory;
    const state = {
      version: STATE_VERSION,
      id: this.id,
      clock,
      turn,
      floor: clock,
      cells: save(lasting, clock),
      turnCells: save(thisTurn, clock),
    };
    return JSON.parse(JSON.stringify(state));
  }

  changes(): ConversationState {
    return this.snapshot();
  }
}

/** Keeps a conversation in a store and, if it is given a state, in that branch of its history too. */
export class StoreBackend implements Backend {
  readonly hasStore = true;
  clock: number;
  private readonly id: string;
  private readonly store: Store;
  private readonly branch: Branch | undefined;
  /** Stands in for a missing branch while the store is down, so that a turn can still count its refusals and end. */
  private scratch: Branch | undefined;
  /** Fixed at the first transaction, so that a concurrent run's new turn does not become this one's. */
  private turn: number | undefined;
  private queue: Promise<unknown> = Promise.resolve();

  constructor(id: string, store: Store, state: ConversationState | null | undefined) {
    this.id = id;
    this.store = store;
    this.branch = state === undefined ? undefined : new Branch(id, state);
    this.clock = state?.clock ?? 0;
  }

  transact<Result>(work: Work<Result>, onOutage?: (error: unknown) => Result): Promise<Result> {
    const run = (): Promise<Result> => this.commit(work, onOutage);
    const result = this.queue.then(run, run);
    this.queue = result;
    return result;
  }

  offline<Result>(work: Work<Result>): Result {
    this.scratch ??= this.branch ?? new Branch(this.id, null);
    const memory = new LayeredMemory(() => undefined, this.id, this.scratch, undefined);
    const result = work(memory);
    memory.commitToBranch();
    return result;
  }

  snapshot(): ConversationState {
    return this.requireBranch().snapshot();
  }

  changes(): ConversationState {
    return this.requireBranch().changes();
  }

  adopt(changes: ConversationState): void {
    this.branch?.adopt(changes);
  }

  private async commit<Result>(work: Work<Result>, onOutage?: (error: unknown) => Result): Promise<Result> {
    let memory!: LayeredMemory;
    let result!: Result;
    let thrown: Thrown | undefined;
    try {
      await this.store.transact((read) => {
        const reader = new WatchedReader(read);
        let writes: StoreWrite[] = [];
        thrown = undefined;
        try {
          memory = new LayeredMemory(reader.read, this.id, this.branch, this.turn);
          // A turn that began while the store was down.
          if (!this.branch && this.scratch?.turn) memory.startTurn();
          result = work(memory);
          writes = memory.writes();
        } catch (error) {
          thrown = { error };
        }
        if (reader.thrown) throw reader.thrown.error;
        return writes;
      });
    } catch (error) {
      if (onOutage) return onOutage(error);
      throw error;
    }
    if (thrown) throw thrown.error;
    memory.commitToBranch();
    this.clock = memory.clock;
    this.turn = memory.turn;
    this.scratch = undefined;
    return result;
  }

  private requireBranch(): Branch {
    if (this.branch) return this.branch;
    throw new UsageError(
      "This conversation lives in its store, so there is nothing to save: open it again with the same `id` and `store`.",
    );
  }
}

interface Thrown {
  readonly error: unknown;
}

/** A read that fails is the store's failure, wherever the error is caught. */
class WatchedReader {
  thrown: Thrown | undefined;
  readonly read: StoreRead;

  constructor(read: StoreRead) {
    this.read = (space, key) => {
      try {
        return read(space, key);
      } catch (error) {
        this.thrown ??= { error };
        throw error;
      }
    };
  }
}

function load(cells: Cells, tables: Tables): void {
  for (const [name, [, , value]] of Object.entries(cells)) {
    const slash = name.indexOf("/");
    const id = name.slice(0, slash);
    if (value !== undefined) tables.set(id, (tables.get(id) ?? new Map()).set(name.slice(slash + 1), value));
  }
}

function save(tables: Tables, clock: number): Cells {
  const cells: Record<string, Cell> = {};
  for (const [id, values] of tables)
    for (const [name, value] of values) cells[`${id}/${name}`] = [clock, 0, value as Json];
  return cells;
}
