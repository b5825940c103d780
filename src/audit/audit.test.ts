import { readFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { hasSharedTraces, sharedTrace } from "../../test/support/shared.ts";
import { definePolicy } from "../index.ts";
import { loadPolicy } from "../node.ts";
import { audit } from "./index.ts";

const T0 = Date.UTC(2025, 0, 1);
const stamp = (seconds) => (seconds === undefined ? {} : { timestamp: new Date(T0 + seconds * 1000).toISOString() });
const user = { role: "user", content: "Hello" };
const answer = (content = "Done") => ({ role: "assistant", content });
const ask = (id, name, args = {}, at?) => ({ role: "assistant", tool_calls: [{ id, name, args }], ...stamp(at) });
const reply = (id, content = "ok", at?) => ({ role: "tool", tool_call_id: id, content, ...stamp(at) });
const ran = (name, args = {}, text = "ok", at?) => [ask("c", name, args, at), reply("c", text, at)];

function run(policy, conversations, options?) {
  const data = conversations.map((messages) => ({ messages: messages.flat() }));
  return audit(definePolicy({ version: 1, name: "test", ...policy }), { name: "runs", data }, options);
}
const places = ({ violations }) => violations.map(({ conversation, call, rule }) => [conversation, call, rule]);
const LOOK_FIRST = { rules: { look: { tools: "pay", after: "look" } } };

describe.skipIf(!hasSharedTraces)("conversations of real models", () => {
  const expected = hasSharedTraces ? JSON.parse(readFileSync(sharedTrace("expected.json"), "utf8")) : {};
  test("give exactly the expected violations", async () => {
    const actual = {};
    for (const [file, { policy }] of Object.entries<{ policy: string }>(expected)) {
      const report = await audit(loadPolicy(sharedTrace(`policies/${policy}`)), sharedTrace(`runs/${file}`));
      expect(report).toMatchObject({ errors: [], notChecked: [] });
      actual[file] = { policy, conversations: report.conversations, calls: report.calls, violations: places(report) };
    }
    expect(Object.keys(actual)).toHaveLength(5);
    expect(actual).toEqual(expected);
  });
});

test("a report has one entry for each rule broken, warn rules included", async () => {
  const rules = { ...LOOK_FIRST.rules, small: { tools: "pay", allow: "args.amount < 5", mode: "warn" } };
  const entry = { file: "runs", conversation: 1, call: 1, tool: "pay", args: { amount: 9 }, outcome: "succeeded" };
  expect(await run({ rules }, [[user], [user, ran("other"), ran("pay", { amount: 9 })]])).toEqual({
    conversations: 2,
    calls: 2,
    violatingConversations: 1,
    rules: {
      look: { violations: 1, conversations: 1, errors: 0 },
      small: { violations: 1, conversations: 1, errors: 0 },
    },
    notChecked: [],
    errors: [],
    violations: [
      { ...entry, rule: "look", message: expect.stringContaining("look") },
      { ...entry, rule: "small", message: expect.stringContaining("args.amount < 5") },
    ],
  });
});

test.each([
  [LOOK_FIRST, [user, answer()], "No tool call was found"],
  [LOOK_FIRST, [user, ran("look")], "No rule's tool was ever called"],
  [{}, [user, ran("look")], "The policy has no rule"],
  [LOOK_FIRST, [user, ran("look"), ran("pay")], undefined],
  [{ finish: { requires: "look" } }, [user, ran("look"), answer()], undefined],
  [{ finish: { requires: "look" } }, [user, answer()], undefined],
])("an audit with nothing to judge says so: %#", async (policy, messages, why) => {
  expect((await run(policy, [messages])).inconclusive?.split(".")[0]).toBe(why);
});

test("a rule is counted by call and by conversation, with its expression's errors", async () => {
  const rules = { small: { tools: "pay", allow: "args.n < 5" } };
  const report = await run({ rules }, [[user, ran("pay", { n: 9 }), ran("pay")], [user, ran("pay", { n: 9 })], [user]]);
  expect(report.rules).toEqual({ small: { violations: 3, conversations: 2, errors: 1 } });
  expect(report.violations.map(({ error }) => error)).toEqual([undefined, "No such key: n", undefined]);
});

describe("a split", () => {
  const runs = [1, 0, 1, 0.5, undefined].map((reward, index) => ({
    info: { reward },
    messages: [user, ...(index === 0 ? ran("look") : []), ...ran("pay")],
  }));
  const split = async (by, data = runs) =>
    (await audit(definePolicy({ version: 1, ...LOOK_FIRST }), { name: "runs", data }, { by })).split;
  const counts = async (by) =>
    (await split(by)).groups.map(({ value, conversations, rules }) => [value, conversations, rules.look]);

  test("counts by a label, or by a test of one", async () => {
    expect(await counts("reward")).toEqual([
      [0, 1, 1],
      [0.5, 1, 1],
      [1, 2, 1],
      [null, 1, 1],
    ]);
    expect(await counts("info.reward >= 0.5")).toEqual([
      [false, 1, 1],
      [true, 3, 2],
      [null, 1, 1],
    ]);
    expect(await counts("reward=1.0")).toEqual([
      [false, 2, 2],
      [true, 2, 1],
      [null, 1, 1],
    ]);
  });

  test("says what is wrong with its label", async () => {
    expect((await split("score")).error).toBe("No conversation has the label score. They have info.reward.");
    const many = Array.from({ length: 13 }, (_, score) => ({ score, messages: [] }));
    expect(await split("score", many)).toEqual({
      by: "score",
      groups: [],
      error: expect.stringContaining('"score>=0.5"'),
    });
    await expect(split("reward>high")).rejects.toThrow("Expected a label");
  });
});

test("a call counts whatever the decision, with its recorded outcome", async () => {
  const rules = { ...LOOK_FIRST.rules, once: { tools: "pay", limit: { max: 1, count: "successes" } } };
  const messages = [user, ran("pay", {}, "Error"), ran("pay"), ran("look"), ask("z", "pay")];
  const { violations } = await run({ rules, failure: "text == 'Error'" }, [messages]);
  expect(violations.map(({ call, rule, outcome }) => [call, rule, outcome])).toEqual([
    [0, "look", "failed"],
    [1, "look", "succeeded"],
    [3, "once", "unknown"],
  ]);
});

test("a result that comes after a later step permits only what follows it", async () => {
  const messages = [user, ask("a", "look"), user, ran("pay"), ran("other"), reply("a"), ran("pay")];
  expect(places(await run(LOOK_FIRST, [messages]))).toEqual([[0, 1, "look"]]);
});

test("an answer is held to the policy, but a greeting is not", async () => {
  const policy = { rules: { test: { tools: "edit", followedBy: "run" } }, finish: { check: "text != 'Hi'" } };
  const { violations } = await run(policy, [[answer("Hi"), user, ran("edit"), answer(), user, answer("Hi")]]);
  expect(violations).toMatchObject([
    { call: null, tool: null, args: null, rule: "test" },
    { call: null, rule: "finish.check" },
  ]);
});

test("no built-in default applies", async () => {
  const cut = { ...ask("c", "look"), finish_reason: "length" };
  const messages = [user, ...Array(5).fill(ran("think")), ...Array(7).fill(ran("pay")), cut, reply("c"), answer("")];
  const { violations } = await run({ ...LOOK_FIRST, think: {} }, [messages]);
  expect(violations.map(({ rule }) => rule)).toEqual(Array(7).fill("look"));
});

describe("what a recording can't show is not checked", () => {
  const policy = {
    rules: {
      ask: { tools: "pay", approve: true },
      verified: { tools: "pay", allow: "context.verified" },
      fresh: { tools: "pay", after: { tool: "look", maxAge: "1m" } },
    },
    select: { max: 2 },
  };
  const timed = (wait) => [user, ask("c", "look", {}, 0), reply("c", "ok", 30), ran("pay", {}, "ok", wait)];

  test("approvals, selection, context and the clock", async () => {
    const report = await run(policy, [[user, ran("pay")]]);
    expect(report).toMatchObject({ notChecked: ["ask", "verified", "fresh", "select"], violations: [] });
  });

  test("until there is a context, and timestamps", async () => {
    const report = await run(policy, [timed(89), timed(91)], { context: { verified: false } });
    expect(report.notChecked).toEqual(["ask", "select"]);
    expect(places(report)).toEqual([
      [0, 1, "verified"],
      [1, 1, "verified"],
      [1, 1, "fresh"],
    ]);
  });

  test("one conversation with no timestamps does not spare the others", async () => {
    const report = await run(policy, [[user, ran("pay")], timed(91)]);
    expect(report.notChecked).toContain("fresh");
    expect(places(report)).toEqual([[1, 1, "fresh"]]);
  });

  test("`now` stands in for timestamps, but can't say how long anything took", async () => {
    const rules = { fresh: policy.rules.fresh, open: { tools: "pay", allow: "now < timestamp('2026-01-01')" } };
    const runs = [[user, ran("pay")], timed(40)];
    expect((await run({ rules }, runs)).notChecked).toEqual(["fresh", "open"]);
    const late = await run({ rules }, runs, { now: "2026-05-15" });
    expect([late.notChecked, places(late)]).toEqual([["fresh"], [[0, 0, "open"]]]);
    expect((await run({ rules }, runs, { now: new Date(T0) })).violations).toEqual([]);
    await expect(run({ rules }, runs, { now: "05/06/2026" })).rejects.toThrow("such as 2026-05-15T15:00:00Z");
  });

  test("rules about answers, where there is none", async () => {
    const report = await run({ finish: { requires: "look" } }, [[user, ran("pay")]]);
    expect(report.notChecked).toEqual(["finish.requires"]);
    const ended = await run({ finish: { requires: "look", terminal: "pay" } }, [[user, ran("pay")]]);
    expect(ended).toMatchObject({ notChecked: [], violations: [{ call: 0, rule: "finish.requires" }] });
  });

  test("rules about arguments, where spans have none", async () => {
    const attributes = { "gen_ai.operation.name": "execute_tool", "gen_ai.tool.name": "pay" };
    const data = [{ traceId: "a", spanId: "b", name: "pay", attributes }];
    const rules = {
      ...LOOK_FIRST.rules,
      small: { tools: "pay", allow: "args.n < 5" },
      pii: { tools: "*", noPii: true },
    };
    const report = await audit(definePolicy({ version: 1, rules }), { name: "spans", data });
    expect(report.notChecked).toEqual(["small", "pii"]);
    expect(places(report)).toEqual([[0, 0, "look"]]);
  });
});

test("a shared limit counts across conversations in order of time, not of the file", async () => {
  const rules = { daily: { tools: "pay", limit: { max: 1, scope: "shared", within: "1d" } } };
  const payAt = (...times) => [user, ...times.map((at) => ran("pay", {}, "ok", at))];
  expect(places(await run({ rules }, [payAt(900_000), payAt(50), payAt(0, 500_000)]))).toEqual([[1, 0, "daily"]]);
});

test("bad input is listed beside the rest, and alone it is an error", async () => {
  const policy = definePolicy({ version: 1, ...LOOK_FIRST });
  const report = await audit(policy, ["absent.json", { name: "runs", data: [user, ...ran("pay")] }]);
  expect(report.errors).toEqual([{ file: "absent.json", line: null, message: "no such file or folder" }]);
  expect(report.violations).toHaveLength(1);
  await expect(audit(policy, "absent.json")).rejects.toThrow("absent.json: no such file");
  await expect(audit(policy, [])).rejects.toThrow("no conversation");
  await expect(audit(policy, [user])).rejects.toThrow("{ name, data }");
});

test("arguments nested too deeply to print cost only their conversation", async () => {
  const deep = `{"a":${"[".repeat(20_000)}${"]".repeat(20_000)}}`;
  const rules = { ...LOOK_FIRST.rules, loop: { tools: "*", maxRepeats: 1 } };
  const report = await run({ rules }, [
    [user, ran("pay", deep)],
    [user, ran("pay")],
  ]);
  expect(report.errors).toMatchObject([{ message: expect.stringContaining("nested too deeply") }]);
  expect(places(report)).toEqual([[1, 0, "look"]]);
});
