import { expect, it, vi } from "vitest";
import { definePolicy, memoryStore, openConversation } from "../index.ts";

const tools = ["check", "pay", "edit"];
const open = (sections, options = {}) =>
  openConversation(definePolicy({ version: 1, ...sections }), { tools, ...options });
const onPay = (rule) => ({ rules: { r: { tools: "pay", ...rule } } });
const many = (length) => Array.from({ length }, (_, id) => ({ tool: "pay", args: { id } }));
const run = async (conversation, tool, args = {}, execute = () => "ok") =>
  (await conversation.runStep([{ tool, args }], execute)).results[0];

it("runs a step of 1,000 calls, and none of a larger one", async () => {
  const conversation = open(onPay({ limit: 1000 }));
  const execute = vi.fn(() => "ok");
  const { results } = await conversation.runStep(many(1001), execute);
  expect(new Set(results.map(({ decision }) => decision.rules.join()))).toEqual(new Set(["call.tooMany"]));
  expect(execute).not.toHaveBeenCalled();
  await conversation.runStep(many(1000), execute);
  expect(execute).toHaveBeenCalledTimes(1000);
});

it("does not repeat a tool's name of any length to the model", async () => {
  expect((await run(open({}), "x".repeat(100_000))).text.length).toBeLessThan(300);
});

it("carries each ban of a call with many keys on to a branch that never saw it", async () => {
  const sections = onPay({ notAfter: { tool: "edit", same: "id" } });
  const store = memoryStore();
  const id = Array.from({ length: 5000 }, (_, place) => place);
  await run(open(sections, { store, id: "c", state: null }), "edit", { id });
  const sibling = open(sections, { store, id: "c", state: null });
  await sibling.plan();
  const { decision } = await run(open(sections, { state: sibling.snapshot() }), "pay", { id: 4999 });
  expect(decision.rules).toEqual(["r"]);
});

it("reads no more for a plan after many lookups have been used up", async () => {
  const readsAfter = async (length) => {
    const inner = memoryStore();
    let reads = 0;
    const counting = (read) => (space, key) => {
      reads++;
      return read(space, key);
    };
    const store = { transact: (work) => inner.transact((read) => work(counting(read))) };
    const conversation = open(onPay({ after: { tool: "check", same: "id", consume: true } }), { store, id: "c" });
    const id = Array.from({ length }, (_, place) => place);
    for (const tool of ["check", "pay"]) await run(conversation, tool, { id });
    reads = 0;
    await conversation.plan();
    const planned = reads;
    expect((await run(conversation, "pay", { id: 0 })).status).toBe("refused");
    return planned;
  };
  expect(await readsAfter(1000)).toBe(await readsAfter(100));
});

it("keeps the latest 50 thoughts, and tells the listener of all", async () => {
  const heard = [];
  const onDecision = (event) => event.type === "call" && heard.push(event.args.thought);
  const conversation = open({ think: {} }, { store: memoryStore(), id: "c", state: null, onDecision });
  const all = Array.from({ length: 120 }, (_, place) => `Thought ${place}.`);
  for (const thought of all) {
    await conversation.startTurn();
    await run(conversation, "think", { thought });
  }
  expect((await conversation.thoughts()).map(({ text }) => text)).toEqual(all.slice(-50));
  expect(Object.keys(conversation.snapshot().cells).length).toBeLessThan(55);
  expect(heard).toEqual(all);
});
