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

it("asks for nothing else once only a thought is missing", async () => {
  expect((await run(open(onPay({ think: true })), "pay")).text).toMatch(
    /Call think now\. Reply with only the tool call\.$/,
  );
});

it("does not promise that a lookup is enough when the user must see it first", async () => {
  const { text } = await run(open(onPay({ after: { tool: "check", earlierTurn: true } })), "pay");
  expect(text).toMatch(/Call check now\. .*wait for their reply/);
  expect(text).not.toMatch(/call pay again/);
});

it("asks for no thought while the user must be asked first", async () => {
  const rules = { a: { tools: "pay", think: true }, b: { tools: "pay", after: { tool: "check", earlierTurn: true } } };
  const conversation = open({ rules });
  await run(conversation, "check");
  expect((await run(conversation, "pay")).text).toMatch(/result of check\. Do not retry now/);
});

it("says which result stands in the way and what refreshes it, not that nothing can", async () => {
  const conversation = open(onPay({ after: { tool: "check", where: "prior.result.green" } }));
  await run(conversation, "check", {}, () => ({ green: false }));
  expect((await run(conversation, "pay")).text).toMatch(
    /result of check does not allow.*A new result from check.*If you can remove the cause.*call pay again/,
  );
  await run(conversation, "check", {}, () => Promise.reject(new Error("red")));
  expect((await run(conversation, "pay")).text).toMatch(
    /last call of check did not succeed.*remove the cause.*call check/,
  );
});

it.each([
  [{ allow: "false" }, true],
  [{ limit: 0 }, true],
  [{ notAfter: "edit" }, true],
  [{ allow: "context.verified" }, false],
  [{ when: "!context.verified", allow: "false" }, false],
  [{ limit: { max: 5, sum: "args.amount" } }, false],
])("says that no call can help only where that is certain: %j", async (rule, isCertain) => {
  const conversation = open(onPay(rule), { context: { verified: false } });
  await run(conversation, "edit");
  const { status, text } = await run(conversation, "pay", { amount: 9 });
  expect([status, text.includes("No call can")]).toEqual(["refused", isCertain]);
});

it("gives no fix when another rule would still refuse", async () => {
  const { decision } = await run(
    open({ rules: { a: { tools: "pay", after: "check" }, b: { tools: "pay", limit: 0 } } }),
    "pay",
  );
  expect([decision.rules, decision.fix]).toEqual([["a", "b"], []]);
});

it("keeps the fix of a key that is a normalised path", async () => {
  const same = { value: "normalizePath(args.path)", as: "normalizePath(prior.args.file)" };
  const { decision } = await run(open(onPay({ after: { tool: "check", same } })), "pay", { path: "a/../b.ts" });
  expect(decision.fix).toEqual([{ tool: "check", args: { file: "b.ts" } }]);
});

it.each([
  { r: { tools: "pay", after: "check" } },
  { r: { tools: "pay", after: { tool: "check", same: "id" } } },
  { r: { tools: "check", first: "turn" } },
])("says when a result did not count because it looked like an error: %j", async (rules) => {
  const conversation = open({ rules });
  await run(conversation, "check", { id: "a" }, () => ({ ok: false }));
  expect((await run(conversation, "pay", { id: "a" })).text).toContain("The last result of check looked like an error");
});

it.each(['Paid. I ran:\npay({"id":"a"})', '{"name": "pay", "arguments": {}}', "<function=pay>"])(
  "does not ask for a written call that has already run: %j",
  async (text) => {
    const conversation = open({});
    expect((await conversation.answer(text)).feedback).toMatch(/call of pay .*Make it as a real tool call/);
    await run(conversation, "pay");
    expect((await conversation.answer(text)).feedback).toMatch(/already run.*do not repeat.*answer again\.$/);
  },
);

it("does not order a written call that an earlier turn may have made", async () => {
  const conversation = open({ readOnly: "check" });
  const feedback = async (tool) => (await conversation.answer(`I ran:\n${tool}({"id":"a"})`)).feedback;
  await conversation.startTurn("Pay.");
  expect(await feedback("pay")).toMatch(/Make it as a real tool call\. Reply with only the tool call\.$/);
  await run(conversation, "pay");
  await conversation.startTurn("What did you run?");
  expect(await feedback("pay")).toMatch(
    /was not made in an earlier turn.*Otherwise write your answer again without it\.$/,
  );
  expect(await feedback("check")).toMatch(/Make it as a real tool call/);
});

it("asks for no written call that could not run next", async () => {
  const capped = open({ finish: { maxSteps: 1 } });
  await run(capped, "check");
  expect((await capped.answer("<function=pay>")).feedback).toMatch(/did not run\. Write your whole answer again/);
  const owing = open({ finish: { requires: "check" } });
  expect((await owing.answer("<function=pay>")).feedback).toMatch(/did not run\. check must .*Call check now/);
});

it("forces no tool where another would do", async () => {
  const conversation = open({ readOnly: ["check", "edit"], finish: { requires: "*e*" } });
  expect((await conversation.answer("A guess.")).status).toBe("retry");
  expect((await conversation.plan()).forced).toBe(null);
});

it("asks again for a lookup that a call in its own batch has voided", async () => {
  const conversation = open({ readOnly: "check", ...onPay({ after: { tool: "check", until: "edit" } }) });
  const { results } = await conversation.runStep([{ tool: "check" }, { tool: "edit" }, { tool: "pay" }], () => "ok");
  expect(results[2].text).toMatch(/^pay was not run\..*Call check now/);
});

it("says so of an answer that is sent back, too", async () => {
  const conversation = open({ finish: { requires: "check" } });
  await run(conversation, "check", {}, () => "Error: busy");
  expect((await conversation.answer("Done.")).feedback).toContain("looked like an error");
});
