import { randomUUID } from "node:crypto";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import pg from "pg";
import { onTestFinished } from "vitest";
import type { DurableStore, DurableStoreOptions } from "../../src/stores/durable-store.ts";
import { fileStore } from "../../src/stores/file-store.ts";
import { postgresStore } from "../../src/stores/postgres.ts";
import { sqliteStore } from "../../src/stores/sqlite.ts";

/** scripts/with-postgres.sh sets it. */
const POSTGRES_URL = process.env.TOOLRAIL_TEST_POSTGRES_URL;
export const noPostgres = !POSTGRES_URL;

/** A path in a folder that is removed after the test. */
export function scratchFile(name: string): string {
  const folder = mkdtempSync(join(tmpdir(), "toolrail-"));
  onTestFinished(() => rmSync(folder, { recursive: true, force: true }));
  return join(folder, name);
}

/** The URL of an empty schema that is dropped after the test. */
export async function scratchSchema(): Promise<string> {
  const url = new URL(POSTGRES_URL as string);
  const schema = `toolrail_test_${randomUUID().replaceAll("-", "")}`;
  await query(url.href, `CREATE SCHEMA ${schema}`);
  onTestFinished(async () => void (await query(POSTGRES_URL as string, `DROP SCHEMA ${schema} CASCADE`)));
  url.searchParams.set("options", `-c search_path=${schema}`);
  return url.href;
}

export async function query(url: string, sql: string): Promise<pg.QueryResult> {
  const client = new pg.Client(url);
  await client.connect();
  return client.query(sql).finally(() => client.end());
}

/** Opens a store that is closed after the test. The default time-out is long, for a busy machine. */
export function openStore(location: string, options: DurableStoreOptions = { timeoutMs: 60_000 }): DurableStore {
  const open = location.startsWith("postgres") ? postgresStore : location.endsWith("/") ? fileStore : sqliteStore;
  const store = open(location, options);
  onTestFinished(() => store.close());
  return store;
}

export const databases = [
  { name: "a folder", skip: false, create: async (): Promise<string> => `${scratchFile("store")}/` },
  { name: "SQLite", skip: false, create: async (): Promise<string> => scratchFile("store.db") },
  { name: "PostgreSQL (needs TOOLRAIL_TEST_POSTGRES_URL)", skip: noPostgres, create: scratchSchema },
];
