import { entryId } from "../state/store.ts";
import { type EntryCache, parseEntry } from "./entry-cache.ts";
import type { Send } from "./postgres-connection.ts";
import * as sql from "./postgres-sql.ts";
import { changedRow, storedName } from "./rows.ts";
import type { Work } from "./transaction-queue.ts";

/**
 * Runs `work` until all it reads has been fetched under the locks of all the spaces it touches, then commits.
 * That is three round trips, and one more each time a fetched value leads to a key that the cache did not.
 */
export async function postgresTransaction(send: Send, cache: EntryCache, timeoutMs: number, work: Work): Promise<void> {
  const spaces = new Set<string>();
  const wanted = new Map<string, { space: string; key: string }>();
  const fetched = new Map<string, string | null>();
  let locked = 0;
  for (;;) {
    const writes = work((space, key) => {
      const id = entryId(space, key);
      spaces.add(space);
      if (!wanted.has(id)) wanted.set(id, { space, key });
      const text = fetched.get(id);
      return parseEntry(text === undefined ? cache.get(space, key) : text);
    });
    for (const { space } of writes) spaces.add(space);

    if (spaces.size === locked && wanted.size === fetched.size) {
      const rows = writes.map(changedRow);
      if (rows.length > 0) await send(sql.WRITE, [JSON.stringify(rows), Date.now()]);
      if (locked > 0) await send("COMMIT");
      for (const [index, { space, key }] of writes.entries()) cache.set(space, key, rows[index]?.value ?? null);
      return;
    }
    let opening = "";
    if (spaces.size > locked) {
      // Adding a lock to those held could deadlock, so start again with all of them.
      opening = `${locked > 0 ? "ROLLBACK;" : ""}${sql.begin(timeoutMs)}${sql.lock([...spaces].map(storedName))}`;
      locked = spaces.size;
      fetched.clear();
    }
    const missing = [...wanted].filter(([id]) => !fetched.has(id));
    const names = missing.map(([, { space, key }]) => ({ space: storedName(space), key: storedName(key) }));
    const rows = await send<{ value: string | null }>(opening + sql.select(names));
    for (const [index, [id, { space, key }]] of missing.entries()) {
      const { value } = rows[index] as { value: string | null };
      fetched.set(id, value);
      cache.set(space, key, value);
    }
  }
}
