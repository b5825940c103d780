import { expect, it } from "vitest";
import { definePolicy, openConversation } from "../index.ts";

const tools = ["check", "pay", "edit"];
const open = (sections, options = {}) =>
  openConversation(definePolicy({ version: 1, ...sections }), { tools, ...options });
const onPay = (rule) => ({ rules: { r: { tools: "pay", ...rule } } });
const run = async (conversation, tool, args = {}, execute = () => "ok") =>
  (await conversation.runStep([{ tool, args }], execute)).results[0];

it("does not tell the model to think in one batch with a lookup, where the thought would be stale", async () => {
  const conversation = open({ rules: { a: { tools: "pay", think: true }, b: { tools: "pay", after: "check" } } });
  const { text, decision } = await run(conversation, "pay");
  expect(text).toMatch(/Call check now\. Once you have the result, call think on its own, and then call pay again\.$/);
  expect(decision.fix).toEqual([{ tool: "think" }, { tool: "check" }]);
});

it("does not promise that a lookup is enough when the user must see it first", async () => {
  const { text } = await run(open(onPay({ after: { tool: "check", earlierTurn: true } })), "pay");
  expect(text).toMatch(/Call check now\. .*wait for their reply/);
  expect(text).not.toMatch(/call pay again/);
});
