import type Database from "libsql";
import { CONVERSATION_SPACE, type StoreEntry } from "../state/store.ts";
import { checkFormat, EXPIRY_BATCH, STORE_FORMAT } from "./durable-store.ts";
import { changedRow, storedName, unsettledEntry } from "./rows.ts";
import type { Work } from "./transaction-queue.ts";

const CREATE_TABLES = `
  CREATE TABLE toolrail_format (version INTEGER NOT NULL);
  INSERT INTO toolrail_format VALUES (${STORE_FORMAT});
  CREATE TABLE toolrail_entries (
    space TEXT NOT NULL, key TEXT NOT NULL, value TEXT NOT NULL, unsettled TEXT, PRIMARY KEY (space, key)
  ) WITHOUT ROWID;
  CREATE INDEX toolrail_unsettled ON toolrail_entries (space) WHERE unsettled IS NOT NULL;
  CREATE TABLE toolrail_conversations (space TEXT PRIMARY KEY, written_at INTEGER NOT NULL) WITHOUT ROWID;
  CREATE INDEX toolrail_written ON toolrail_conversations (written_at);`;

export interface SqliteTables {
  transact(work: Work): void;
  unsettled(): StoreEntry[];
  /** Deletes one batch of old conversations. */
  expire(cutoff: number): { readonly deleted: number; readonly more: boolean };
}

/** Creates the tables or checks their version. Call it, and what it returns, inside a transaction. */
export function sqliteTables(db: Database.Database): SqliteTables {
  if (!db.prepare("SELECT 1 FROM sqlite_schema WHERE name = 'toolrail_format'").get()) db.exec(CREATE_TABLES);
  checkFormat(column(db.prepare("SELECT max(version) FROM toolrail_format"))[0]);

  const select = db.prepare("SELECT value FROM toolrail_entries WHERE space = ? AND key = ?").raw();
  const put = db.prepare("INSERT OR REPLACE INTO toolrail_entries VALUES (?, ?, ?, ?)");
  const remove = db.prepare("DELETE FROM toolrail_entries WHERE space = ? AND key = ?");
  const touch = db.prepare("INSERT OR REPLACE INTO toolrail_conversations VALUES (?, ?)");

  return {
    transact(work) {
      // `work` catches what its jobs throw, and a read that failed must fail the whole transaction.
      let failed: { error: unknown } | undefined;
      const writes = work((space, key) => {
        try {
          const row = select.get([storedName(space), storedName(key)]) as [string] | undefined;
          return row && JSON.parse(row[0]);
        } catch (error) {
          failed ??= { error };
          throw error;
        }
      });
      if (failed) throw failed.error;
      const rows = writes.map(changedRow);
      for (const { space, key, value, unsettled } of rows) {
        if (value === null) remove.run([space, key]);
        else put.run([space, key, value, unsettled]);
      }
      for (const space of new Set(rows.map((row) => row.space)))
        if (space.startsWith(CONVERSATION_SPACE)) touch.run([space, Date.now()]);
    },

    unsettled() {
      const rows = db.prepare("SELECT unsettled, value FROM toolrail_entries WHERE unsettled IS NOT NULL").all();
      return (rows as { unsettled: string; value: string }[]).map(unsettledEntry);
    },

    expire(cutoff) {
      const old = column(
        db.prepare(`
          DELETE FROM toolrail_conversations WHERE space IN (
            SELECT space FROM toolrail_conversations c WHERE written_at < ${cutoff} AND NOT EXISTS (
              SELECT 1 FROM toolrail_entries INDEXED BY toolrail_unsettled WHERE space = c.space AND unsettled IS NOT NULL
            ) LIMIT ${EXPIRY_BATCH}
          ) RETURNING space`),
      );
      const clear = db.prepare("DELETE FROM toolrail_entries WHERE space = ?");
      let deleted = 0;
      for (const space of old) if (clear.run([space]).changes > 0) deleted++;
      return { deleted, more: old.length === EXPIRY_BATCH };
    },
  };
}

function column(statement: Database.Statement): unknown[] {
  return statement.pluck().all();
}
