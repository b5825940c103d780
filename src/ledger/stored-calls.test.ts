import { describe, expect, it } from "vitest";
import { databases, openStore } from "../../test/support/databases.ts";
import { watchedStore } from "../../test/support/store-entries.ts";
import { definePolicy, listUnknownCalls, memoryStore, openConversation, settleUnknownCall } from "../index.ts";

const policy = definePolicy({
  version: 1,
  rules: { once: { tools: "pay", limit: { max: 1, per: "id", count: "successes" } } },
});
const open = (store, options) => openConversation(policy, { tools: ["pay"], store, id: "c", ...options });
const payments = (length) => Array.from({ length }, (_, id) => ({ tool: "pay", args: { id, note: "x".repeat(200) } }));

it.each([{}, { state: null }])("moves no other call's entry for each call of a large step (%o)", async (keeping) => {
  const { store, traffic, entries } = watchedStore();
  const { results } = await open(store, keeping).runStep(payments(300), () => "ok");
  expect(results.filter(({ status }) => status === "succeeded")).toHaveLength(300);
  expect(traffic() / 300).toBeLessThan(30_000);
  expect(entries().filter(({ key }) => /^(call|step)\//.test(key))).toEqual([]);
});

const stores = [
  { name: "memory", skip: false, connect: async () => memoryStore() },
  ...databases.map(({ name, skip, create }) => ({ name, skip, connect: async () => openStore(await create()) })),
];

for (const { name, skip, connect } of stores) {
  describe.skipIf(skip)(`a large step in ${name}`, () => {
    it("starts each call once, whoever holds the step", async () => {
      const store = await connect();
      const [one, other] = [await open(store).step(payments(8)), await open(store).currentStep()];
      const ran = [];
      const runAll = (step) => step.calls.map((_, position) => step.run(position, ({ args }) => ran.push(args.id)));
      await Promise.all([...runAll(one), ...runAll(other)]);
      expect(ran.sort()).toEqual([0, 1, 2, 3, 4, 5, 6, 7]);
    });

    it("lists and settles the one call that never came back", async () => {
      const store = await connect();
      const step = await open(store).step(payments(8));
      await step.run(0, () => "ok");
      const { idempotencyKey } = await step.begin(5);
      const listed = await listUnknownCalls(store);
      expect(listed).toMatchObject([{ args: { id: 5 }, idempotencyKey }]);
      expect(await settleUnknownCall(policy, store, listed[0], "failed")).toBe(true);
      expect(await listUnknownCalls(store)).toEqual([]);
      const { results } = await open(store).runStep(payments(6), () => "ok");
      expect([results[0].status, results[5].status]).toEqual(["refused", "succeeded"]);
    });
  });
}
