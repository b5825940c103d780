import { runInNewContext } from "node:vm";
import { expect, it } from "vitest";
import { definePolicy, openConversation } from "./index.ts";

const open = (rule, options = {}) =>
  openConversation(definePolicy({ version: 1, rules: { r: { tools: "pay", ...rule } } }), {
    tools: runInNewContext("new Set(['check', 'pay'])"),
    ...options,
  });
const statusOf = async (conversation, tool, args = {}, output = "ok") =>
  (await conversation.runStep([{ tool, args }], () => output)).results[0].status;

it("reads a context from another realm", async () => {
  const context = runInNewContext("({ ids: new Set(['a']), caps: new Map([['a', 5]]), until: new Date(9e12) })");
  const conversation = open(
    { allow: "args.id in context.ids && context.caps.a == 5 && now < context.until" },
    { context },
  );
  expect(await statusOf(conversation, "pay", { id: "a" })).toBe("succeeded");
  expect(await statusOf(conversation, "pay", { id: "b" })).toBe("refused");
});

it("takes an error from another realm for no success", async () => {
  const conversation = open({ after: "check" });
  await statusOf(conversation, "check", {}, runInNewContext("new Error('down')"));
  expect(await statusOf(conversation, "pay")).toBe("refused");
});

it("sees into a set from another realm, in arguments and in results", async () => {
  const set = runInNewContext("({ to: new Set(['ann@example.com']) })");
  expect(await statusOf(open({ noPii: true }), "pay", set)).toBe("refused");
  const conversation = open({ after: { tool: "check", where: "size(prior.result.to) == 0" } });
  await statusOf(conversation, "check", {}, set);
  expect(await statusOf(conversation, "pay")).toBe("refused");
});
