import { readFileSync } from "node:fs";
import pg from "pg";
import { describe, expect, it, onTestFinished, vi } from "vitest";
import { databaseProxy } from "../../test/support/database-proxy.ts";
import { noPostgres, openStore, query, scratchSchema } from "../../test/support/databases.ts";
import { get, increment, put, SAMPLE_ENTRIES } from "../../test/support/store-entries.ts";
import { postgresStore } from "./postgres.ts";
import { lock } from "./postgres-sql.ts";

const A = "conversation:a";
const B = "conversation:b";
const BLOCKED = "SELECT 1 FROM pg_locks WHERE NOT granted AND pg_backend_pid() = ANY (pg_blocking_pids(pid))";
const times = (count, make) => Promise.all(Array.from({ length: count }, (_, index) => make(index)));

async function sampleSchema() {
  const url = await scratchSchema();
  await query(url, readFileSync(new URL("samples/format-1.postgres.sql", import.meta.url), "utf8"));
  return url;
}

/** Holds a space's lock, as another process in mid-transaction would. */
async function hold(url, space) {
  const client = new pg.Client(url);
  await client.connect();
  onTestFinished(() => client.end());
  await client.query(`BEGIN; ${lock([space])}`);
  return client;
}

it("postgresStore never falls back to a default database", () => {
  for (const database of [undefined, "", "toolrail.db", {}, new pg.Client()]) {
    expect(() => postgresStore(database)).toThrow("takes a connection string");
  }
});

describe.skipIf(noPostgres)("postgresStore (needs TOOLRAIL_TEST_POSTGRES_URL)", () => {
  it("opens the sample of format 1", async () => {
    const store = openStore(await sampleSchema());
    for (const { space, key, value } of SAMPLE_ENTRIES) expect(await get(store, space, key)).toEqual(value);
    expect(await store.unsettled()).toEqual([{ ...SAMPLE_ENTRIES[1], unsettled: undefined }]);
    expect(await store.expire(new Date("2100-01-01"))).toBe(1);
  });

  it("will not open a newer format", async () => {
    const url = await sampleSchema();
    await query(url, "UPDATE toolrail_format SET version = 2");
    await expect(increment(openStore(url), A)).rejects.toThrow(/format 2.*reads format 1\. Upgrade toolrail/);
  });

  it("creates its tables once when many start together", async () => {
    const url = await scratchSchema();
    await times(12, () => increment(openStore(url), A));
    expect(await get(openStore(url), A, "n")).toBe(12);
    expect((await query(url, "SELECT version FROM toolrail_format")).rows).toEqual([{ version: 1 }]);
  });

  it("works on the application's pool, whatever its isolation level, and leaves it open and as it was", async () => {
    const pool = new pg.Pool({ connectionString: await scratchSchema(), max: 3 });
    onTestFinished(() => pool.end());
    pool.on("connect", (client) => client.query("SET default_transaction_isolation = 'repeatable read'"));
    const stores = await times(4, () => postgresStore(pool, { timeoutMs: 60_000 }));
    await times(4, async (index) => {
      for (let round = 0; round < 10; round++) await increment(stores[index], A);
    });
    expect(await get(stores[0], A, "n")).toBe(40);
    await times(4, (index) => stores[index].close());
    await expect(increment(stores[0], A)).rejects.toThrow("it was closed");
    expect((await pool.query("SHOW statement_timeout")).rows).toEqual([{ statement_timeout: "0" }]);
  });

  it("takes one round trip for many conversations, and three for many claims on a shared limit", async () => {
    const proxy = await databaseProxy(await scratchSchema());
    const store = openStore(proxy.url);
    await increment(store, A);
    proxy.queries.length = 0;
    await times(30, (index) => increment(store, index < 5 ? A : `conversation:${index}`));
    expect(proxy.queries).toHaveLength(1);
    await times(30, (index) => increment(store, `conversation:${index}`, "shared"));
    expect(proxy.queries).toHaveLength(4);
    expect(await get(openStore(proxy.url), A, "n")).toBe(6);
  });

  it("takes one more round trip after another process has written, and never acts on what it had cached", async () => {
    const url = await scratchSchema();
    const proxy = await databaseProxy(url);
    const [store, other] = [openStore(proxy.url), openStore(url)];
    await increment(store, A);
    await increment(other, A);
    proxy.queries.length = 0;
    await increment(store, A);
    expect([proxy.queries.length, await get(other, A, "n")]).toEqual([2, 3]);
    await other.expire(new Date(Date.now() + 1000));
    expect(await get(store, A, "n")).toBeUndefined();
  });

  it.each([
    ["read committed", true],
    ["read committed", false],
    ["repeatable read", true],
  ])("loses no commit that lands after a statement's snapshot (%s, known: %s)", async (level, isKnown) => {
    const url = await scratchSchema();
    const pool = new pg.Pool({ connectionString: url });
    onTestFinished(() => pool.end());
    pool.on("connect", (client) => client.query(`SET default_transaction_isolation = '${level}'`));
    const store = postgresStore(pool, { timeoutMs: 60_000 });
    await increment(store, isKnown ? A : B);
    // With no lock of the conversation's, the statement gets as far as this row, and waits there.
    const other = await hold(url, "unrelated");
    await other.query(`
      INSERT INTO toolrail_conversations VALUES ('${A}', 1) ON CONFLICT (space) DO UPDATE SET written_at = 1;
      INSERT INTO toolrail_entries VALUES ('${A}', 'n', '10') ON CONFLICT (space, key) DO UPDATE SET value = '10'`);
    const racing = increment(store, A);
    await vi.waitUntil(async () => (await other.query(BLOCKED)).rowCount, { timeout: 30_000 });
    await other.query("COMMIT");
    await racing;
    expect(await get(store, A, "n")).toBe(11);
  });

  it("sends values apart from its statements", async () => {
    const pool = new pg.Pool({ connectionString: await scratchSchema() });
    onTestFinished(() => pool.end());
    const sent = [];
    pool.on("connect", (client) => sent.push(vi.spyOn(client, "query")));
    const store = postgresStore(pool, { timeoutMs: 60_000 });
    for (const space of [A, "shared"]) await put(store, { space, key: "k", value: "a secret" });
    expect(sent.flatMap(({ mock }) => mock.calls.map(([statement]) => statement)).join()).not.toContain("a secret");
    expect(await get(store, "shared", "k")).toBe("a secret");
  });

  it("touches as many rows for a claim after a long history as after a short one", async () => {
    const pool = new pg.Pool({ connectionString: await scratchSchema(), max: 1 });
    onTestFinished(() => pool.end());
    const store = postgresStore(pool, { timeoutMs: 60_000 });
    await put(store, ...Array.from({ length: 5000 }, (_, index) => ({ space: A, key: `${index}`, value: index })));
    await pool.query("ANALYZE toolrail_entries");
    async function rowsRead() {
      await pool.query("SELECT pg_stat_force_next_flush()");
      const { rows } = await pool.query(`SELECT seq_tup_read + idx_tup_fetch AS n FROM pg_stat_user_tables
        WHERE relid = 'toolrail_entries'::regclass`);
      return Number(rows[0].n);
    }
    const before = await rowsRead();
    await increment(store, A);
    await increment(store, A);
    await put(store, { space: A, key: "7", value: undefined });
    await put(store, { space: A, key: "8", value: undefined }, { space: "shared", key: "n", value: 1 });
    expect((await rowsRead()) - before).toBeLessThan(10);
  });

  it("serves other conversations while more calls than it has connections wait for one", async () => {
    const url = await scratchSchema();
    const store = openStore(url);
    await increment(store, A);
    const holder = await hold(url, A);
    const finished = vi.fn();
    const waiting = times(50, () => increment(store, A).then(finished));
    await increment(store, B);
    expect(finished).not.toHaveBeenCalled();
    await holder.query("COMMIT");
    await waiting;
    expect(await get(store, A, "n")).toBe(51);
  });

  it("spares a conversation that is written while expiry waits for its lock", async () => {
    const url = await scratchSchema();
    const store = openStore(url);
    await increment(store, A);
    const holder = await hold(url, A);
    const expiry = store.expire(new Date(Date.now() + 1000));
    await vi.waitUntil(async () => (await holder.query(BLOCKED)).rowCount, { timeout: 30_000 });
    await holder.query("UPDATE toolrail_conversations SET written_at = written_at + 60000; COMMIT");
    expect(await expiry).toBe(0);
    expect(await get(store, A, "n")).toBe(1);
  });

  it("says so while the database is down, from the start or later, and works when it returns", async () => {
    const proxy = await databaseProxy(await scratchSchema());
    const store = openStore(proxy.url);
    for (const count of [1, 2]) {
      await proxy.stop();
      await expect(increment(store, A)).rejects.toThrow("The PostgreSQL store cannot be used");
      await expect(increment(store, A)).rejects.toThrow(/cannot be used: connect ECONNREFUSED 127\.0\.0\.1:\d+$/);
      await proxy.restore();
      await increment(store, A);
      expect(await get(store, A, "n")).toBe(count);
    }
  });

  it("survives a connection that breaks in mid-transaction", async () => {
    const proxy = await databaseProxy(await scratchSchema());
    const store = openStore(proxy.url);
    await increment(store, A);
    proxy.hang("INSERT");
    proxy.queries.length = 0;
    const refused = expect(increment(store, A, "shared")).rejects.toThrow("cannot be used");
    await vi.waitUntil(() => proxy.queries.length === 2, { timeout: 30_000 });
    await proxy.stop();
    await refused;
    await proxy.restore();
    expect(await get(store, A, "n")).toBe(1);
  });

  it("gives up on all that wait for a hung database after one time-out, and the server frees their locks", async () => {
    const url = await scratchSchema();
    await increment(openStore(url), A);
    const proxy = await databaseProxy(url);
    const store = openStore(proxy.url, { timeoutMs: 2000 });
    await get(store, A, "n");
    proxy.hang("INSERT");
    proxy.queries.length = 0;
    await times(200, () => expect(increment(store, A, "shared")).rejects.toThrow("no answer within 2000 ms"));
    expect(proxy.queries).toHaveLength(2);

    // The server has not seen the connection close, and still the lock is free.
    await increment(openStore(url), A);
    await proxy.restore();
    expect(await get(store, A, "n")).toBe(2);
  });

  it("gives up on all conversations after one time-out", async () => {
    const proxy = await databaseProxy(await scratchSchema());
    const store = openStore(proxy.url, { timeoutMs: 2000 });
    await increment(store, A);
    proxy.hang();
    proxy.queries.length = 0;
    await times(200, (index) => expect(increment(store, `conversation:${index}`)).rejects.toThrow("no answer within"));
    expect(proxy.queries).toHaveLength(1);
  });

  it("gives up on a pool that has no time-out of its own, and hands back the connection that comes late", async () => {
    const pool = new pg.Pool({ connectionString: await scratchSchema(), max: 1 });
    onTestFinished(() => pool.end());
    const busy = await pool.connect();
    await expect(increment(postgresStore(pool, { timeoutMs: 50 }), A)).rejects.toThrow("no answer within 50 ms");
    busy.release();
    expect((await pool.query("SELECT 1 AS one")).rows).toEqual([{ one: 1 }]);
  });
});
