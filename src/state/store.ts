import type { Json } from "../json.ts";

/** One value in a store. A space is one conversation, or one key of a shared limit. */
export interface StoreEntry {
  readonly space: string;
  readonly key: string;
  readonly value: Json;
}

export interface StoreWrite {
  readonly space: string;
  readonly key: string;
  /** `undefined` deletes the entry. */
  readonly value: Json | undefined;
  /** The entry holds a call whose outcome is not known: `unsettled()` lists it, and `expire()` spares its space. */
  readonly unsettled?: boolean;
}

export type StoreRead = (space: string, key: string) => Json | undefined;

/** Where spent quota, bans and claims outlive a checkpoint. It holds opaque JSON and knows no rules. */
export interface Store {
  /**
   * Applies the writes that `work` returns, all or nothing, as if no other transaction touched the spaces it read.
   * `work` is pure and synchronous. A store that must fetch may run it with entries missing, to learn which it reads,
   * and then again: only the last run counts, and every read of that run must be true.
   * An empty list of writes leaves the store untouched.
   */
  transact(work: (read: StoreRead) => readonly StoreWrite[]): Promise<void>;
  /** The entries whose last write was marked `unsettled`. */
  unsettled(): Promise<StoreEntry[]>;
  /** Deletes the conversations last written before a date, except those with unsettled entries. Returns how many. */
  expire(before: Date): Promise<number>;
}

/** What the space of every conversation starts with. Other spaces hold shared limits, and never expire. */
export const CONVERSATION_SPACE = "conversation:";

/** One text for a space and a key. */
export function entryId(space: string, key: string): string {
  return `${space.length}:${space}${key}`;
}
