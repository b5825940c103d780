import { describe, expect, it, vi } from "vitest";
import { definePolicy, listUnknownCalls, memoryStore, openConversation } from "../index.ts";

const tools = ["check", "pay", "edit"];
const open = (sections, options = {}) =>
  openConversation(definePolicy({ version: 1, ...sections }), { tools, ...options });
const onPay = (rule) => ({ rules: { r: { tools: "pay", ...rule } } });
const run = async (conversation, tool, args = {}, execute = () => "ok") =>
  (await conversation.runStep([{ tool, args }], execute)).results[0];
const statusOf = async (...call) => (await run(...call)).status;

const KEEPINGS = [
  ["the object", () => ({})],
  ["a store", (store = memoryStore()) => ({ store, id: "c" })],
  ["a store and a snapshot", (store = memoryStore()) => ({ store, id: "c", state: null })],
];
const once = onPay({ limit: { max: 1, count: "successes" } });

it.each(KEEPINGS)("keeps a rejection though the rule no longer covers the call, in %s", async (_, keeping) => {
  const conversation = open(onPay({ when: "!context.trusted", approve: true }), {
    context: { trusted: false },
    ...keeping(),
  });
  const step = await conversation.step([{ tool: "pay" }]);
  conversation.context = { trusted: true };
  await step.approve({ id: step.waiting[0].id, approved: false });
  expect(await step.begin(0)).toMatchObject({ verdict: "refuse", rules: ["r"] });
  expect((await run(conversation, "pay")).decision.rules).toEqual(["r"]);
  await conversation.startTurn();
  expect(await statusOf(conversation, "pay")).toBe("succeeded");
});

describe.each(KEEPINGS)("a payment that two hands hold, in %s", (_, keeping) => {
  it("is not given back by a decline that comes after it has started", async () => {
    const conversation = open({ rules: { ...once.rules, ask: { tools: "pay", approve: true } } }, keeping());
    const step = await conversation.step([{ tool: "pay" }]);
    const timer = await conversation.currentStep();
    await step.approve({ id: step.waiting[0].id, approved: true });
    await step.begin(0);
    await timer.decline(0);
    await step.finish(0, { output: "paid" });
    expect((await run(conversation, "pay")).decision.rules).toEqual(["r"]);
  });

  it.each([false, true])("keeps its first known outcome (step ended: %s)", async (hasEnded) => {
    const conversation = open(once, keeping());
    const step = await conversation.step([{ tool: "pay" }]);
    await step.begin(0);
    const other = await conversation.currentStep();
    if (hasEnded) await conversation.plan();
    await step.finish(0, { output: "paid" });
    await other.finish(0, { output: "gave up", failed: true });
    await expect(step.finish(0, { output: "gave up", failed: true })).rejects.toThrow(/finished already/);
    expect(await statusOf(conversation, "pay")).toBe("refused");
  });

  it("is not suspended by the hand that was refused it", async () => {
    const conversation = open(onPay({ allow: "true" }), keeping());
    const step = await conversation.step([{ tool: "pay" }]);
    const other = await conversation.currentStep();
    await step.begin(0);
    await other.begin(0);
    await other.suspend(0);
    expect((await other.begin(0)).rules).toEqual(["call.replayed"]);
  });
});

it.each(KEEPINGS.slice(1))(
  "never runs a call that was declined while the store was down, in %s",
  async (_, keeping) => {
    const inner = memoryStore();
    let isDown = false;
    const store = { transact: (work) => (isDown ? Promise.reject(new Error("no route")) : inner.transact(work)) };
    const conversation = open(once, { ...keeping(store), onDecision: () => {} });
    const step = await conversation.step([{ tool: "pay" }]);
    isDown = true;
    await step.decline(0, "The user changed their mind.");
    isDown = false;
    const execute = vi.fn();
    expect(await step.run(0, execute)).toMatchObject({ status: "refused", text: "The user changed their mind." });
    expect(execute).not.toHaveBeenCalled();
  },
);

it.each(KEEPINGS)("still owes for a call that outlasted the call meant to follow it, in %s", async (_, keeping) => {
  const conversation = open({ rules: { r: { tools: "edit", followedBy: "check" } } }, keeping());
  const editing = await conversation.step([{ tool: "edit" }], { overlap: true });
  await editing.begin(0);
  await run(conversation, "check");
  expect((await conversation.answer("Done.")).reasons).toEqual(["r"]);
  await editing.finish(0, { output: "ok" });
  await editing.end();
  expect((await conversation.answer("Done.")).reasons).toEqual(["r"]);
  await run(conversation, "check");
  expect((await conversation.answer("Done.")).status).toBe("final");
});

it.each(KEEPINGS)("owes again when a call that was given up returns, in %s", async (_, keeping) => {
  const conversation = open({ rules: { r: { tools: "edit", followedBy: "check" } } }, keeping());
  const editing = await conversation.step([{ tool: "edit" }]);
  await editing.begin(0);
  await run(conversation, "check");
  await editing.finish(0, { output: "ok" });
  expect((await conversation.answer("Done.")).reasons).toEqual(["r"]);
});

it("does not say that a call may have taken effect when it never started", async () => {
  const conversation = open(once);
  const step = await conversation.step([{ tool: "pay" }, { tool: "pay" }, { tool: "check" }]);
  await step.run(2, () => "ok");
  await conversation.startTurn();
  const messages = [];
  for (const position of [0, 1, 2]) messages.push((await step.begin(position)).message);
  expect(messages.map((message) => /has been started before/.test(message))).toEqual([false, false, true]);
  expect(messages[1]).toMatch(/limit/);
});

it("does not revive a declined call when its arguments are reworded", async () => {
  const step = await open(once).step([{ tool: "pay", args: { to: " A " } }]);
  await step.decline(0);
  expect((await step.begin(0, { tool: "pay", args: { to: "A" } })).rules).toEqual(["call.declined"]);
});

describe("runStep", () => {
  function counted() {
    const inner = memoryStore();
    const transact = vi.fn((work) => inner.transact(work));
    return { transact, inner, conversation: open(once, { store: { transact }, id: "c" }) };
  }

  it("commits once before its calls and once for each, and a call is on record as begun when it runs", async () => {
    const { transact, inner, conversation } = counted();
    const { results } = await conversation.runStep([{ tool: "pay" }, { tool: "pay" }], () => listUnknownCalls(inner));
    expect(results).toMatchObject([{ output: [{ tool: "pay" }] }, { status: "refused" }]);
    expect(transact).toHaveBeenCalledTimes(2);
    expect([await listUnknownCalls(inner), await conversation.currentStep()]).toEqual([[], undefined]);
  });

  it("begins no call while another waits for a person", async () => {
    const store = memoryStore();
    const conversation = open({ rules: { ...once.rules, ask: { tools: "edit", approve: true } } }, { store, id: "c" });
    const approve = async () => (await listUnknownCalls(store)).length === 0;
    const { results } = await conversation.runStep([{ tool: "pay" }, { tool: "edit" }], () => "ok", { approve });
    expect(results.map(({ status }) => status)).toEqual(["succeeded", "succeeded"]);
  });
});
