import { describe, expect, it } from "vitest";
import { audit } from "../audit/index.ts";
import { definePolicy, memoryStore, openConversation, parsePolicy, ToolFailure } from "../index.ts";

const tools = ["refund", "look"];
const policy = definePolicy({
  version: 1,
  think: {},
  rules: { small: { tools: "refund", allow: "args.amount < 50" } },
  finish: { claims: { refund: "(?i)refund was issued" } },
});
const refund = (amount, ref?) => ({ tool: "refund", args: { amount }, ref });
const execute = ({ args }) => {
  if (args.amount === 1) throw new ToolFailure("Declined.");
  if (args.amount === 2) throw new Error("Timed out.");
  return "ok";
};

describe("finish.claims", () => {
  it.each([
    [[], "no such call has succeeded"],
    [[80], "was refused, and did not run"],
    [[80, 1], "that call failed"],
    [[2, 80], "not known whether it took effect"],
  ])("tells the model what happened after refunds of %j", async (amounts, truth) => {
    const conversation = openConversation(policy, { tools });
    for (const amount of amounts) await conversation.runStep([refund(amount)], execute);
    expect((await conversation.answer("Your refund was issued.")).feedback).toContain(truth);
  });

  it("is in the prompt", () => {
    expect(policy.prompt).toContain("Say that refund took effect only if it has succeeded.");
  });

  it("reports a bad pattern with its line, and a misspelt tool", () => {
    const problems = [expect.objectContaining({ line: 4, message: expect.stringContaining("missing closing") })];
    expect(() => parsePolicy('version: 1\nfinish:\n  claims:\n    refund: "(done"')).toThrow(
      expect.objectContaining({ problems }),
    );
    expect(() => definePolicy({ version: 1, finish: { claims: { refnud: "done" } } }, { tools })).toThrow(
      /Did you mean "refund"/,
    );
  });

  it("is found by an audit", async () => {
    const messages = [
      { role: "user", content: "Refund me." },
      { role: "assistant", tool_calls: [{ id: "1", function: { name: "refund", arguments: '{"amount":5}' } }] },
      { role: "tool", tool_call_id: "1", content: "Error: card expired" },
      { role: "assistant", content: "Your refund was issued." },
    ];
    expect((await audit(policy, { name: "run", data: { messages } })).violations).toMatchObject([
      { rule: "finish.claims" },
    ]);
  });
});

describe("an outcome's calls", () => {
  it("are those of its turn, without thoughts", async () => {
    const conversation = openConversation(policy, { tools });
    await conversation.runStep([refund(5)], execute);
    await conversation.startTurn();
    await conversation.runStep([{ tool: "think", args: { thought: "Hm." } }, refund(80, "a"), refund(1)], execute);
    await conversation.runStep([refund(2), { tool: "look" }], execute);
    const calls = [
      { tool: "refund", status: "refused", id: "a", rules: ["small"] },
      { tool: "refund", status: "failed" },
      { tool: "refund", status: "unknown" },
      { tool: "look", status: "succeeded" },
    ];
    for (const status of ["retry", "retry", "failed"])
      expect(await conversation.answer("The refund was issued.")).toEqual(expect.objectContaining({ status, calls }));
  });

  it("are the latest of a very long turn, also in another process", async () => {
    const options = { tools, store: memoryStore(), id: "c" };
    const conversation = openConversation(policy, options);
    for (let step = 0; step < 45; step++)
      await conversation.runStep(
        [0, 1, 2, 3, 4].map((place) => refund(5, `${step * 5 + place}`)),
        execute,
      );
    const { calls } = await openConversation(policy, options).answer("Done.");
    expect(calls.map(({ id }) => Number(id))).toEqual(Array.from({ length: 205 }, (_, place) => place + 20));
  });
});
