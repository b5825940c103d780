import type { Json } from "../json.ts";
import { entryId } from "../state/store.ts";
import type { Send } from "./postgres-connection.ts";
import * as sql from "./postgres-sql.ts";
import { rowChanges, storedName } from "./rows.ts";
import type { Work } from "./transaction-queue.ts";

/**
 * Runs `work` until all it reads has been fetched under the locks of all the spaces it touches, then commits.
 * That is two round trips, and one more each time a fetched value leads to another key or space.
 */
export async function postgresTransaction(send: Send, timeoutMs: number, work: Work): Promise<void> {
  const spaces = new Set<string>();
  const wanted = new Map<string, { space: string; key: string }>();
  const fetched = new Map<string, Json | undefined>();
  let locked = 0;
  for (;;) {
    const writes = work((space, key) => {
      const id = entryId(space, key);
      spaces.add(space);
      if (!wanted.has(id)) wanted.set(id, { space: storedName(space), key: storedName(key) });
      return fetched.get(id);
    });
    for (const { space } of writes) spaces.add(space);

    if (spaces.size === locked && wanted.size === fetched.size) {
      if (locked > 0) await send(`${sql.write(rowChanges(writes))} COMMIT`);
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
    const rows = await send<{ value: string | null }>(opening + sql.select(missing.map(([, names]) => names)));
    for (const [index, [id]] of missing.entries()) {
      const { value } = rows[index] as { value: string | null };
      fetched.set(id, value === null ? undefined : JSON.parse(value));
    }
  }
}
