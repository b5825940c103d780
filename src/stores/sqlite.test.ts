import { copyFileSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import Database from "libsql";
import { describe, expect, it } from "vitest";
import { openStore, scratchFile } from "../../test/support/databases.ts";
import { get, increment, SAMPLE_ENTRIES } from "../../test/support/store-entries.ts";
import { sqliteStore } from "./sqlite.ts";

const A = "conversation:a";

function sampleFile() {
  const path = scratchFile("store.db");
  copyFileSync(new URL("samples/format-1.sqlite", import.meta.url), path);
  return path;
}

describe("sqliteStore", () => {
  it("opens the sample of format 1", async () => {
    const store = openStore(sampleFile());
    for (const { space, key, value } of SAMPLE_ENTRIES) expect(await get(store, space, key)).toEqual(value);
    expect(await store.unsettled()).toEqual([{ ...SAMPLE_ENTRIES[1], unsettled: undefined }]);
    expect(await store.expire(new Date("2100-01-01"))).toBe(1);
  });

  it("will not open a newer format", () => {
    const path = sampleFile();
    new Database(path).exec("UPDATE toolrail_format SET version = 2");
    expect(() => sqliteStore(path)).toThrow(/store\.db.*format 2.*reads format 1\. Upgrade toolrail/);
  });

  it("finishes what is under way before it closes, and refuses what comes after", async () => {
    const path = scratchFile("störe #1?.db");
    const store = sqliteStore(path);
    await Promise.all([increment(store, A), store.close(), store.close()]);
    await expect(increment(store, A)).rejects.toThrow("it was closed");
    expect(await get(openStore(path), A, "n")).toBe(1);
  });

  it("says what is wrong with a path, and leaves another kind of file as it is", () => {
    const path = scratchFile("notes.txt");
    writeFileSync(path, "These are notes, not a database.");
    expect(() => sqliteStore(path)).toThrow(/notes\.txt.*not a database/);
    expect(readFileSync(path, "utf8")).toBe("These are notes, not a database.");
    expect(() => sqliteStore(join(dirname(path), "missing", "a.db"))).toThrow("in a folder that exists");
    expect(() => sqliteStore(dirname(path))).toThrow("it must be a file");
    for (const none of ["", ":memory:", undefined]) expect(() => sqliteStore(none)).toThrow("use memoryStore()");
    expect(() => sqliteStore(path, { timeoutMs: 0 })).toThrow("timeoutMs must be");
  });

  it("refuses while the file stays locked, and works again when it is free", async () => {
    const path = scratchFile("store.db");
    const other = new Database(path);
    other.exec("BEGIN EXCLUSIVE");
    const store = openStore(path, { timeoutMs: 50 });
    await expect(increment(store, A)).rejects.toThrow("it stayed locked for 50 ms");
    other.exec("ROLLBACK");
    await increment(store, A);
    expect(await get(store, A, "n")).toBe(1);
  });

  it("waits for a lock without blocking the event loop", async () => {
    const path = scratchFile("store.db");
    const store = openStore(path);
    const other = new Database(path);
    other.exec("BEGIN EXCLUSIVE");
    setTimeout(() => other.exec("ROLLBACK"), 30);
    await increment(store, A);
    expect(await get(store, A, "n")).toBe(1);
  });

  it("keeps no part of a transaction whose last write fails, and recovers", async () => {
    const path = scratchFile("store.db");
    const store = openStore(path);
    new Database(path).exec(`CREATE TRIGGER full BEFORE INSERT ON toolrail_entries WHEN new.space = 'last'
      BEGIN SELECT RAISE(FAIL, 'no room'); END`);
    await expect(increment(store, A, "last")).rejects.toThrow("no room");
    await increment(store, A);
    expect(await get(store, A, "n")).toBe(1);
  });

  it("never takes a damaged entry for a missing one, even if the work catches the error", async () => {
    const path = scratchFile("store.db");
    const store = openStore(path);
    await increment(store, A);
    new Database(path).exec("UPDATE toolrail_entries SET value = '{'");
    const careless = (read) => {
      try {
        read(A, "n");
      } catch {}
      return [{ space: A, key: "n", value: 0 }];
    };
    await expect(store.transact(careless)).rejects.toThrow("cannot be used");
  });
});
