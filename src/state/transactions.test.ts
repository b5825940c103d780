import { expect, it, vi } from "vitest";
import { definePolicy, memoryStore, openConversation } from "../index.ts";
import { compiled } from "../policy/policy.ts";

function setUp(store) {
  const policy = definePolicy({ version: 1, rules: { once: { tools: "pay", limit: 1 } } });
  const events = [];
  const conversation = openConversation(policy, {
    tools: ["pay"],
    store,
    id: "c",
    onDecision: (event) => events.push(event.type),
  });
  const pay = async () => (await conversation.runStep([{ tool: "pay" }], () => "ok")).results[0];
  return { rule: compiled(policy).rules[0], events, pay };
}

it("throws a bug in a rule as it is, writes nothing, and reports no outage", async () => {
  const { rule, events, pay } = setUp(memoryStore());
  const bug = new TypeError("A bug.");
  vi.spyOn(rule.prohibitions[0], "admit").mockImplementationOnce(() => {
    throw bug;
  });
  await expect(pay()).rejects.toBe(bug);
  expect(events).toEqual([]);
  expect((await pay()).status).toBe("succeeded");
});

it("takes a read that throws for an outage", async () => {
  const failingRead = (_space, key) => {
    if (key !== "head") throw new Error("The disk is gone.");
  };
  const { events, pay } = setUp({ transact: async (work) => void work(failingRead) });
  expect((await pay()).decision.rules).toEqual(["store.unavailable"]);
  expect(events).toContain("error");
});

it("says that a newer release wrote the conversation, and not that the store is down", async () => {
  const store = memoryStore();
  await store.transact(() => [{ space: "conversation:c", key: "head", value: { version: 99 } }]);
  await expect(setUp(store).pay()).rejects.toThrow(/format 99.*Upgrade toolrail/);
});
