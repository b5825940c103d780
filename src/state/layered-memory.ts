import { cellName } from "../engine/local-memory.ts";
import type { Json } from "../json.ts";
import type { Memory, Scope, Table } from "../rules/memory.ts";
import type { Branch } from "./branch.ts";
import { entryId } from "./memory-store.ts";
import { type Cell, checkVersion, newer, STATE_VERSION } from "./state.ts";
import { CONVERSATION_SPACE, type StoreRead, type StoreWrite } from "./store.ts";

interface Head {
  readonly version: number;
  readonly clock: number;
  readonly turn: number;
  /** The prohibitions written since the clock last ticked: each with its turn, or null if it outlives turns. */
  readonly journal: readonly (readonly [turn: number | null, name: string])[];
}

const HEAD = "head";
const NEW_HEAD: Head = { version: STATE_VERSION, clock: 0, turn: 0, journal: [] };

/**
 * The memory of one transaction. With a branch, what permits lives there, and what prohibits lives both there and in
 * the store, where the newer of the two counts. Without one, the store holds everything. Nothing is written until
 * the store has taken `writes()`.
 */
export class LayeredMemory implements Memory {
  clock: number;
  turn: number;
  private readonly read: StoreRead;
  private readonly space: string;
  private readonly branch: Branch | undefined;
  private readonly storedHead: Head;
  private head: Head;
  /** By key in the conversation's own space, and by space and key in the others. */
  private readonly toStore = new Map<string, StoreWrite>();
  private readonly toBranch: Record<Scope, Map<string, Cell>> = { conversation: new Map(), turn: new Map() };
  /** What this transaction adds to the head's journal, by key in the store. */
  private readonly journaled = new Map<string, Head["journal"][number]>();

  constructor(read: StoreRead, id: string, branch: Branch | undefined, turn: number | undefined) {
    this.read = read;
    this.space = CONVERSATION_SPACE + id;
    this.branch = branch;
    this.storedHead = (read(this.space, HEAD) as Head | undefined) ?? NEW_HEAD;
    checkVersion(this.storedHead.version);
    this.head = this.storedHead;
    this.clock = Math.max(this.head.clock, branch?.clock ?? 0);
    this.turn = branch?.turn ?? turn ?? this.head.turn;
    if (branch) this.adoptJournal();
  }

  tick(): number {
    this.head = { version: STATE_VERSION, clock: ++this.clock, turn: this.head.turn, journal: [] };
    this.journaled.clear();
    return this.clock;
  }

  startTurn(): void {
    this.turn = this.tick();
    // A branch keeps its own turn, and must not end that of a conversation that lives in the store.
    if (!this.branch) this.head = { ...this.head, turn: this.turn };
    this.toBranch.turn.clear();
  }

  get<Value>(table: Table<Value>, key: string, part?: string): Value | undefined {
    if (table.kind === "shared") return this.stored(sharedSpace(table, key), part ?? "total") as Value | undefined;
    const name = `${table.id}/${cellName(key, part)}`;
    return (table.kind === "claims" ? this.stored(this.space, name) : this.cell(table, name)?.[2]) as Value | undefined;
  }

  set<Value>(table: Table<Value>, key: string, written: Value | undefined, part?: string): void {
    const value = written as Json | undefined;
    const name = `${table.id}/${cellName(key, part)}`;
    if (table.kind === "shared") this.store({ space: sharedSpace(table, key), key: part ?? "total", value });
    else if (table.kind === "claims")
      this.store({ space: this.space, key: name, value, unsettled: Object(value).unsettled === true });
    else this.setCell(table, name, value);
  }

  writes(): StoreWrite[] {
    const writes = [...this.toStore.values()];
    if (this.journaled.size > 0) {
      for (const [turn, name] of this.head.journal) this.journaled.delete(storeKey(turn, name));
      if (this.journaled.size > 0)
        this.head = { ...this.head, journal: [...this.head.journal, ...this.journaled.values()] };
    }
    if (this.head !== this.storedHead)
      writes.push({ space: this.space, key: HEAD, value: { ...this.head, clock: this.clock } });
    return writes;
  }

  commitToBranch(): void {
    this.branch?.advance(this.clock, this.turn);
    for (const scope of ["conversation", "turn"] as const) {
      for (const [name, cell] of this.toBranch[scope]) this.branch?.put(scope, name, cell);
    }
  }

  private setCell(table: Table<unknown>, name: string, value: Json | undefined): void {
    const last = this.cell(table, name);
    if (value === undefined && last?.[2] === undefined) return;
    // The time orders two writes at one clock that could not see each other, as in two processes.
    const sequence = Math.max((last?.[1] ?? 0) + 1, Date.now());
    const cell: Cell = value === undefined ? [this.clock, sequence] : [this.clock, sequence, value];
    const turn = table.scope === "turn" ? this.turn : null;
    const prohibits = table.kind === "prohibits";
    if (this.branch) this.toBranch[table.scope].set(name, cell);
    if (this.branch && !prohibits) return;
    this.store({
      space: this.space,
      key: storeKey(turn, name),
      value: value === undefined && !prohibits ? undefined : (cell as Json),
    });
    if (this.branch) this.journaled.set(storeKey(turn, name), [turn, name]);
  }

  /** The task that admitted a batch may never get to save its state, so every later one carries those prohibitions on. */
  private adoptJournal(): void {
    for (const [turn, name] of this.head.journal) {
      const cell =
        turn === null || turn === this.turn
          ? (this.read(this.space, storeKey(turn, name)) as Cell | undefined)
          : undefined;
      const scope = turn === null ? "conversation" : "turn";
      const own = this.branch?.get(scope, name);
      if (cell && (!own || (cell[0] - own[0] || cell[1] - own[1]) > 0)) this.toBranch[scope].set(name, cell);
    }
  }

  private cell({ kind, scope }: Table<unknown>, name: string): Cell | undefined {
    const isBranchTurn = scope === "conversation" || this.branch?.turn === this.turn;
    const own = this.toBranch[scope].get(name) ?? (isBranchTurn ? this.branch?.get(scope, name) : undefined);
    if (this.branch && kind === "permits") return own;
    const stored = this.stored(this.space, storeKey(scope === "turn" ? this.turn : null, name)) as Cell | undefined;
    return own && stored?.[0] === own[0] && stored[1] === own[1] ? stored : newer(stored, own);
  }

  private stored(space: string, key: string): Json | undefined {
    const write = this.toStore.size > 0 ? this.toStore.get(this.writeId(space, key)) : undefined;
    return write ? write.value : this.read(space, key);
  }

  private store(write: StoreWrite): void {
    this.toStore.set(this.writeId(write.space, write.key), write);
  }

  private writeId(space: string, key: string): string {
    return space === this.space ? key : entryId(space, key);
  }
}

function storeKey(turn: number | null, name: string): string {
  return turn === null ? name : `${turn}/${name}`;
}

function sharedSpace(table: Table<unknown>, key: string): string {
  return `shared:${table.id}${key}`;
}
