import { spawnSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { parse } from "yaml";
import { scratchFile } from "../../test/support/databases.ts";
import { hasSharedTraces, sharedTrace } from "../../test/support/shared.ts";
import { audit } from "../audit/index.ts";
import { definePolicy, openConversation, parsePolicy } from "../index.ts";
import { decisionLog } from "../node.ts";
import { learn } from "./learn.ts";
import { policyText } from "./write-policy.ts";

const call = (name, args = {}) => ({ id: name, name, args });
const reply = (name, output) => ({ role: "tool", tool_call_id: name, content: output });
const ran = (name, args = {}, output: unknown = "ok") => [
  { role: "assistant", tool_calls: [call(name, args)] },
  reply(name, output),
];
const many = (count, make, said = () => "Hello") =>
  Array.from({ length: count }, (_, n) => ({
    messages: [{ role: "user", content: said(n) }, ...make(`K${100 + n}`, n).flat()],
  }));
const textFrom = async (data, name = "runs") => policyText(await learn([{ name, data }]));

async function rulesFrom(...conversations) {
  const text = await textFrom(conversations.flat());
  parsePolicy(text);
  return Object.values(parse(text).rules ?? {}).map(({ mode, ...rule }) => {
    expect(mode).toBe("warn");
    return rule;
  });
}

const lookThen = (write) => (order_id) => [ran("get_order", { order_id }), ran(write, { order_id })];
const LOOK = { tool: "get_order", same: "order_id" };

describe("a prerequisite", () => {
  test("needs eight conversations, which writes with one key and one lookup share", async () => {
    expect(await rulesFrom(many(7, lookThen("refund")))).toEqual([]);
    expect(await rulesFrom(many(7, lookThen("refund")), many(1, lookThen("cancel")))).toEqual([
      { tools: ["cancel", "refund"], after: LOOK },
    ]);
  });

  test("needs ten more for a counter-example, which it names", async () => {
    const blind = many(1, (order_id) => [ran("get_order", { order_id: "other" }), ran("refund", { order_id })]);
    expect((await rulesFrom(many(16, lookThen("refund")), blind)).filter(({ after }) => after)).toEqual([]);
    expect(await textFrom([...many(17, lookThen("refund")), ...blind])).toContain(
      "# Held in 17 of 18 conversations (17 of 18 calls).\n  # Counter-example: runs, conversation 17, call 1.\n  get-order-first:",
    );
  });

  test.each([
    ["failed", (order_id) => [ran("get_order", { order_id }, { error: "no" }), ran("refund", { order_id })]],
    ["came afterwards", (order_id) => lookThen("refund")(order_id).reverse()],
    [
      "was in the same step",
      (order_id) => [
        { role: "assistant", tool_calls: [call("get_order", { order_id }), call("refund", { order_id })] },
        reply("get_order", "ok"),
        reply("refund", "ok"),
      ],
    ],
    [
      "shares a value that names nothing",
      () => [ran("get_rate", { currency: "EUR" }), ran("refund", { currency: "EUR" })],
    ],
  ])("is not a lookup that %s", async (_, make) => {
    expect(await rulesFrom(many(10, make))).toEqual([]);
  });

  test.each([
    [(id) => ran("find_order", { id }), "prior.args.id"],
    [(order_id) => ran("find_order", {}, { order_id }), "prior.result.order_id"],
    [(id) => ran("find_order", {}, id), "prior.text"],
  ])("follows a key under another name: %#", async (lookup, as) => {
    expect(await rulesFrom(many(8, (order_id) => [lookup(order_id), ran("refund", { order_id })]))).toEqual([
      { tools: "refund", after: { tool: "find_order", same: { value: "args.order_id", as } } },
    ]);
  });

  test("takes the call that made the entity as well, and leaves out a write that at times needs no lookup", async () => {
    const edit = (first) => (file_path) => [ran(first, { file_path }), ran("Edit", { file_path })];
    const [{ after }] = await rulesFrom(many(9, edit("Read")), many(2, edit("Write")));
    expect(after).toEqual({ tool: ["Read", "Write"], same: "file_path" });
    const write = (file_path, n) => [...(n < 8 ? edit("Read")(file_path) : []), ran("Write", { file_path })];
    expect(await rulesFrom(many(10, write))).toEqual([{ tools: "Edit", after: { tool: "Read", same: "file_path" } }]);
  });

  test("with no key is a related lookup, and not any habit", async () => {
    const enrol = (plan_id) => [ran("get_weather"), ran("list_offers", {}, [{ plan_id }]), ran("enroll", { plan_id })];
    expect((await rulesFrom(many(18, enrol))).filter(({ after }) => after)).toEqual([
      { tools: "enroll", after: "list_offers" },
    ]);
  });
});

test("a limit is once for a write's keys, else once at all, else twice the most seen", async () => {
  const calls = (order_id, n) => [
    ran("get_time"),
    ran("cancel", { order_id }),
    ran("escalate"),
    ...Array(1 + (n % 3)).fill(ran("send_note")),
  ];
  expect(await rulesFrom(many(17, calls))).toEqual([]);
  expect(await rulesFrom(many(18, calls))).toEqual([
    { tools: "cancel", limit: { max: 1, per: "order_id" } },
    { tools: "escalate", limit: 1 },
    { tools: "send_note", limit: 6 },
  ]);
});

test("an origin covers every tool that takes the key, or else those where it holds", async () => {
  const origins = async (make, said) => (await rulesFrom(many(18, make, said))).filter(({ origin }) => origin);
  const origin = { args: "user_id", from: "user" };
  const calls = (other) => (user_id) => [
    ran("get_user", { user_id }),
    ran("get_manager", { user_id: other ?? user_id }),
  ];
  const said = (n) => `I am k${100 + n}.`;
  expect(await origins(calls(undefined), said)).toEqual([{ tools: ["get_manager", "get_user"], origin }]);
  expect(await origins(calls("K9"), said)).toEqual([{ tools: "get_user", origin }]);
  expect(await origins(calls(undefined), () => "Hello")).toEqual([]);
  expect(await origins(calls(undefined), () => "")).toEqual([]);
});

test("no value, text or odd name of a recording gets into the policy", async () => {
  const calls = (key, n) => [
    ran("get_order", { order_id: `secret${key}` }, { secret_id: `secret${key}`, "secret@example.com": 1 }),
    ran("refund", { order_id: `secret${n === 0 ? "" : key}`, "secret id": "x" }),
    ran("send\nsecret: *"),
    ran(`send_secret_${n}`),
  ];
  const data = many(40, calls, () => "My secret").map((body) => ({ id: "secret", ...body }));
  const text = await textFrom(data, "/home/secret/secret@example.com\n.json");
  expect(text).toContain("Counter-example: [email] .json, conversation 0");
  expect(text).not.toContain("secret");
});

test("a decision log teaches what ran, and not what was refused", async () => {
  const log = scratchFile("log.jsonl");
  const policy = definePolicy({ version: 1, rules: { look: { tools: "refund", after: LOOK } } });
  for (let order_id = 0; order_id < 8; order_id++) {
    const conversation = openConversation(policy, { tools: ["get_order", "refund"], onDecision: decisionLog(log) });
    for (const tool of ["refund", "get_order", "refund"])
      await conversation.runStep([{ tool, args: { order_id } }], () => "ok");
  }
  expect((await learn([log])).rules).toMatchObject([{ written: { after: LOOK }, calls: 8, brokenCalls: 0 }]);
});

test.each([
  [[{ messages: [] }], undefined, "No tool call was found"],
  [[{ reward: 0, messages: [] }], "reward=1", "No conversation has reward=1."],
  [[{ reward: 0, messages: [] }], "score=1", "They have reward."],
  [[{ name: "app" }], undefined, "There is no conversation"],
])("it says when there is nothing to learn from: %#", async (data, only, problem) => {
  expect((await learn([{ name: "runs", data }], only)).problem).toContain(problem);
});

test("the command prints what the readable input supports, and exits 2 for the rest", () => {
  const input = [...many(8, lookThen("refund")).map((body) => JSON.stringify(body)), "oops"].join("\n");
  const { status, stdout, stderr } = spawnSync(process.execPath, ["--import", "tsx", "src/cli/main.ts", "learn"], {
    input,
    encoding: "utf8",
  });
  expect({ status, stderr }).toEqual({ status: 2, stderr: expect.stringMatching(/^<stdin>:9: not valid JSON/) });
  expect(parse(stdout).rules["get-order-first"].after).toEqual(LOOK);
});

describe.skipIf(!hasSharedTraces)("learned from one model's passed conversations", () => {
  test.each([
    ["tau1-airline-gpt-4o", ["tau2-airline-gpt-4.1", "tau2-airline-qwen2.5-7b"], "cancel_reservation", "reservation"],
    ["tau2-retail-gpt-4.1", ["tau2-retail-gpt-4.1-sft"], "cancel_pending_order", "order"],
  ])("%s has the lookup, and stops at most 3%% of other models' passed ones", async (from, others, write, entity) => {
    const path = (name) => sharedTrace(`runs/${name}.json`);
    const text = policyText(await learn([path(from)], "reward=1"));
    expect(Object.values(parse(text).rules)).toContainEqual({
      tools: expect.arrayContaining([write]),
      after: { tool: `get_${entity}_details`, same: `${entity}_id` },
      mode: "warn",
    });
    const { split, errors } = await audit(parsePolicy(text), others.map(path), { by: "reward" });
    const [failed, passed] = split.groups;
    expect([errors, passed.value]).toEqual([[], 1]);
    expect(passed.violatingConversations / passed.conversations).toBeLessThanOrEqual(0.03);
    const figures = [passed, failed].map((group) => `${group.violatingConversations} of ${group.conversations}`);
    const manual = readFileSync("docs/learn.md", "utf8");
    expect(manual).toContain(`| ${figures.join(" | ")} |`);
    if (entity === "reservation") expect(text).toContain(/```yaml\n(.*?)```/s.exec(manual)[1]);
  });
});
