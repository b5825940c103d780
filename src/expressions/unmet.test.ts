import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { describe, expect, it, onTestFinished, vi } from "vitest";
import { audit } from "../audit/index.ts";
import { runTests } from "../cli/test-action.ts";
import { definePolicy, openConversation } from "../index.ts";
import { withoutExpressions } from "../policy/without-expressions.ts";

const tools = ["look", "pay"];
const args = { amount: 500, currency: "EUR", tags: ["a)", "b"] };
const context = { cap: 123, verified: false };
const policyOf = (rule, sections = {}) =>
  definePolicy({ version: 1, rules: { r: { tools: "pay", ...rule } }, ...sections });

async function refusal(rule, sections = {}, options = {}) {
  const conversation = openConversation(policyOf(rule, sections), { tools, context, ...options });
  await conversation.runStep([{ tool: "look" }], () => ({ status: "shipped", total: 900 }));
  const { message, reasons } = (await conversation.runStep([{ tool: "pay", args }], () => "ok")).results[0].decision;
  return { message, unmet: reasons[0].unmet };
}

describe("the clause that failed", () => {
  it.each([
    [
      "args.currency == 'EUR' && args.amount <= 100 && size(args.tags) > 0",
      "args.amount <= 100 (`args.amount` is 500)",
    ],
    [
      "args.amount < 1 && (args.amount > 0 && args.currency in ['USD'])",
      "args.amount < 1 (`args.amount` is 500); and args.currency in ['USD'] (`args.currency` is \"EUR\")",
    ],
    ["true && (args.amount + 1) * 2 < (3)", "(args.amount + 1) * 2 < (3) (`(args.amount + 1) * 2` is 1002)"],
    [
      "!(')' in args.tags || // why (\n has(args.amount)) && true",
      '!(\')\' in args.tags || has(args.amount)) (`args.tags` is ["a)","b"])',
    ],
    [
      "args.absent > 1 && args.tags.all(tag, tag == 'b')",
      'args.tags.all(tag, tag == \'b\') (`args.tags` is ["a)","b"])',
    ],
    [
      "duration('2h') < duration(string(args.amount) + 's')",
      "duration('2h') < duration(string(args.amount) + 's') (`duration(string(args.amount) + 's')` is \"500s\")",
    ],
  ])("of %s", async (allow, unmet) => {
    const found = await refusal({ allow });
    expect(found).toEqual({ unmet, message: expect.stringContaining(`It is allowed only if ${unmet}. Do not repeat`) });
    expect(withoutExpressions(policyOf({ allow }), found.message)).not.toMatch(/args\.|500/);
  });

  it("of where, and beside a message", async () => {
    const where = "args.amount <= prior.result.total && prior.result.status == 'open'";
    const { message } = await refusal({ after: { tool: "look", where }, message: "Only open orders." });
    expect(message).toContain("It must show: prior.result.status == 'open' (`prior.result.status` is \"shipped\").");
    expect(message).not.toContain("total");
  });

  it("is left to the message where it is the whole condition", async () => {
    const { message, unmet } = await refusal({ allow: "args.amount <= 100", message: "Too much." });
    expect([message.includes("100"), unmet]).toEqual([false, "args.amount <= 100 (`args.amount` is 500)"]);
  });

  it("is found inside a let, with the values of facts", async () => {
    const sections = {
      facts: { order: { from: "look" } },
      let: { fits: "args.amount > 0 && args.amount > order.total" },
    };
    const { message } = await refusal({ allow: "tool == 'pay' && fits" }, sections);
    expect(message).toContain("only if args.amount > order.total (`args.amount` is 500, `order.total` is 900).");
  });

  it("of finish.check", async () => {
    const policy = definePolicy({ version: 1, finish: { check: "size(text) > 2 && size(text) < 5" } });
    const { feedback } = await openConversation(policy, { tools }).answer("Too long.");
    expect(feedback).toContain("condition: size(text) < 5 (`size(text)` is 9).");
  });
});

describe("a clause that reads a secret", () => {
  it.each(["args.amount <= context.cap", "args.amount <= cap", "isSmall"])(
    "%s is for the author alone",
    async (clause) => {
      const sections = { let: { cap: "context.cap", isSmall: "args.amount <= cap" } };
      const { message, unmet } = await refusal({ allow: `${clause} && args.currency == 'USD'` }, sections);
      expect(message).toContain("only if args.currency == 'USD'");
      expect(message).not.toMatch(/cap|123|isSmall/);
      expect(unmet).toMatch(/cap` is 123/);
    },
  );

  it("does not have the model try other arguments", async () => {
    const { message } = await refusal({ allow: "context.verified && args.amount > 0" });
    expect(message).toBe(
      "pay was not run. It is not permitted here. Do not retry unless something has changed. Tell the user.",
    );
  });

  it("shows no loaded value, and loads none that the rule did not need", async () => {
    const [sections, limit] = [{ facts: { limit: { load: true } } }, vi.fn(async () => 77)];
    await refusal({ allow: "args.amount < 1 && args.amount <= limit" }, sections, { facts: { limit } });
    expect(limit).not.toHaveBeenCalled();
    const { message, unmet } = await refusal({ allow: "args.amount > 1 && args.amount <= limit" }, sections, {
      facts: { limit },
    });
    expect(message).not.toMatch(/limit|77/);
    expect(unmet).toContain("args.amount <= limit");
  });
});

describe("the author sees it", () => {
  const allow = "args.amount > 0 && args.amount <= context.cap";
  const unmet = "args.amount <= context.cap (`args.amount` is 500, `context.cap` is 123)";

  it("in an audit", async () => {
    const messages = [
      { role: "assistant", tool_calls: [{ id: "1", function: { name: "pay", arguments: JSON.stringify(args) } }] },
    ];
    const { violations } = await audit(policyOf({ allow }), { name: "run", data: { messages } }, { context });
    expect(violations).toMatchObject([{ unmet }]);
  });

  it("in a failed scenario", async () => {
    const folder = mkdtempSync(join(tmpdir(), "toolrail-"));
    const log = vi.spyOn(console, "log").mockImplementation(() => {});
    onTestFinished(() => void [rmSync(folder, { recursive: true }), log.mockRestore()]);
    const policy = { version: 1, rules: { r: { tools: "pay", allow } } };
    const scenarios = [{ name: "pays", steps: [{ call: "pay", args }] }];
    writeFileSync(join(folder, "a.yaml"), JSON.stringify({ policy, tools, context, scenarios }));
    expect(await runTests([join(folder, "a.yaml")])).toBe(1);
    expect(log.mock.calls.join("\n")).toContain(`unmet:    r: ${unmet}`);
  });
});
