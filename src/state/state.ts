import { StateError } from "../errors.ts";
import { canonicalJson, isRecord, type Json } from "../json.ts";

export const STATE_VERSION = 1;

/** When it was written, and its value. One with no value was deleted. */
export type Cell = readonly [clock: number, sequence: number, value?: Json];
export type Cells = Readonly<Record<string, Cell>>;

/** A conversation as plain JSON. Keep it where users can't change it, and treat what is inside as opaque. */
export interface ConversationState {
  readonly version: typeof STATE_VERSION;
  readonly id: string;
  readonly clock: number;
  readonly turn: number;
  readonly cells: Cells;
  readonly turnCells: Cells;
}

/** Returns the state if this release can read it. Starting afresh instead would hand back spent quota. */
export function checkState(state: unknown): ConversationState {
  const { version, clock, turn, cells, turnCells } = isRecord(state) ? state : ({} as Record<string, unknown>);
  checkVersion(version);
  if (
    version === STATE_VERSION &&
    Number.isInteger(clock) &&
    Number.isInteger(turn) &&
    isRecord(cells) &&
    isRecord(turnCells)
  ) {
    return state as ConversationState;
  }
  const hint = typeof state === "string" ? " It is text: parse it with JSON.parse first." : "";
  throw new StateError(`This is not a conversation's state. Pass what snapshot() returned.${hint}`);
}

export function checkVersion(version: unknown): void {
  if (typeof version !== "number" || version <= STATE_VERSION) return;
  throw new StateError(
    `This conversation was saved in format ${version}, and this release reads format ${STATE_VERSION}. Upgrade toolrail.`,
  );
}

/** Joins two states of one conversation. The order does not matter, nor does joining one twice. */
export function mergeState(one: ConversationState, other: ConversationState): ConversationState {
  const [earlier, later] = checkState(one).turn <= checkState(other).turn ? [one, other] : [other, one];
  return {
    version: STATE_VERSION,
    id: later.id,
    clock: Math.max(one.clock, other.clock),
    turn: later.turn,
    cells: mergeCells(one.cells, other.cells),
    turnCells: earlier.turn === later.turn ? mergeCells(one.turnCells, other.turnCells) : later.turnCells,
  };
}

export function newer(one: Cell | undefined, other: Cell | undefined): Cell | undefined {
  if (!one || !other || one === other) return one ?? other;
  const lead = one[0] - other[0] || one[1] - other[1];
  if (lead !== 0) return lead > 0 ? one : other;
  return canonicalJson(one[2]) >= canonicalJson(other[2]) ? one : other;
}

function mergeCells(one: Cells, other: Cells): Cells {
  if (one === other) return one;
  const merged = { ...one };
  for (const [name, cell] of Object.entries(other)) merged[name] = newer(merged[name], cell) as Cell;
  return merged;
}
