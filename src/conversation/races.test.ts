import { describe, expect, it, vi } from "vitest";
import { definePolicy, memoryStore, openConversation } from "../index.ts";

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
