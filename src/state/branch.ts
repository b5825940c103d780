import type { Scope } from "../rules/memory.ts";
import { type Cell, type Cells, type ConversationState, newer, STATE_VERSION } from "./state.ts";

/** One line of a conversation's history: a saved state, which is never copied or changed, and what was written since. */
export class Branch {
  clock: number;
  turn: number;
  private readonly id: string;
  private readonly saved: Record<Scope, Cells>;
  private readonly written: Record<Scope, Record<string, Cell>> = { conversation: {}, turn: {} };

  constructor(id: string, state: ConversationState | null) {
    this.id = id;
    this.clock = state?.clock ?? 0;
    this.turn = state?.turn ?? 0;
    this.saved = { conversation: state?.cells ?? {}, turn: state?.turnCells ?? {} };
  }

  get(scope: Scope, name: string): Cell | undefined {
    return this.written[scope][name] ?? this.saved[scope][name];
  }

  put(scope: Scope, name: string, cell: Cell): void {
    const current = this.get(scope, name);
    if (newer(current, cell) !== current) this.written[scope][name] = cell;
  }

  advance(clock: number, turn: number): void {
    this.clock = clock;
    if (turn === this.turn) return;
    this.turn = turn;
    this.saved.turn = {};
    this.written.turn = {};
  }

  changes(): ConversationState {
    const { id, clock, turn, written } = this;
    return {
      version: STATE_VERSION,
      id,
      clock,
      turn,
      cells: { ...written.conversation },
      turnCells: { ...written.turn },
    };
  }

  snapshot(): ConversationState {
    const { saved, written } = this;
    return {
      ...this.changes(),
      cells: { ...saved.conversation, ...written.conversation },
      turnCells: { ...saved.turn, ...written.turn },
    };
  }
}
