import { StateError } from "../errors.ts";
import { canonicalJson, isRecord, type Json } from "../json.ts";

/** Format 2 only adds optional fields to format 1, so both are read alike. */
export const STATE_VERSION = 2;

/** When it was written, its value, and 1 if it prohibits. One with no value was deleted. */
export type Cell = readonly [clock: number, sequence: number, value?: Json, prohibits?: 1];
export type Cells = Readonly<Record<string, Cell>>;

/** A conversation as plain JSON. Keep it where users can't change it, and treat what is inside as opaque. */
export interface ConversationState {
  readonly version: 1 | typeof STATE_VERSION;
  readonly id: string;
  readonly clock: number;
  readonly turn: number;
  /** Set on a whole state: a cell from before this clock that it lacks was deleted. */
  readonly floor?: number;
  /** Set on the changes to a state: that state's clock. */
  readonly base?: number;
  readonly cells: Cells;
  readonly turnCells: Cells;
}

/** Returns the state if this release can read it. Starting afresh instead would hand back spent quota. */
export function checkState(state: unknown): ConversationState {
  const { version, clock, turn, cells, turnCells } = isRecord(state) ? state : ({} as Record<string, unknown>);
  checkVersion(version);
  if (
    (version === 1 || version === STATE_VERSION) &&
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

/** Another conversation's state would bring its evidence, and none of this one's spent quota. */
export function checkOwner(state: ConversationState, id: string): void {
  if (state.id === id) return;
  throw new StateError(
    `This state belongs to the conversation ${JSON.stringify(state.id)}, not to ${JSON.stringify(id)}. ` +
      "Open it under its own id, or start the other conversation without it.",
  );
}

export function checkVersion(version: unknown): void {
  if (typeof version !== "number" || version <= STATE_VERSION) return;
  throw new StateError(
    `This conversation was saved in format ${version}, and this release reads format ${STATE_VERSION}. Upgrade toolrail.`,
  );
}

/**
 * Joins two states of one conversation. The order does not matter, nor does joining one twice. Tasks that run side by
 * side start from the same state, so a deletion from before their base has no rival left, and its mark can go.
 */
export function mergeState(one: ConversationState, other: ConversationState): ConversationState {
  const [earlier, later] = checkState(one).turn <= checkState(other).turn ? [one, other] : [other, one];
  checkOwner(other, one.id);
  const isWhole = one.floor !== undefined || other.floor !== undefined;
  const since = Math.max(one.floor ?? one.base ?? 0, other.floor ?? other.base ?? 0);
  const merge = (first: Cells, second: Cells): Cells =>
    mergeCells(first, earlier.floor ?? 0, second, later.floor ?? 0, isWhole ? since : 0);
  return {
    version: STATE_VERSION,
    id: later.id,
    clock: Math.max(one.clock, other.clock),
    turn: later.turn,
    [isWhole ? "floor" : "base"]: since,
    cells: merge(earlier.cells, later.cells),
    turnCells: merge(earlier.turn === later.turn ? earlier.turnCells : {}, later.turnCells),
  };
}

export function newer(one: Cell | undefined, other: Cell | undefined): Cell | undefined {
  if (!one || !other || one === other) return one ?? other;
  const lead = one[0] - other[0] || one[1] - other[1];
  if (lead !== 0) return lead > 0 ? one : other;
  return canonicalJson(one[2]) >= canonicalJson(other[2]) ? one : other;
}

/** Whether a cell is only the mark of a deletion from before `floor`. */
export function isOldDeletion(cell: Cell, floor: number): boolean {
  return cell[2] === undefined && cell[0] < floor;
}

function mergeCells(one: Cells, oneFloor: number, other: Cells, otherFloor: number, floor: number): Cells {
  const merged: Record<string, Cell> = {};
  // The state that lacks a cell may instead never have seen it, so a prohibition stays.
  const keep = (name: string, cell: Cell, deletedBefore: number): void => {
    if (!isOldDeletion(cell, floor) && (cell[0] >= deletedBefore || cell[3])) merged[name] = cell;
  };
  for (const name in one) keep(name, newer(one[name], other[name]) as Cell, name in other ? 0 : otherFloor);
  for (const name in other) if (!(name in one)) keep(name, other[name] as Cell, oneFloor);
  return merged;
}
