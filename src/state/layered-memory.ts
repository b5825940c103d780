import { cellName } from "../engine/local-memory.ts";
import type { Json } from "../json.ts";
import type { Memory, Scope, Table } from "../rules/memory.ts";
import type { Branch } from "./branch.ts";
import { Entries } from "./entries.ts";
import { type Head, type JournalItem, readHead, writeHead } from "./head.ts";
import { deleteExpired, type Expiring, expireLater, isTurnForgotten, listTurnKeys, openTurns } from "./retention.ts";
import { type Cell, newer } from "./state.ts";
import type { StoreRead, StoreWrite } from "./store.ts";

/** A memory that may have forgotten what is old. */
export interface BoundedMemory extends Memory {
  /** A claim that `expires`, and was written before this clock, may be gone. */
  readonly floor?: number;
  /** What was spent, banned or owed in this turn may be gone. */
  readonly isTurnForgotten?: boolean;
}

/**
 * The memory of one transaction. With a branch, what permits lives there, and what prohibits lives both there and in
 * the store, where the newer of the two counts. Without one, the store holds everything. Nothing is written until
 * the store has taken `writes()`.
 */
export class LayeredMemory implements BoundedMemory {
  clock: number;
  turn: number;
  private readonly entries: Entries;
  private readonly branch: Branch | undefined;
  private readonly storedHead: Head;
  private head: Head;
  private readonly toBranch: Record<Scope, Map<string, Cell>> = { conversation: new Map(), turn: new Map() };
  /** What this transaction adds to the head's journal, by key in the store. */
  private readonly journaled = new Map<string, JournalItem>();
  private readonly expiring: Expiring[] = [];
  private newTurnKeys: string[] = [];

  constructor(read: StoreRead, id: string, branch: Branch | undefined, turn: number | undefined) {
    this.entries = new Entries(read, id);
    this.branch = branch;
    this.storedHead = readHead(this.entries);
    this.head = this.storedHead;
    this.clock = Math.max(this.head.clock, branch?.clock ?? 0);
    this.turn = branch?.turn ?? turn ?? this.head.turn;
    if (branch && branch.journalSeen !== journalMark(this.head)) this.adoptJournal();
  }

  get floor(): number {
    return this.head.floor;
  }

  get isTurnForgotten(): boolean {
    return isTurnForgotten(this.head, this.turn);
  }

  tick(): number {
    this.advance(this.turn, undefined);
    return this.clock;
  }

  startTurn(): void {
    this.listNewTurnKeys();
    this.advance(this.clock + 1, this.turn);
    this.toBranch.turn.clear();
  }

  get<Value>(table: Table<Value>, key: string, part?: string): Value | undefined {
    if (table.kind === "shared") return this.entries.get(part ?? "total", sharedSpace(table, key));
    const name = `${table.id}/${cellName(key, part)}`;
    return table.kind === "claims" ? this.entries.get(name) : (this.cell(table, name)?.[2] as Value | undefined);
  }

  set<Value>(table: Table<Value>, key: string, value: Value | undefined, part?: string): void {
    const name = `${table.id}/${cellName(key, part)}`;
    if (table.kind === "shared") this.entries.set(part ?? "total", value, false, sharedSpace(table, key));
    else if (table.kind !== "claims") this.setCell(table, name, value as Json | undefined);
    else {
      const { unsettled, expires } = Object(value);
      this.entries.set(name, value, unsettled === true);
      if (expires) this.expiring.push(name);
    }
  }

  writes(): StoreWrite[] {
    const { entries, journaled, expiring } = this;
    this.listNewTurnKeys();
    for (const [key, [turn]] of journaled) {
      if (entries.get<Cell>(key)?.[2] === undefined) {
        if (turn === null) expiring.push(key);
      } else if (!this.branch) journaled.delete(key);
    }
    if (journaled.size > 0) for (const [turn, name] of this.head.journal) journaled.delete(storeKey(turn, name));
    if (journaled.size > 0) this.head = { ...this.head, journal: [...this.head.journal, ...journaled.values()] };
    if (expiring.length > 0) this.head = expireLater(entries, this.head, this.clock, expiring);
    if (this.head !== this.storedHead) {
      this.head = deleteExpired(entries, { ...this.head, clock: this.clock });
      writeHead(entries, this.head);
    }
    return entries.writes();
  }

  commitToBranch(): void {
    const { branch } = this;
    if (!branch) return;
    branch.advance(this.clock, this.turn);
    branch.journalSeen = journalMark(this.head);
    for (const [name, cell] of this.toBranch.conversation) branch.put("conversation", name, cell);
    for (const [name, cell] of this.toBranch.turn) branch.put("turn", name, cell);
  }

  private advance(turn: number, ended: number | undefined): void {
    const { head } = this;
    this.turn = turn;
    this.journaled.clear();
    this.head = {
      ...head,
      clock: ++this.clock,
      // A branch keeps its own turn, and must not end that of a conversation that lives in the store.
      turn: ended === undefined || this.branch ? head.turn : turn,
      journal: [],
      openTurns: openTurns(head, turn, ended, this.expiring),
    };
  }

  private setCell(table: Table<unknown>, name: string, value: Json | undefined): void {
    const last = this.cell(table, name);
    if (value === undefined && last?.[2] === undefined) return;
    // The time orders two writes at one clock that could not see each other, as in two processes.
    const sequence = Math.max((last?.[1] ?? 0) + 1, Date.now());
    const prohibits = table.kind === "prohibits";
    const { clock } = this;
    const cell: Cell =
      value === undefined ? [clock, sequence] : prohibits ? [clock, sequence, value, 1] : [clock, sequence, value];
    if (this.branch) this.toBranch[table.scope].set(name, cell);
    if (this.branch && !prohibits) return;
    const turn = table.scope === "turn" ? this.turn : null;
    const key = storeKey(turn, name);
    if (turn && !table.isTransient && this.entries.get(key) === undefined) this.newTurnKeys.push(key);
    // A deleted prohibition leaves a mark for a while, since a checkpoint may still hold it.
    this.entries.set(key, value === undefined && !prohibits ? undefined : cell);
    if (!prohibits || !(this.branch || value === undefined)) return;
    this.journaled.set(key, [turn, name]);
  }

  private listNewTurnKeys(): void {
    if (this.newTurnKeys.length === 0) return;
    listTurnKeys(this.entries, this.turn, this.newTurnKeys);
    this.newTurnKeys = [];
    // If the turn has given way to another, nothing else would put these up for deletion.
    this.expiring.push(this.turn);
  }

  /** The task that admitted a batch may never get to save its state, so every later one carries those prohibitions on. */
  private adoptJournal(): void {
    for (const [turn, name] of this.head.journal) {
      const cell = turn === null || turn === this.turn ? this.entries.get<Cell>(storeKey(turn, name)) : undefined;
      const scope = turn === null ? "conversation" : "turn";
      const own = this.branch?.get(scope, name);
      if (cell && (!own || (cell[0] - own[0] || cell[1] - own[1]) > 0))
        this.toBranch[scope].set(name, cell[2] === undefined ? cell : [cell[0], cell[1], cell[2], 1]);
    }
  }

  private cell({ kind, scope }: Table<unknown>, name: string): Cell | undefined {
    const isBranchTurn = scope === "conversation" || this.branch?.turn === this.turn;
    const own = this.toBranch[scope].get(name) ?? (isBranchTurn ? this.branch?.get(scope, name) : undefined);
    if (this.branch && kind === "permits") return own;
    const stored = this.entries.get<Cell>(storeKey(scope === "turn" ? this.turn : null, name));
    return own && stored?.[0] === own[0] && stored[1] === own[1] ? stored : newer(stored, own);
  }
}

/** Changes whenever the journal does. */
function journalMark({ clock, journal }: Head): string {
  return `${clock}:${journal.length}`;
}

function storeKey(turn: number | null, name: string): string {
  return turn === null ? name : `${turn}/${name}`;
}

function sharedSpace(table: Table<unknown>, key: string): string {
  return `shared:${table.id}${key}`;
}
