import pg from "pg";
import { CONVERSATION_SPACE } from "../state/store.ts";
import { EXPIRY_BATCH, STORE_FORMAT } from "./durable-store.ts";

// Values are always bound. Statements that lock and read are joined into one message, which takes no parameters: they
// hold only names, which rows.ts has made short and ASCII.
const textArray = (texts: readonly string[]): string => `ARRAY[${texts.map(pg.escapeLiteral).join(",")}]::text[]`;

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

const LOCK_ID = "hashtextextended(space, 'toolrail_entries'::regclass::oid::bigint)";

/** Every transaction takes all its locks at once and in one order, so none can deadlock. */
export const lock = (spaces: readonly string[]): string => `
  SELECT count(pg_advisory_xact_lock(id)) FROM (
    SELECT ${LOCK_ID} AS id
    FROM unnest(${textArray(spaces)}) AS space ORDER BY id
  ) AS ordered;`;

/** One row for each entry, in order. A subquery, unlike a join, is always planned as look-ups in the index. */
export const select = (entries: readonly Names[]): string => `
  SELECT (SELECT value FROM toolrail_entries e WHERE e.space = wanted.space AND e.key = wanted.key) AS value
  FROM ${names(entries)} WITH ORDINALITY AS wanted(space, key, place) ORDER BY place;`;

const CHANGES = `changes AS (
    SELECT * FROM json_to_recordset($1::json) AS changed(space text, key text, value text, unsettled text)
  )`;

/** The rows to delete are found one by one, so that the plan never scans the table. */
const applyChanges = (condition: string): string => `put AS (
    INSERT INTO toolrail_entries SELECT * FROM changes WHERE value IS NOT NULL AND ${condition}
    ON CONFLICT (space, key) DO UPDATE SET value = excluded.value, unsettled = excluded.unsettled
  ), removed AS (
    DELETE FROM toolrail_entries WHERE ctid = ANY (ARRAY(
      SELECT (SELECT ctid FROM toolrail_entries e WHERE e.space = changes.space AND e.key = changes.key)
      FROM changes WHERE value IS NULL AND ${condition}
    ))
  )`;

/** Takes the changed rows as JSON, and the time. The caller holds the locks. */
export const WRITE = `
  WITH ${CHANGES}, ${applyChanges("true")}
  INSERT INTO toolrail_conversations
  SELECT DISTINCT space, $2::bigint FROM changes WHERE starts_with(space, '${CONVERSATION_SPACE}')
  ON CONFLICT (space) DO UPDATE SET written_at = excluded.written_at`;

/** An entry as a transaction took it to be. */
export interface ReadRow extends Names {
  readonly value: string | null;
}

/** A conversation that was written, with no `key`. Else an entry that was not as it was read, with its value. */
export interface Verdict {
  readonly space: string;
  readonly key: string | null;
  readonly value: string | null;
}

/**
 * Takes the changed rows of conversations, the time and the rows that were read. It writes each conversation whose
 * reads were right and whose lock is free. The statement's snapshot is older than its locks, but every commit in a
 * conversation also writes its row in toolrail_conversations: if that is still the version seen, none came between.
 */
export const CHECK_AND_WRITE = `
  WITH ${CHANGES}, checked AS MATERIALIZED (
    SELECT space, key, value AS expected,
      (SELECT value FROM toolrail_entries e WHERE e.space = seen.space AND e.key = seen.key) AS value
    FROM json_to_recordset($3::json) AS seen(space text, key text, value text)
  ), stale AS (
    SELECT space, key, value FROM checked WHERE value IS DISTINCT FROM expected
  ), locked AS MATERIALIZED (
    SELECT space, (SELECT xmin FROM toolrail_conversations c WHERE c.space = fresh.space) AS version
    FROM (SELECT space FROM changes EXCEPT SELECT space FROM stale) AS fresh
    WHERE pg_try_advisory_xact_lock(${LOCK_ID})
  ), touched AS (
    UPDATE toolrail_conversations c SET written_at = $2::bigint
    WHERE space = ANY (ARRAY(SELECT space FROM locked)) AND xmin = (SELECT version FROM locked WHERE space = c.space)
    RETURNING space
  ), created AS (
    INSERT INTO toolrail_conversations SELECT space, $2::bigint FROM locked WHERE version IS NULL
    ON CONFLICT DO NOTHING RETURNING space
  ), won AS (
    SELECT space FROM touched UNION ALL SELECT space FROM created
  ), ${applyChanges("space IN (SELECT space FROM won)")}
  SELECT space, key, value FROM stale UNION ALL SELECT space, NULL, NULL FROM won`;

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
