import { readFileSync } from "node:fs";
import fc from "fast-check";
import { definePolicy, openConversation } from "toolrail";
import { audit } from "toolrail/audit";
import { decisionLog } from "toolrail/node";
import { describe, expect, test } from "vitest";
import { scratchFile } from "../../test/support/databases.ts";

const policyOf = (rules, more = {}) => definePolicy({ version: 1, rules, ...more });

/** Runs each call as a step of its own. Every tool repeats its arguments. */
async function logged(policy, calls, { log = {}, answer = "Done.", truncated = false, ...options } = {}) {
  const path = scratchFile("log.jsonl");
  const write = decisionLog(path, log);
  // As through a queue, or a listener that adds fields of its own.
  const onDecision = (event) => write({ ...event });
  const conversation = openConversation(policy, { tools: ["look", "note", "pay"], onDecision, ...options });
  await conversation.startTurn("Hello");
  const seen = [];
  for (const [tool, args] of calls)
    await conversation.runStep([{ tool, args }], (call) => seen.push(call.args) && call.args, {
      truncated,
      approve: () => true,
    });
  await conversation.answer(answer);
  const text = readFileSync(path, "utf8");
  return { path, text, seen, lines: text.trim().split("\n").map(JSON.parse) };
}

describe("the log's context", () => {
  class User {
    #roles = ["staff"];
    token = "secret";
    get roles() {
      return this.#roles;
    }
  }
  const context = { user: new User(), until: new Date(4e12), apiKey: "secret", id: 7 };
  const written = "'staff' in context.user.roles && now < context.until && !has(context.banned)";
  const typed = ({ context, now }) => context.user.roles.includes("staff") && now < context.until && !context.banned;

  test.each([
    ["CEL", written],
    ["a function", typed],
  ])("is what %s reads, and the replay agrees", async (_, allow) => {
    const policy = policyOf({ staff: { tools: "pay", allow } });
    const { path, text, lines, seen } = await logged(policy, [["pay", {}]], { context });
    expect(seen).toHaveLength(1);
    expect(text).not.toContain("secret");
    expect(lines[1].context).toEqual({ user: { roles: ["staff"] }, until: { $date: "2096-10-02T07:06:40.000Z" } });
    expect(await audit(policy, path)).toMatchObject({ changes: [], violations: [], notChecked: [] });
  });

  test("leaves a function the real context to decide on", async () => {
    const banned = new WeakSet([context.user]);
    const policy = policyOf({ ok: { tools: "pay", allow: ({ context }) => !banned.has(context.user) } });
    expect((await logged(policy, [["pay", {}]], { context })).seen).toEqual([]);
  });

  test("does not show a new rule that reads more, unless that was kept or is given", async () => {
    const live = policyOf({ staff: { tools: "pay", allow: written } });
    const edited = policyOf({ low: { tools: "pay", allow: "context.id < 5" } });
    const { path } = await logged(live, [["pay", {}]], { context });
    expect(await audit(edited, path)).toMatchObject({ notChecked: ["low"], violations: [] });
    const broken = { notChecked: [], violations: [{ rule: "low" }] };
    expect(await audit(edited, path, { context: { id: 7 } })).toMatchObject(broken);
    const kept = await logged(live, [["pay", {}]], { context, log: { context: ["id"] } });
    expect(await audit(edited, kept.path)).toMatchObject(broken);
    expect(() => decisionLog(path, { context: "id" })).toThrow("a list of paths");
  });
});

describe("what noPii matches", () => {
  const [VISA, MASTERCARD] = ["4111111111111111", "5555555555554444"];
  const clean = { tools: ["note", "look"], noPii: ["card"] };

  test("is masked, and the refusal can be replayed and its removal shown", async () => {
    const policy = policyOf({ clean, seen: { tools: "note", after: { tool: "look", same: "about" } } });
    const calls = [["note", { about: `card ${VISA}`, n: 1 }]];
    const { path, text, lines } = await logged(policy, calls, { answer: `I can't keep ${VISA}.` });
    expect(text).not.toContain(VISA);
    expect(lines[1]).toMatchObject({ args: { about: "card [card]", n: 1 }, masked: ["about"] });
    const refusals = [
      { rule: "clean", message: "Leave personal data out: about holds a card number." },
      { rule: "seen" },
    ];
    expect(await audit(policy, path)).toMatchObject({ changes: [], refusals });
    const edited = policyOf({ small: { tools: "note", allow: "args.n < 1" } });
    expect((await audit(edited, path)).changes).toMatchObject([{ now: { rules: ["small"] } }]);
  });

  test("is masked in a call that was refused before any rule saw it", async () => {
    const { text } = await logged(policyOf({ clean }), [["note", { about: VISA }]], { truncated: true });
    expect(text).toContain("call.truncated");
    expect(text).not.toContain(VISA);
  });

  test("stays in a call that may hold it", async () => {
    expect((await logged(policyOf({ clean }), [["pay", { card: VISA }]])).text).toContain(VISA);
  });

  test("is nowhere in the log, and the replay agrees, whatever else reads it", async () => {
    const others = {
      visa: { tools: "note", allow: "string(args.about).startsWith('4')" },
      once: { tools: "note", limit: { max: 1, per: "about" } },
      seen: { tools: "note", after: { tool: "look", same: "about" } },
      echoed: { tools: "pay", after: { tool: "look", where: "prior.text.contains('4111')" } },
      asked: { tools: "note", when: "string(args.about).startsWith('5')", approve: true },
      loop: { tools: "*", maxRepeats: 1 },
    };
    const about = fc.constantFrom(VISA, MASTERCARD, Number(VISA), "4 cats");
    const call = fc.oneof(fc.tuple(fc.constantFrom("look", "note"), fc.record({ about })), fc.constant(["pay", {}]));
    const property = fc.asyncProperty(
      fc.subarray(Object.entries(others)).map(Object.fromEntries),
      fc.constantFrom("enforce", "warn"),
      fc.constantFrom("enforce", "warn"),
      fc.array(call, { minLength: 1, maxLength: 8, size: "max" }),
      async (rules, ruleMode, mode, calls) => {
        const finish = { check: "text.contains('4111')" };
        const policy = policyOf({ ...rules, clean: { ...clean, mode: ruleMode } }, { finish });
        const { path, text } = await logged(policy, calls, { mode, answer: `It is ${VISA}.` });
        expect(text).not.toMatch(new RegExp(`${VISA}|${MASTERCARD}`));
        expect(await audit(policy, path)).toMatchObject({ changes: [], errors: [] });
      },
    );
    await fc.assert(property, { seed: 1, numRuns: 80 });
  });

  test("does not take a masked claim for a change", async () => {
    const policy = policyOf({ clean }, { finish: { claims: { pay: "charged \\d+" } } });
    const { path, text } = await logged(policy, [["look", {}]], { answer: `I charged ${VISA}.` });
    expect(text).toContain("finish.claims");
    expect(await audit(policy, path)).toMatchObject({ changes: [], errors: [] });
  });
});
