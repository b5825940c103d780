import { accessSync, constants } from "node:fs";
import { dirname, resolve } from "node:path";
import { setImmediate, setTimeout } from "node:timers/promises";
import Database from "libsql";
import { StoreError, UsageError } from "../errors.ts";
import { errorMessage, isRecord } from "../json.ts";
import { expiryTime } from "../state/memory-store.ts";
import { checkedTimeout, type DurableStore, type DurableStoreOptions } from "./durable-store.ts";
import { type SqliteTables, sqliteTables } from "./sqlite-tables.ts";
import { TransactionQueue } from "./transaction-queue.ts";

export type { DurableStore, DurableStoreOptions };

// Not WAL: the SQLite in libsql (3.45) can lose a commit when two processes write and checkpoint a WAL at once.
const SETTINGS = "PRAGMA journal_mode = PERSIST; PRAGMA journal_size_limit = 1000000; PRAGMA synchronous = FULL";

/** A store in one SQLite file, for any number of processes on one machine. Creates the file, but not its folder. */
export function sqliteStore(path: string, options: DurableStoreOptions = {}): DurableStore {
  if (typeof path !== "string" || path === "" || path === ":memory:") {
    throw new UsageError(
      'sqliteStore() takes the path of a file, such as "toolrail.db". For no file, use memoryStore().',
    );
  }
  // An absolute path is never taken for the URL of a remote database.
  const file = new SqliteFile(resolve(path), checkedTimeout(options));
  const queue = new TransactionQueue((work) => file.transaction((tables) => tables.transact(work)));
  return {
    transact: (work) => queue.add("", work),
    unsettled: () => file.transaction((tables) => tables.unsettled()),
    async expire(before) {
      const cutoff = expiryTime(before);
      for (let total = 0; ; await setImmediate()) {
        const { deleted, more } = await file.transaction((tables) => tables.expire(cutoff));
        total += deleted;
        if (!more) return total;
      }
    },
    async close() {
      await queue.idle();
      file.close();
    },
  };
}

class SqliteFile {
  private readonly path: string;
  private readonly timeoutMs: number;
  private readonly db: Database.Database;
  private tables: SqliteTables | undefined;

  constructor(path: string, timeoutMs: number) {
    this.path = path;
    this.timeoutMs = timeoutMs;
    try {
      accessSync(dirname(path), constants.W_OK);
      this.db = new Database(path);
    } catch (error) {
      throw this.failure("it must be a file, in a folder that exists and can be written to.", error);
    }
    // A wrong file should stop the application at start-up. A busy one is set up by the first transaction.
    try {
      this.attempt(() => {});
    } catch (error) {
      if (isBusy(error)) return;
      this.close();
      throw this.failure(errorMessage(error), error);
    }
  }

  /** Waits for the lock on a timer, since SQLite's own wait would block the event loop. */
  async transaction<T>(body: (tables: SqliteTables) => T): Promise<T> {
    const deadline = performance.now() + this.timeoutMs;
    for (;;) {
      try {
        return this.attempt(body);
      } catch (error) {
        if (!isBusy(error)) throw this.failure(errorMessage(error), error);
        if (performance.now() > deadline) throw this.failure(`it stayed locked for ${this.timeoutMs} ms.`, error);
      }
      await setTimeout(1 + Math.random() * 8);
    }
  }

  close(): void {
    if (this.db.open) this.db.close();
  }

  private attempt<T>(body: (tables: SqliteTables) => T): T {
    if (!this.db.open) throw new Error("it was closed.");
    if (!this.tables) this.db.exec(SETTINGS);
    this.db.exec("BEGIN EXCLUSIVE");
    try {
      this.tables ??= sqliteTables(this.db);
      const result = body(this.tables);
      this.db.exec("COMMIT");
      return result;
    } catch (error) {
      // A libsql statement that has failed keeps its old parameters, so it is never used again.
      this.tables = undefined;
      if (this.db.inTransaction) this.db.exec("ROLLBACK");
      throw error;
    }
  }

  private failure(reason: string, cause: unknown): Error {
    return new StoreError(`The SQLite store ${this.path} cannot be used: ${reason}`, { cause });
  }
}

function isBusy(error: unknown): boolean {
  return isRecord(error) && String(error.code).startsWith("SQLITE_BUSY");
}
