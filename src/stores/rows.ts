import { createHash } from "node:crypto";
import type { StoreEntry, StoreWrite } from "../state/store.ts";

/** Well under PostgreSQL's limit of 2,704 bytes for an index row, which holds two names. */
const LONGEST_NAME = 400;

export interface ChangedRow {
  readonly space: string;
  readonly key: string;
  /** Null deletes the row. */
  readonly value: string | null;
  /** For an unsettled entry, `[space, key]` as JSON, since a stored name may be a hash. */
  readonly unsettled: string | null;
}

const PLAIN_NAME = /^[ !#-[\]-~]*$/;

/**
 * Any text as a short ASCII name of its own. Databases reject or cut NUL, and drivers turn every lone surrogate into
 * the same character, which would merge two keys. JSON never writes `\#`, so a hashed name is no other text's name.
 */
export function storedName(text: string): string {
  if (text.length <= LONGEST_NAME && PLAIN_NAME.test(text)) return text;
  const name = JSON.stringify(text)
    .slice(1, -1)
    .replace(/[^ -~]/g, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`);
  if (name.length <= LONGEST_NAME) return name;
  return `${name.slice(0, 100)}\\#${createHash("sha256").update(name).digest("hex")}`;
}

export function changedRow({ space, key, value, unsettled }: StoreWrite): ChangedRow {
  return {
    space: storedName(space),
    key: storedName(key),
    value: value === undefined ? null : JSON.stringify(value),
    unsettled: unsettled && value !== undefined ? JSON.stringify([space, key]) : null,
  };
}

export function unsettledEntry(row: { readonly unsettled: string; readonly value: string }): StoreEntry {
  const [space, key]: [string, string] = JSON.parse(row.unsettled);
  return { space, key, value: JSON.parse(row.value) };
}
