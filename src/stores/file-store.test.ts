import { cpSync, readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, it, vi } from "vitest";
import { scratchFile } from "../../test/support/databases.ts";
import { get, increment, SAMPLE_ENTRIES } from "../../test/support/store-entries.ts";
import { fileStore } from "./file-store.ts";

/** Runs before each operation on the disk. */
const disk = vi.hoisted(() => ({ before: undefined }));
vi.mock("node:fs", async (original) => {
  const fs = await original();
  const names = "existsSync mkdirSync readdirSync readFileSync renameSync rmSync utimesSync writeFileSync".split(" ");
  const watched = (name) => (path, data, options) => {
    disk.before?.();
    return fs[name](path, data, options?.flush ? { ...options, flush: false } : options);
  };
  return { ...fs, ...Object.fromEntries(names.map((name) => [name, watched(name)])) };
});

const [A, B] = ["conversation:a", "shared:b"];
const counts = async (store) => [await get(store, A, "n"), await get(store, B, "n")];

/** Runs `work`, and `interrupt` before its operation number `at`. False if it had fewer. */
async function interrupted(at, work, interrupt) {
  let count = 0;
  disk.before = () => {
    if (count++ < at) return;
    disk.before = undefined;
    interrupt();
  };
  await work().catch((error) => expect(error.message).toContain("killed"));
  disk.before = undefined;
  return count > at;
}

function kill() {
  disk.before = kill;
  throw new Error("killed");
}

function sampleFolder() {
  const folder = scratchFile("store");
  cpSync(new URL("samples/format-1.files", import.meta.url), folder, { recursive: true });
  return folder;
}

it("writes all or nothing, and goes on at once, wherever a process is killed", async () => {
  const seen = new Set();
  for (let at = 0, reached = true; reached; at++) {
    const folder = scratchFile("store");
    reached = await interrupted(at, async () => increment(fileStore(folder), A, B), kill);
    const store = fileStore(folder);
    await increment(store, A, B);
    seen.add(String(await counts(store)));
    await store.unsettled();
    expect(readdirSync(join(folder, "commits"))).toEqual([]);
  }
  expect([...seen]).toEqual(["1,1", "2,2"]);
});

it("loses no write, wherever a process is held up while another makes two", async () => {
  let at = 0;
  for (let reached = true; reached; at++) {
    const folder = scratchFile("store");
    let rivals = [];
    reached = await interrupted(
      at,
      async () => increment(fileStore(folder), A, B),
      () => {
        rivals = [increment(fileStore(folder), A, B), increment(fileStore(folder), B, A)];
      },
    );
    await Promise.all(rivals);
    expect(await counts(fileStore(folder))).toEqual(reached ? [3, 3] : [1, 1]);
  }
  expect(at).toBeGreaterThan(15);
});

it("never expires what another process has just written", async () => {
  for (let at = 0, reached = true; reached; at++) {
    const store = fileStore(scratchFile("store"));
    await increment(store, A);
    const cutoff = new Date(Date.now() + 60_000);
    let rival = Promise.resolve();
    reached = await interrupted(
      at,
      () => store.expire(cutoff),
      () => {
        rival = store.transact(() => [{ space: A, key: "claim", value: 1, unsettled: true }]);
      },
    );
    await rival;
    expect(await get(store, A, "claim")).toBe(reached ? 1 : undefined);
  }
});

it("keeps its files from other users", async () => {
  const folder = scratchFile("store");
  await increment(fileStore(folder), A);
  const [file] = readdirSync(join(folder, "files"));
  expect([folder, join(folder, "files", file)].map((path) => statSync(path).mode & 0o777)).toEqual([0o700, 0o600]);
});

it("opens the sample of format 1, and adds to it", async () => {
  const store = fileStore(sampleFolder());
  for (const { space, key, value } of SAMPLE_ENTRIES) expect(await get(store, space, key)).toEqual(value);
  expect(await store.unsettled()).toEqual([{ ...SAMPLE_ENTRIES[1], unsettled: undefined }]);
  expect(await store.expire(new Date("2100-01-01"))).toBe(1);
});

it.each([
  [(text) => text.replace('"format":1', '"format":2'), /format 2.*reads format 1\. Upgrade toolrail/],
  [(text) => text.slice(0, -9), /conversation-\w+\.json is damaged/],
  [() => "", /is damaged/],
])("refuses a file that it can't read, rather than start anew", async (change, message) => {
  const files = join(sampleFolder(), "files");
  for (const name of readdirSync(files))
    writeFileSync(join(files, name), change(readFileSync(join(files, name), "utf8")));
  await expect(increment(fileStore(join(files, "..")), "conversation:plain")).rejects.toThrow(message);
});

it("says what is wrong with a path", () => {
  const file = scratchFile("notes.txt");
  writeFileSync(file, "");
  expect(() => fileStore(file)).toThrow(/The file store .*notes\.txt cannot be used: ENOTDIR/);
  expect(() => fileStore("")).toThrow("takes the path of a folder");
});
