import { strictEqual } from "node:assert/strict";
import { join } from "node:path";
import pg from "pg";
import type { Conversation, Store } from "../../src/index.ts";
import type { DurableStore } from "../../src/stores/durable-store.ts";
import { importBuilt } from "../harness/built.ts";
import { type Contender, race } from "../harness/race.ts";
import { scratchFolder } from "../harness/scratch-folder.ts";
import { formatNumber, formatSpread, type Row } from "../harness/table.ts";

const { definePolicy, openConversation } = await importBuilt("index.js");

const POSTGRES_URL = process.env.TOOLRAIL_TEST_POSTGRES_URL;
const CALLS_A_BATCH = 5;
const MAX = 1e9;
const SHARE_OF_BARE = 0.5;

const LOADS = {
  serial: { label: "one call at a time", conversations: 1, scope: "conversation" },
  apart: { label: "16 conversations at once, a limit each", conversations: 16, scope: "conversation" },
  shared: { label: "16 conversations at once, one shared limit", conversations: 16, scope: "shared" },
} as const;

type Load = (typeof LOADS)[keyof typeof LOADS];

async function sqlite(load: Load): Promise<Contender> {
  const { sqliteStore } = await importBuilt("stores/sqlite.js");
  const path = join(scratchFolder(), "claims.db");
  return claiming(() => sqliteStore(path), load);
}

async function postgres(load: Load): Promise<Contender> {
  const { postgresStore } = await importBuilt("stores/postgres.js");
  return claiming(() => postgresStore(POSTGRES_URL ?? ""), load);
}

/** What the server can do: each of 16 connections commits an update of a row of its own, in one round trip. */
async function bareRows(): Promise<Contender> {
  const count = LOADS.apart.conversations;
  const pool = new pg.Pool({ connectionString: POSTGRES_URL, max: count });
  const table = `bench_${crypto.randomUUID().replaceAll("-", "")}`;
  await pool.query(`CREATE TABLE ${table} (id integer PRIMARY KEY, total bigint NOT NULL);
    INSERT INTO ${table} SELECT id, 0 FROM generate_series(0, ${count - 1}) AS id`);
  const add = async (_: unknown, id: number): Promise<void> => {
    for (let call = 0; call < CALLS_A_BATCH; call++)
      strictEqual((await pool.query(`UPDATE ${table} SET total = total + 1 WHERE id = $1`, [id])).rowCount, 1);
  };
  return {
    run: () => Promise.all(Array.from({ length: count }, add)).then(() => count * CALLS_A_BATCH),
    close: () => pool.query(`DROP TABLE ${table}`).then(() => pool.end()),
  };
}

function claiming(connect: () => DurableStore, { conversations: count, scope }: Load): Contender {
  const name = `bench-${crypto.randomUUID()}`;
  const rules = { budget: { tools: "pay", limit: { max: MAX, sum: "args.amount", scope } } };
  const policy = definePolicy({ version: 1, name, rules });
  const open = (store: Store, index: number): Conversation =>
    openConversation(policy, { tools: ["pay"], store, id: `${name}-${index}` });
  const store = connect();
  const conversations = Array.from({ length: count }, (_, index) => open(store, index));
  let paidByEach = 0;
  return {
    async run() {
      await Promise.all(
        conversations.map(async (conversation) => {
          for (let call = 0; call < CALLS_A_BATCH; call++) strictEqual(await pay(conversation, 1), "succeeded");
        }),
      );
      paidByEach += CALLS_A_BATCH;
      return count * CALLS_A_BATCH;
    },
    // Every claim reached the database if a new connection finds exactly the rest of the budget.
    async close() {
      await store.close();
      const again = connect();
      const left = MAX - paidByEach * (scope === "shared" ? count : 1);
      strictEqual(await pay(open(again, 0), left + 1), "refused");
      strictEqual(await pay(open(again, 0), left), "succeeded");
      await again.close();
    },
  };
}

async function pay(conversation: Conversation, amount: number): Promise<string | undefined> {
  const { results } = await conversation.runStep([{ tool: "pay", args: { amount } }], () => "Paid.");
  return results[0]?.status;
}

const STORES = [
  ["sqlite", "SQLite", sqlite] as const,
  ...(POSTGRES_URL ? [["postgres", "PostgreSQL", postgres] as const] : []),
];

const BARE = { name: "postgres-bare", measure: "Bare one-row transactions a second, 16 at once", start: bareRows };

const CASES = [
  ...STORES.flatMap(([store, title, start]) =>
    Object.entries(LOADS).map(([name, load]) => ({
      name: `${store}-${name}`,
      measure: `Claims a second on ${title}: ${load.label}`,
      start: () => start(load),
    })),
  ),
  ...(POSTGRES_URL ? [BARE] : []),
];

export const contenders = Object.fromEntries(CASES.map(({ name, start }) => [name, start]));

export async function measure(): Promise<Row[]> {
  // The time goes in waiting for the disk and the server, which CPU time would leave out.
  const times = await race(import.meta.url, contenders, { clock: "wall", roundMs: 400, rounds: 9 });
  const rows = CASES.map(({ name, measure }): Row => {
    const { median, spread } = times[name] as (typeof times)[string];
    const figure = `${formatNumber(1e6 / median)} ${formatSpread(spread)}`;
    if (name !== "postgres-apart" && name !== "postgres-shared") return { measure, figure };
    const share = (times[BARE.name]?.median ?? Number.NaN) / median;
    const target = { text: `${SHARE_OF_BARE}× or more`, met: share >= SHARE_OF_BARE };
    return { measure, figure, ratio: `${share.toFixed(2)}× bare`, target };
  });
  if (POSTGRES_URL) return rows;
  console.error("To measure PostgreSQL too, run: scripts/with-postgres.sh npm run bench");
  return [...rows, { measure: "Claims a second on PostgreSQL", figure: "not measured" }];
}
