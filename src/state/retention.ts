import type { Entries } from "./entries.ts";
import type { Head } from "./head.ts";
import { type Cell, isOldDeletion } from "./state.ts";

// A store can't list its keys, so a conversation keeps its own lists of what to delete once it is old.

/** For how many ticks of the clock, one for each step or turn, a rewind still finds what was done. */
export const KEPT_TICKS = 100;
const TICKS_A_PAGE = 16;
/** Subagents and rewinds leave turns that never give way to a next one. */
const MAX_OPEN_TURNS = 64;
const KEYS_A_PAGE = 32;

/** The key of an entry, or a turn for all its cells. */
export type Expiring = string | number;

/** The keys of a turn's cells: the latest, and how many full pages hold the others. */
interface TurnKeys {
  readonly pages: number;
  readonly keys: readonly string[];
}

/** Whether cells of the turn may have been deleted, so that what was spent or owed in it is not known. */
export function isTurnForgotten(head: Head, turn: number): boolean {
  return turn <= head.turnFloor && !isOpen(head, turn);
}

/** The open turns once `turn` is used and `ended` is not. Those that drop out are added to `expiring`. */
export function openTurns(
  head: Head,
  turn: number,
  ended: number | undefined,
  expiring: Expiring[],
): readonly number[] {
  if (ended === undefined && (head.openTurns.at(-1) === turn || isTurnForgotten(head, turn))) return head.openTurns;
  const turns = [...head.openTurns.filter((other) => other !== turn && other !== ended), turn];
  if (ended !== undefined) expiring.push(ended);
  if (turns.length > MAX_OPEN_TURNS) expiring.push(turns.shift() as number);
  return turns;
}

/** Notes the keys of a turn's new cells. */
export function listTurnKeys(entries: Entries, turn: number, added: readonly string[]): void {
  const list = entries.get<TurnKeys>(turnKeysKey(turn)) ?? { pages: 0, keys: [] };
  const keys = [...new Set([...list.keys, ...added])];
  if (keys.length === list.keys.length) return;
  const isFull = keys.length >= KEYS_A_PAGE;
  if (isFull) entries.set(turnKeysKey(turn, list.pages), keys);
  entries.set(turnKeysKey(turn), isFull ? { pages: list.pages + 1, keys: [] } : { pages: list.pages, keys });
}

/** Puts entries and turns up for deletion, `KEPT_TICKS` from now. */
export function expireLater(entries: Entries, head: Head, clock: number, items: readonly Expiring[]): Head {
  const due = items.filter((item) => typeof item === "string" || (!isOpen(head, item) && hasCells(entries, item)));
  if (due.length === 0) return head;
  const page = Math.floor(clock / TICKS_A_PAGE);
  const isListed = head.pages.includes(page);
  const listed = (isListed && entries.get<Expiring[]>(pageKey(page))) || [];
  entries.set(pageKey(page), [...new Set([...listed, ...due])]);
  return isListed ? head : { ...head, pages: [...head.pages, page] };
}

/** Deletes what is due, and raises the floors past it. What has come back into use stays. */
export function deleteExpired(entries: Entries, head: Head): Head {
  const [page, ...pages] = head.pages;
  if (page === undefined || (page + 1) * TICKS_A_PAGE > head.clock - KEPT_TICKS) return head;
  const floor = Math.max(head.floor, (page + 1) * TICKS_A_PAGE);
  let { turnFloor } = head;
  for (const item of entries.get<Expiring[]>(pageKey(page)) ?? []) {
    if (typeof item === "string") {
      if (hasExpired(entries.get(item), floor)) entries.set(item, undefined);
    } else if (!isOpen(head, item)) {
      deleteTurn(entries, item);
      turnFloor = Math.max(turnFloor, item);
    }
  }
  entries.set(pageKey(page), undefined);
  return deleteExpired(entries, { ...head, floor, pages, turnFloor });
}

function hasExpired(value: Cell | { readonly expires?: true } | undefined, floor: number): boolean {
  if (!value) return false;
  return Array.isArray(value) ? isOldDeletion(value as unknown as Cell, floor) : "expires" in value;
}

function deleteTurn(entries: Entries, turn: number): void {
  const { pages = 0, keys = [] } = entries.get<TurnKeys>(turnKeysKey(turn)) ?? {};
  const pageKeys = Array.from({ length: pages }, (_, page) => turnKeysKey(turn, page));
  const earlier = pageKeys.flatMap((key) => entries.get<string[]>(key) ?? []);
  for (const key of [...earlier, ...keys, ...pageKeys, turnKeysKey(turn)]) entries.set(key, undefined);
}

/** Turn 0 is shared by all that starts no turn, so it never ends. */
function isOpen(head: Head, turn: number): boolean {
  return turn === 0 || turn === head.turn || head.openTurns.includes(turn);
}

function hasCells(entries: Entries, turn: number): boolean {
  return entries.get(turnKeysKey(turn)) !== undefined;
}

// Every cell's key has a slash, and these have none.

function pageKey(page: number): string {
  return `expiring:${page}`;
}

function turnKeysKey(turn: number, page?: number): string {
  return page === undefined ? `keys:${turn}` : `keys:${turn}:${page}`;
}
