import pg from "pg";
import { EXPIRY_BATCH, STORE_FORMAT } from "./durable-store.ts";
import type { RowChanges } from "./rows.ts";

// Statements are joined into one message to save round trips. Such a message takes no parameters, so all text
// goes through `literal`, after rows.ts has escaped NUL.
const literal = (text: string | null): string => (text === null ? "NULL" : pg.escapeLiteral(text));
const textArray = (texts: readonly string[]): string => `ARRAY[${texts.map(literal).join(",")}]::text[]`;

type Names = { readonly space: string; readonly key: string };
const names = (entries: readonly Names[]): string =>
  `unnest(${textArray(entries.map(({ space }) => space))}, ${textArray(entries.map(({ key }) => key))})`;

/**
 * READ COMMITTED, whatever the server's default, so that a read sees all that was committed before its lock was won.
 * The time-outs make the server free the locks of a process that has frozen or lost its network.
 */
export const begin = (timeoutMs: number): string => `
  BEGIN ISOLATION LEVEL READ COMMITTED;
  SET LOCAL statement_timeout = ${timeoutMs};
  SET LOCAL idle_in_transaction_session_timeout = ${timeoutMs};`;

export const LOCK_AND_FIND_TABLES = `
  SELECT pg_advisory_xact_lock(hashtextextended('toolrail_format', 0));
  SELECT 1 FROM pg_class WHERE relname = 'toolrail_format' AND pg_table_is_visible(oid);`;

export const CREATE_TABLES = `
  CREATE TABLE toolrail_format (version integer NOT NULL);
  INSERT INTO toolrail_format VALUES (${STORE_FORMAT});
  CREATE TABLE toolrail_entries (
    space text COLLATE "C", key text COLLATE "C", value text NOT NULL, unsettled text, PRIMARY KEY (space, key)
  );
  CREATE INDEX toolrail_unsettled ON toolrail_entries (space) WHERE unsettled IS NOT NULL;
  CREATE TABLE toolrail_conversations (space text COLLATE "C" PRIMARY KEY, written_at bigint NOT NULL);
  CREATE INDEX toolrail_written ON toolrail_conversations (written_at);`;

export const SELECT_FORMAT = "SELECT max(version)::text AS version FROM toolrail_format;";

export const SELECT_UNSETTLED = "SELECT unsettled, value FROM toolrail_entries WHERE unsettled IS NOT NULL;";

/** Every transaction takes all its locks at once and in one order, so none can deadlock. */
export const lock = (spaces: readonly string[]): string => `
  SELECT count(pg_advisory_xact_lock(id)) FROM (
    SELECT hashtextextended(space, 'toolrail_entries'::regclass::oid::bigint) AS id
    FROM unnest(${textArray(spaces)}) AS space ORDER BY id
  ) AS ordered;`;

/** One row for each entry, in order. A subquery, unlike a join, is always planned as look-ups in the index. */
export const select = (entries: readonly Names[]): string => `
  SELECT (SELECT value FROM toolrail_entries e WHERE e.space = wanted.space AND e.key = wanted.key) AS value
  FROM ${names(entries)} WITH ORDINALITY AS wanted(space, key, place) ORDER BY place;`;

export function write({ put, removed, conversations }: RowChanges): string {
  const statements = removed.map(
    ({ space, key }) => `DELETE FROM toolrail_entries WHERE space = ${literal(space)} AND key = ${literal(key)};`,
  );
  if (put.length > 0) {
    const rows = put.map((row) => `(${[row.space, row.key, row.value, row.unsettled].map(literal)})`);
    statements.push(`
      INSERT INTO toolrail_entries VALUES ${rows}
      ON CONFLICT (space, key) DO UPDATE SET value = excluded.value, unsettled = excluded.unsettled;`);
  }
  if (conversations.length > 0) {
    statements.push(`
      INSERT INTO toolrail_conversations VALUES ${conversations.map((space) => `(${literal(space)}, ${Date.now()})`)}
      ON CONFLICT (space) DO UPDATE SET written_at = excluded.written_at;`);
  }
  return statements.join("");
}

const isExpired = (cutoff: number): string => `
  written_at < ${cutoff}
  AND NOT EXISTS (SELECT 1 FROM toolrail_entries e WHERE e.space = c.space AND e.unsettled IS NOT NULL)`;

export const selectExpired = (cutoff: number): string =>
  `SELECT space FROM toolrail_conversations c WHERE ${isExpired(cutoff)} ORDER BY written_at LIMIT ${EXPIRY_BATCH};`;

/** Tests each conversation again, since it may have been written before its lock was won. */
export const deleteExpired = (spaces: readonly string[], cutoff: number): string => `
  WITH expired AS (
    DELETE FROM toolrail_conversations c WHERE space = ANY (${textArray(spaces)}) AND ${isExpired(cutoff)} RETURNING space
  ), entries AS (
    DELETE FROM toolrail_entries WHERE space IN (SELECT space FROM expired) RETURNING space
  )
  SELECT count(DISTINCT space)::text AS deleted FROM entries;`;
