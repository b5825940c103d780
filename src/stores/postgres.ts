import pg from "pg";
import manifest from "pg/package.json" with { type: "json" };
import { StoreError, UsageError } from "../errors.ts";
import { isRecord } from "../json.ts";
import { checkPeer } from "../runtime/peers.ts";
import { expiryTime } from "../state/memory-store.ts";
import {
  checkedTimeout,
  checkFormat,
  type DurableStore,
  type DurableStoreOptions,
  EXPIRY_BATCH,
} from "./durable-store.ts";
import { EntryCache } from "./entry-cache.ts";
import { type PostgresPool, type Send, withConnection } from "./postgres-connection.ts";
import { OptimisticCommits } from "./postgres-optimistic.ts";
import * as sql from "./postgres-sql.ts";
import { postgresTransaction } from "./postgres-transaction.ts";
import { unsettledEntry } from "./rows.ts";
import { TransactionQueue } from "./transaction-queue.ts";

export type { DurableStore, DurableStoreOptions };

/**
 * A store in PostgreSQL, for any number of machines. Takes a connection string, or a `Pool` from `pg` that stays
 * yours to end. It connects, and creates its tables, on first use.
 */
export function postgresStore(database: string | PostgresPool, options: DurableStoreOptions = {}): DurableStore {
  checkPeer("pg", manifest);
  const timeoutMs = checkedTimeout(options);
  const { pool, end } = openPool(database, timeoutMs);
  let ready: Promise<void> | undefined;
  let closed: Promise<void> | undefined;

  async function connected<T>(body: (send: Send) => Promise<T>): Promise<T> {
    if (closed) throw new StoreError("The PostgreSQL store cannot be used: it was closed.");
    ready ??= withConnection(pool, timeoutMs, (send) => setUp(send, timeoutMs)).catch((error) => {
      ready = undefined;
      throw error;
    });
    await ready;
    return withConnection(pool, timeoutMs, body);
  }

  const cache = new EntryCache();
  const queue = new TransactionQueue((work) => connected((send) => postgresTransaction(send, cache, timeoutMs, work)));
  const optimistic = new OptimisticCommits(connected, cache, (lane, work) => queue.add(lane, work));
  return {
    transact: (work) => optimistic.add(work),
    unsettled: () =>
      connected(async (send) =>
        (await send<{ unsettled: string; value: string }>(sql.SELECT_UNSETTLED)).map(unsettledEntry),
      ),
    async expire(before) {
      const cutoff = expiryTime(before);
      for (let total = 0; ; ) {
        const { deleted, more } = await connected((send) => expireBatch(send, timeoutMs, cutoff));
        total += deleted;
        if (!more) return total;
      }
    },
    async close() {
      await optimistic.idle();
      await queue.idle();
      closed ??= end();
      await closed;
    },
  };
}

function openPool(database: unknown, timeoutMs: number): { pool: PostgresPool; end: () => Promise<void> } {
  if (isRecord(database) && "totalCount" in database) {
    return { pool: database as unknown as PostgresPool, end: async () => {} };
  }
  // Given nothing, pg would quietly connect to whatever database the environment names.
  if (typeof database !== "string" || !/^postgres(ql)?:\/\//i.test(database.trim())) {
    throw new UsageError(
      'postgresStore() takes a connection string that starts with "postgres://", or a Pool from pg.',
    );
  }
  const pool = new pg.Pool({
    connectionString: database.trim(),
    connectionTimeoutMillis: timeoutMs,
    fallback_application_name: "toolrail",
    allowExitOnIdle: true,
  });
  // The pool drops an idle connection that breaks. The next transaction reports the outage, if it lasts.
  pool.on("error", () => {});
  return { pool, end: () => pool.end() };
}

/** Looks before it creates, so that a role with no right to create tables can use existing ones. */
async function setUp(send: Send, timeoutMs: number): Promise<void> {
  const exists = (await send(sql.begin(timeoutMs) + sql.LOCK_AND_FIND_TABLES)).length > 0;
  const [format] = await send<{ version: string }>(`${exists ? "" : sql.CREATE_TABLES}${sql.SELECT_FORMAT} COMMIT`);
  checkFormat(format?.version);
}

async function expireBatch(send: Send, timeoutMs: number, cutoff: number): Promise<{ deleted: number; more: boolean }> {
  const spaces = (await send<{ space: string }>(sql.selectExpired(cutoff))).map(({ space }) => space);
  const [row] = await send<{ deleted: string }>(
    `${sql.begin(timeoutMs)}${sql.lock(spaces)}${sql.deleteExpired(spaces, cutoff)} COMMIT`,
  );
  return { deleted: Number(row?.deleted), more: spaces.length === EXPIRY_BATCH };
}
