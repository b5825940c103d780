import { createHash } from "node:crypto";
import { CONVERSATION_SPACE, type StoreEntry, type StoreWrite } from "../state/store.ts";

/** Well under PostgreSQL's limit of 2,704 bytes for an index row, which holds two names. */
const LONGEST_NAME = 400;

export interface Row {
  readonly space: string;
  readonly key: string;
  readonly value: string;
  /** For an unsettled entry, `[space, key]` as JSON, since a stored name may be a hash. */
  readonly unsettled: string | null;
}

export interface RowChanges {
  readonly put: readonly Row[];
  readonly removed: readonly { readonly space: string; readonly key: string }[];
  /** The spaces of the conversations that were written. */
  readonly conversations: readonly string[];
}

/**
 * Any text as a short ASCII name of its own. Databases reject or cut NUL, and drivers turn every lone surrogate into
 * the same character, which would merge two keys. JSON never writes `\#`, so a hashed name is no other text's name.
 */
export function storedName(text: string): string {
  const name = JSON.stringify(text)
    .slice(1, -1)
    .replace(/[^ -~]/g, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`);
  if (name.length <= LONGEST_NAME) return name;
  return `${name.slice(0, 100)}\\#${createHash("sha256").update(name).digest("hex")}`;
}

export function rowChanges(writes: readonly StoreWrite[]): RowChanges {
  const put: Row[] = [];
  const removed: { space: string; key: string }[] = [];
  const conversations = new Set<string>();
  for (const { space, key, value, unsettled } of writes) {
    const names = { space: storedName(space), key: storedName(key) };
    if (space.startsWith(CONVERSATION_SPACE)) conversations.add(names.space);
    if (value === undefined) removed.push(names);
    else
      put.push({ ...names, value: JSON.stringify(value), unsettled: unsettled ? JSON.stringify([space, key]) : null });
  }
  return { put, removed, conversations: [...conversations] };
}

export function unsettledEntry(row: { readonly unsettled: string; readonly value: string }): StoreEntry {
  const [space, key]: [string, string] = JSON.parse(row.unsettled);
  return { space, key, value: JSON.parse(row.value) };
}
