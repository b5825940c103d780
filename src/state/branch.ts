import type { Scope } from "../rules/memory.ts";
import { type Cell, type Cells, type ConversationState, isOldDeletion, newer, STATE_VERSION } from "./state.ts";

/** A conversation that stays open drops the marks of its deletions once it has made this many. */
const MAX_DELETIONS = 256;

/** One line of a conversation's history: a saved state, which is never copied or changed, and what was written since. */
export class Branch {
  clock: number;
  turn: number;
  /** Names the store's journal as it was when this branch last took it over. */
  journalSeen: string | undefined;
  private readonly id: string;
  private saved: Record<Scope, Cells>;
  private written: Record<Scope, Record<string, Cell>> = { conversation: {}, turn: {} };
  /** The clock of `saved`. */
  private base: number;
  /** Whoever merges the changes holds `saved`, as a whole state. */
  private isBaseKnown: boolean;
  private deletions = 0;

  constructor(id: string, state: ConversationState | null) {
    this.id = id;
    this.clock = state?.clock ?? 0;
    this.turn = state?.turn ?? 0;
    this.saved = { conversation: state?.cells ?? {}, turn: state?.turnCells ?? {} };
    this.base = this.clock;
    this.isBaseKnown = state?.floor !== undefined;
  }

  get(scope: Scope, name: string): Cell | undefined {
    return this.written[scope][name] ?? this.saved[scope][name];
  }

  put(scope: Scope, name: string, cell: Cell): void {
    const current = this.get(scope, name);
    if (newer(current, cell) === current) return;
    this.written[scope][name] = cell;
    if (cell[2] === undefined) this.deletions++;
  }

  /** Takes in the changes of a run that started from the same state, and was interrupted. */
  adopt({ cells, turn, turnCells }: ConversationState): void {
    if (turn !== this.turn) return;
    for (const [name, cell] of Object.entries(cells)) this.put("conversation", name, cell);
    for (const [name, cell] of Object.entries(turnCells)) this.put("turn", name, cell);
  }

  advance(clock: number, turn: number): void {
    if (clock > this.clock && this.deletions > MAX_DELETIONS) this.compact();
    this.clock = clock;
    if (turn === this.turn) return;
    this.turn = turn;
    this.saved.turn = {};
    this.written.turn = {};
  }

  changes(): ConversationState {
    if (!this.isBaseKnown) return this.whole(this.base);
    const { id, clock, turn, base, written } = this;
    return {
      version: STATE_VERSION,
      id,
      clock,
      turn,
      base,
      cells: { ...written.conversation },
      turnCells: { ...written.turn },
    };
  }

  snapshot(): ConversationState {
    return this.whole(this.clock);
  }

  private whole(floor: number): ConversationState {
    const cellsOf = (scope: Scope): Cells =>
      Object.fromEntries(
        Object.entries({ ...this.saved[scope], ...this.written[scope] }).filter(
          ([, cell]) => !isOldDeletion(cell, floor),
        ),
      );
    const { id, clock, turn } = this;
    return {
      version: STATE_VERSION,
      id,
      clock,
      turn,
      floor,
      cells: cellsOf("conversation"),
      turnCells: cellsOf("turn"),
    };
  }

  private compact(): void {
    const { cells, turnCells } = this.snapshot();
    this.saved = { conversation: cells, turn: turnCells };
    this.written = { conversation: {}, turn: {} };
    this.base = this.clock;
    this.isBaseKnown = false;
    this.deletions = 0;
  }
}
