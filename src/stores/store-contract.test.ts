import { randomBytes } from "node:crypto";
import fc from "fast-check";
import { describe, expect, it, onTestFinished, vi } from "vitest";
import { databases, openStore } from "../../test/support/databases.ts";
import { get, increment, put } from "../../test/support/store-entries.ts";
import { besideCheckpointStore, memoryStore } from "../state/memory-store.ts";

const shared = (store) => async () => {
  const one = store();
  return () => one;
};
// `connect` gives a function that opens another handle on the same empty store, as another process would.
const backends = [
  { name: "memory", skip: false, connect: shared(memoryStore) },
  { name: "memory beside a checkpointer", skip: false, connect: shared(besideCheckpointStore) },
  ...databases.map(({ name, skip, create }) => ({
    name,
    skip,
    connect: () => create().then((location) => () => openStore(location)),
  })),
];

const A = "conversation:a";
const B = "conversation:b";
const times = (count, make) => Promise.all(Array.from({ length: count }, (_, index) => make(index)));

function setClock(date) {
  vi.useFakeTimers({ toFake: ["Date"], now: new Date(date) });
  onTestFinished(() => void vi.useRealTimers());
}

for (const { name, skip, connect } of backends) {
  describe.skipIf(skip)(`the store contract: ${name}`, () => {
    const open = async () => (await connect())();

    it("gives back every kind of JSON value, and undefined for none", async () => {
      const store = await open();
      const values = [
        null,
        false,
        0,
        "",
        0.1 + 0.2,
        1e300,
        [],
        { b: [1, { a: null }] },
        "\0\ud800'\\",
        "x".repeat(2e6),
      ];
      await put(store, ...values.map((value, index) => ({ space: A, key: `${index}`, value })));
      for (const [index, value] of values.entries()) expect(await get(store, A, `${index}`)).toEqual(value);
      expect(await get(store, A, "other")).toBeUndefined();
      expect(await get(store, B, "0")).toBeUndefined();
    });

    it("keeps any two texts apart, as spaces and as keys", async () => {
      const store = await open();
      const long = randomBytes(50_000).toString("hex");
      const texts = ["", " ", "a", "A", "a ", "a\0", "a\0b", "\\u0000", "\0", "\ud800", "\ud801", "\ufffd", "\\ud800"];
      texts.push("é", "e\u0301", "😀", "1", "01", "1.0", "NULL", "'; --", "\\'", "$1", "%", `${long}a`, `${long}b`);
      const entries = texts.flatMap((text, value) => [
        { space: A, key: text, value },
        { space: text, key: `${long}k`, value },
      ]);
      await put(store, ...entries.map((entry) => ({ ...entry, unsettled: true })));
      for (const { space, key, value } of entries) expect(await get(store, space, key)).toBe(value);
      expect(new Set(await store.unsettled())).toEqual(new Set(entries));
    });

    it("does not confuse where a space ends and a key starts", async () => {
      const store = await open();
      await put(store, { space: "a:b", key: "c", value: 1 }, { space: "a:", key: "bc", value: 2 });
      expect([await get(store, "a:b", "c"), await get(store, "a:", "bc")]).toEqual([1, 2]);
    });

    it("writes nothing when the work throws, and spares the transactions beside it", async () => {
      const store = await open();
      const error = new Error("broken");
      const broken = (read) => {
        read(A, "n");
        throw error;
      };
      const results = await Promise.allSettled([increment(store, A), store.transact(broken), increment(store, A)]);
      expect(results.map((result) => result.reason)).toEqual([undefined, error, undefined]);
      expect(await get(store, A, "n")).toBe(2);
    });

    it("counts only the last run of work that follows values to other keys and spaces", async () => {
      const store = await open();
      await put(
        store,
        { space: A, key: "head", value: { next: "second" } },
        { space: A, key: "second", value: { next: "shared" } },
        { space: "shared", key: "n", value: 41 },
      );
      await store.transact((read) => {
        const space = read(A, read(A, "head").next).next;
        return [{ space: B, key: `saw ${read(space, "n")}`, value: true }];
      });
      expect(await get(store, B, "saw 41")).toBe(true);
      expect(await get(store, B, "saw undefined")).toBeUndefined();
    });

    it("loses no update and never deadlocks when handles cross their spaces", async () => {
      const handle = await connect();
      const stores = await times(6, handle);
      const orders = [[A, B, "shared"], ["shared", B, A], [B, A], [A], [B, "shared"], ["shared"]];
      await times(6, async (worker) => {
        for (let round = 0; round < 10; round++) await times(4, () => increment(stores[worker], ...orders[worker]));
      });
      expect(await times(3, (index) => get(stores[0], [A, B, "shared"][index], "n"))).toEqual([160, 160, 160]);
    });

    it("lets only one of two transactions act on what the other would change", async () => {
      const handle = await connect();
      const stores = [handle(), handle()];
      for (let round = 0; round < 20; round++) {
        const key = `${round}`;
        await times(2, (side) =>
          stores[side].transact((read) => (read([B, A][side], key) ? [] : [{ space: [A, B][side], key, value: 1 }])),
        );
        expect([await get(stores[0], A, key), await get(stores[0], B, key)].filter(Boolean)).toEqual([1]);
      }
    });

    it("holds what a map would after any writes, deletes and marks", async () => {
      const store = await open();
      const model = new Map();
      const write = fc.record({
        space: fc.constantFrom(A, B, "shared"),
        key: fc.constantFrom("x", "y"),
        value: fc.option(fc.nat(9), { nil: undefined, freq: 3 }),
        unsettled: fc.boolean(),
      });
      for (const writes of fc.sample(fc.array(write, { maxLength: 5 }), { seed: 4, numRuns: 60 })) {
        await put(store, ...writes);
        for (const one of writes) model.set(one.space + one.key, one);
        for (const { space, key, value } of model.values()) expect(await get(store, space, key)).toBe(value);
        const marked = [...model.values()].filter(({ unsettled, value }) => unsettled && value !== undefined);
        expect(new Set(await store.unsettled())).toEqual(new Set(marked.map(({ unsettled, ...entry }) => entry)));
      }
    });

    it("expires only conversations that are old and settled", async () => {
      const store = await open();
      setClock("2030-01-01");
      await increment(store, "conversation:old", "conversation:read", "conversation:resumed", "shared");
      await put(store, { space: A, key: "claim", value: 1, unsettled: true }, { space: A, key: "n", value: 1 });
      setClock("2030-01-03");
      await get(store, "conversation:read", "n");
      await put(store, { space: "conversation:resumed", key: "other", value: 1 });

      expect(await store.expire(new Date("2030-01-01"))).toBe(0);
      expect(await store.expire(new Date("2030-01-02"))).toBe(2);
      const left = ["conversation:old", "conversation:read", "conversation:resumed", "shared", A];
      expect(await times(5, (index) => get(store, left[index], "n"))).toEqual([undefined, undefined, 1, 1, 1]);

      await put(store, { space: A, key: "claim", value: 2 });
      expect(await store.expire(new Date("2031-01-01"))).toBe(2);
      expect(await get(store, A, "n")).toBeUndefined();
    });

    it("expires more conversations than fit in one batch, whatever their names", async () => {
      const store = await open();
      await times(250, (index) => increment(store, `conversation:${"\0'".repeat(index)}`));
      expect(await store.expire(new Date(Date.now() + 1000))).toBe(250);
      expect(await store.expire(new Date(Date.now() + 1000))).toBe(0);
    });

    it("refuses to expire by what is not a date", async () => {
      const store = await open();
      await expect(store.expire(new Date("soon"))).rejects.toThrow("expire() takes a valid Date");
      await expect(store.expire("30d")).rejects.toThrow("expire() takes a valid Date, not 30d");
    });
  });
}
