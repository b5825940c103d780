import { describe, expect, it, vi } from "vitest";
import { get, increment, put } from "../../test/support/store-entries.ts";
import { besideCheckpointStore, memoryStore } from "./memory-store.ts";

const [A, B, C, D] = ["a", "b", "c", "d"].map((id) => `conversation:${id}`);

describe("memoryStore", () => {
  it("refuses a whole transaction when full, names the remedy and forgets nothing", async () => {
    const store = memoryStore({ maxEntries: 2 });
    await increment(store, A, B);
    await expect(increment(store, A, C)).rejects.toThrow(/full \(2 entries\).*expire.*maxEntries.*toolrail\/sqlite/);
    expect([await get(store, A, "n"), await get(store, B, "n"), await get(store, C, "n")]).toEqual([1, 1, undefined]);
  });

  it("still takes updates and swaps when full, and new entries after an expiry", async () => {
    const store = memoryStore({ maxEntries: 2 });
    await increment(store, A, B);
    await increment(store, A, B);
    await put(store, { space: C, key: "n", value: 1 }, { space: A, key: "n", value: undefined });
    expect(await store.expire(new Date(Date.now() + 1000))).toBe(2);
    await increment(store, A, D);
    expect(await get(store, D, "n")).toBe(1);
  });

  it.each([0, -1, Number.NaN])("rejects maxEntries: %s", (maxEntries) => {
    expect(() => memoryStore({ maxEntries })).toThrow("maxEntries must be at least 1");
  });
});

describe("besideCheckpointStore", () => {
  const fill = (store, space, count) =>
    put(store, ...Array.from({ length: count }, (_, index) => ({ space, key: `${index}`, value: 1 })));

  it("forgets the least recently used conversation whole, and says so", async () => {
    const onForget = vi.fn();
    const store = besideCheckpointStore({ maxEntries: 10, onForget });
    for (const space of ["shared", A, B]) await fill(store, space, 3);
    await get(store, A, "0");
    expect(onForget).not.toHaveBeenCalled();

    await fill(store, C, 3);
    expect([await get(store, B, "0"), await get(store, B, "2")]).toEqual([undefined, undefined]);
    expect([await get(store, A, "2"), await get(store, C, "2"), await get(store, "shared", "2")]).toEqual([1, 1, 1]);
    await fill(store, D, 3);
    expect(await get(store, A, "0")).toBeUndefined();
    expect(onForget).toHaveBeenCalled();
  });

  it("grows rather than forget a conversation that is in use or being written", async () => {
    const store = besideCheckpointStore({ maxEntries: 4, isInUse: (id) => id === "a" });
    await fill(store, A, 2);
    await fill(store, B, 1);
    await fill(store, C, 1);
    await fill(store, C, 9);
    expect([await get(store, A, "0"), await get(store, B, "0"), await get(store, C, "0")]).toEqual([1, undefined, 1]);
  });
});
