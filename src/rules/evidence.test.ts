import { describe, expect, it } from "vitest";
import { Replay } from "../engine/replay.ts";
import { RuleIndex } from "../engine/rule-index.ts";
import { definePolicy, memoryStore, openConversation } from "../index.ts";
import { MAX_KEYS } from "./evidence-index.ts";

const tools = ["check", "pay", "edit"];
const policyOf = (after) => definePolicy({ version: 1, rules: after ? { r: { tools: "pay", after } } : {} });
const open = (after, options = {}) => openConversation(policyOf(after), { tools, ...options });
const run = async (conversation, tool, args = {}, output = "ok") =>
  (await conversation.runStep([{ tool, args }], () => output)).results[0];
const mayPay = async (conversation, args) => (await run(conversation, "pay", args)).status === "succeeded";
const stateOf = (conversation) => JSON.stringify(conversation.snapshot());
const range = (length, from = 0) => Array.from({ length }, (_, place) => from + place);
const OPEN = { tool: "check", same: "id", where: "prior.result.order.open" };

describe("what is kept", () => {
  it("stays under 150 kB after 10,000 orders of 1 kB", async () => {
    const conversation = open({ ...OPEN, until: "edit" });
    const notes = "n".repeat(1000);
    for (const place of range(10_000))
      await run(conversation, "check", { id: `#W${place}` }, { notes, order: { open: true } });
    expect(stateOf(conversation).length).toBeLessThan(150_000);
    expect(await mayPay(conversation, { id: `#W${10_000 - MAX_KEYS}` })).toBe(true);
    expect((await run(conversation, "pay", { id: "#W0" })).decision.fix).toEqual([
      { tool: "check", args: { id: "#W0" } },
    ]);
  });

  it.each([
    ["voids", "edit", "ok"],
    ["lookups that look like errors", "check", { error: "no such order" }],
  ])("levels off under %s", async (_, tool, output) => {
    const conversation = open({ ...OPEN, until: "edit" });
    const sizeAfter = async (ids) => {
      for (const id of ids) await run(conversation, tool, { id }, output);
      return stateOf(conversation).length;
    };
    const early = await sizeAfter(range(400, 1000));
    expect(await sizeAfter(range(400, 2000))).toBeLessThan(early * 1.1);
  });

  it("is only what `where` reads", async () => {
    const conversation = open({
      ...OPEN,
      where: "prior.result.order.open && !has(prior.result.order.hold) && prior.args.n > 0",
    });
    await run(conversation, "check", { id: "a", n: 1, note: "secret" }, { order: { open: true, card: "secret" } });
    await run(conversation, "check", { id: "b", n: 1 }, { order: { open: true, hold: null } });
    expect(stateOf(conversation)).not.toContain("secret");
    expect([await mayPay(conversation, { id: "a" }), await mayPay(conversation, { id: "b" })]).toEqual([true, false]);
  });

  it("does not serve a `where` that was edited to read more", async () => {
    const before = open(OPEN);
    await run(before, "check", { id: "a" }, { order: { open: true, hold: true } });
    const edited = (where) => mayPay(open({ ...OPEN, where }, { state: before.snapshot() }), { id: "a" });
    expect(await edited("!has(prior.result.order.hold)")).toBe(false);
    expect(await edited("prior.result.order.open == true")).toBe(true);
  });

  it("drops evidence that is used up or has expired", async () => {
    const clock = { now: 0 };
    const conversation = open({ ...OPEN, consume: true, maxAge: "1m" }, { clock: () => clock.now });
    for (const id of ["used", "old"]) await run(conversation, "check", { id }, { order: { open: true } });
    await run(conversation, "pay", { id: "used" });
    clock.now = 61_000;
    await run(conversation, "check", { id: "new" }, { order: { open: true } });
    expect(stateOf(conversation).match(/(?<=evidence\.\w+\/)\w+/g)).toEqual(["new"]);
  });

  it("holds all of one long list until as many newer keys have come", async () => {
    const conversation = open({ tool: "check", same: "id", where: "true" });
    await run(conversation, "check", { id: range(1000) });
    await run(conversation, "check", { id: range(MAX_KEYS - 1, 1000) });
    expect(await mayPay(conversation, { id: 0 })).toBe(true);
    await run(conversation, "check", { id: "one more" });
    expect([await mayPay(conversation, { id: 999 }), await mayPay(conversation, { id: 1000 })]).toEqual([false, true]);
  });

  it("does not let a rewind bring back evidence whose voiding has been forgotten", async () => {
    const [after, store] = [{ tool: "check", same: "id", until: "edit" }, memoryStore()];
    const conversation = open(after, { store, id: "c", state: null });
    await run(conversation, "check", { id: "a" });
    const state = conversation.snapshot();
    for (const id of ["a", range(MAX_KEYS), "b"]) await run(conversation, "edit", { id });
    expect(await mayPay(open(after, { store, state }), { id: "a" })).toBe(false);
  });
});

describe("an edit that is rolled back", () => {
  const after = { tool: "check", until: "edit" };

  it.each([
    ["changed the rule", { ...after, maxAge: "1h" }],
    ["removed the rule", undefined],
  ])("leaves evidence void, if it %s", async (_, between) => {
    const first = open(after);
    await run(first, "check");
    const second = open(between, { state: first.snapshot() });
    await run(second, "edit");
    const third = open(after, { state: second.snapshot() });
    expect((await third.plan()).offered).not.toContain("pay");
    expect(await mayPay(third)).toBe(false);
    await run(third, "check");
    expect(await mayPay(third)).toBe(true);
  });
});

describe("where steps overlap", () => {
  const payAfter = (after, slow, quick) => {
    const replay = new Replay(new RuleIndex(policyOf(after), { tools }));
    const step = replay.open([{ tool: "check", args: slow, ending: { output: "ok" } }]);
    replay.step([{ tool: "check", args: quick, ending: { output: "no", failed: true } }]);
    replay.close(step);
    return replay.step([{ tool: "pay", args: slow }]).decisions[0].verdict;
  };

  it.each(["check", { tool: "check", same: "id" }])("a slow success does not undo a later failure (%j)", (after) => {
    expect(payAfter(after, { id: "a" }, { id: "a" })).toBe("refuse");
    expect(payAfter(after, { id: "a" }, { id: "b" })).toBe("allow");
  });
});

it("reports an error in `same.as` in the event and in the later refusal", async () => {
  const events = [];
  const after = { tool: "check", same: { value: "args.id", as: "prior.result.order_id" } };
  const conversation = open(after, { onDecision: (event) => events.push(event) });
  await run(conversation, "check", {}, { id: "a" });
  const { decision } = await run(conversation, "pay", { id: "a" });
  expect(decision.reasons[0].error).toBe("No such key: order_id");
  expect(events.find(({ type }) => type === "result").errors).toEqual(["No such key: order_id"]);
});
