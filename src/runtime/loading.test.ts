import { mkdtempSync, readFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterEach, describe, expect, it, vi } from "vitest";
import { audit } from "../audit/index.ts";
import { definePolicy, memoryStore, openConversation } from "../index.ts";
import { decisionLog } from "../node.ts";
import { LOADING_LIMITS } from "./loading.ts";

const policyOf = (rules = {}, fact = {}) =>
  definePolicy({
    version: 1,
    facts: { may: { load: true, key: "id", ...fact } },
    rules: { entitled: { tools: "pay", allow: "may[args.id]" }, ...rules },
  });
const open = (may, options, policy = policyOf()) =>
  openConversation(policy, { tools: ["pay"], facts: { may }, ...options });
const pay = async (chat, ids, options) =>
  (
    await chat.runStep(
      ids.map((id) => ({ tool: "pay", args: { id } })),
      () => "ok",
      options,
    )
  ).results;
const statuses = (results) => results.map(({ status }) => status);

afterEach(() => vi.useRealTimers());

it("asks once for a key and step, with the context", async () => {
  const may = vi.fn(async (id, { context }) => id === context.own);
  const chat = open(may, { context: { own: "a" } });
  expect(statuses(await pay(chat, ["a", "b", "b"]))).toEqual(["succeeded", "refused", "refused"]);
  await pay(chat, ["a"]);
  expect(may.mock.calls.map(([id]) => id)).toEqual(["a", "b", "a"]);
});

describe("calls that could spend the same value", () => {
  const bank = (rule, sections, options) => {
    const policy = definePolicy({
      version: 1,
      facts: { balance: { load: true, key: "id" } },
      rules: { r: { tools: "pay", ...rule } },
      ...sections,
    });
    const balances = { a: 100, b: 100 };
    const chat = openConversation(policy, { tools: ["pay"], facts: { balance: (id) => balances[id] }, ...options });
    const spend = async (ids, amount, stepOptions) => {
      const calls = ids.map((id) => ({ tool: "pay", args: { id, amount } }));
      const execute = ({ args }) => Object.assign(balances, { [args.id]: balances[args.id] - args.amount });
      return (await chat.runStep(calls, execute, stepOptions)).results;
    };
    return { policy, chat, balances, spend };
  };
  const covered = { allow: "args.amount <= balance[args.id]" };

  it("run one at a time, each on a new value, and the log's replay agrees", async () => {
    const file = join(mkdtempSync(join(tmpdir(), "toolrail-")), "log.jsonl");
    const { policy, balances, spend } = bank(covered, {}, { onDecision: decisionLog(file) });
    const results = await spend(["a", "a", "b"], 60);
    expect(statuses(results)).toEqual(["succeeded", "refused", "succeeded"]);
    expect(results[1].text).toMatch(/Make this call again once that one has ended\.$/);
    expect(statuses([...(await spend(["a"], 60)), ...(await spend(["a"], 40))])).toEqual(["refused", "succeeded"]);
    expect([balances, (await audit(policy, file)).changes]).toEqual([{ a: 0, b: 40 }, []]);
  });

  it("do not both run once a person has approved both", async () => {
    const { balances, spend } = bank(
      {},
      { rules: { r: { tools: "pay", ...covered }, ask: { tools: "pay", approve: true } } },
    );
    await spend(["a", "a"], 60, { approve: () => true });
    expect(balances.a).toBe(40);
  });

  it("do not overlap from two steps, whether or not the first has begun", async () => {
    const { chat, spend } = bank(covered);
    const step = await chat.step([{ tool: "pay", args: { id: "a", amount: 60 } }], { overlap: true });
    expect(statuses(await spend(["a", "b"], 60))).toEqual(["refused", "succeeded"]);
    await step.begin(0);
    expect(statuses(await spend(["a"], 60))).toEqual(["refused"]);
    await step.finish(0, { output: "No", failed: true });
    await step.end();
    expect(statuses(await spend(["a"], 60))).toEqual(["succeeded"]);
  });

  it("are not judged on what a slow loader read before the other ran", async () => {
    const answers = [];
    const { spend } = bank(covered, {}, { facts: { balance: () => new Promise((answer) => answers.push(answer)) } });
    const [slow, quick] = [spend(["a"], 60), spend(["a"], 60)];
    await vi.waitUntil(() => answers.length === 2);
    answers[1](100);
    expect(statuses(await quick)).toEqual(["succeeded"]);
    answers[0](100);
    expect(statuses(await slow)).toEqual(["refused"]);
  });

  it.each([
    ["a count", 1, { allow: "balance['a'] > 0" }],
    ["a role", 2, { allow: "balance['a'] == 'admin'" }, {}, { facts: { balance: () => "admin" } }],
    ["a limit's max", 2, { limit: { max: "balance[args.id]", sum: "args.amount" } }],
    ["a fact with maxAge", 2, covered, { facts: { balance: { load: true, key: "id", maxAge: "1s" } } }],
    ["a read-only tool", 2, covered, { readOnly: "pay" }],
  ])("with %s, %i of two run", async (_, count, ...setup) => {
    const results = await bank(...setup).spend(["a", "a"], 10);
    expect(statuses(results).filter((status) => status === "succeeded")).toHaveLength(count);
  });
});

it("keeps a value for `maxAge`, across a restart", async () => {
  const [may, clock, policy] = [vi.fn(() => true), { now: 0 }, policyOf({}, { maxAge: "1m" })];
  let state = null;
  const loadsBy = async (now) => {
    clock.now = now;
    const chat = open(may, { state, clock: () => clock.now }, policy);
    await pay(chat, ["a"]);
    state = chat.snapshot();
    return may.mock.calls.length;
  };
  expect([await loadsBy(0), await loadsBy(60_000), await loadsBy(60_001)]).toEqual([1, 1, 2]);
});

it("asks again after an approval, whatever `maxAge` says", async () => {
  const answers = [true, false];
  const chat = open(() => answers.shift(), {}, policyOf({ ask: { tools: "pay", approve: true } }, { maxAge: "1h" }));
  expect((await pay(chat, ["a"], { approve: () => true }))[0].decision.rules).toEqual(["entitled"]);
});

it("loads for a call that is changed before it runs", async () => {
  const step = await open((id) => id !== "c").step([{ tool: "pay", args: { id: "a" } }]);
  expect((await step.begin(0, { tool: "pay", args: { id: "b" } })).verdict).toBe("allow");
  expect((await step.begin(0, { tool: "pay", args: { id: "c" } })).verdict).toBe("refuse");
});

it("follows one loaded value to the next, and shows the model neither", async () => {
  const policy = definePolicy({
    version: 1,
    facts: { owner: { load: true }, credit: { load: true, key: ["user", "id"] } },
    let: { most: "credit[[owner, args.id]]" },
    rules: { within: { tools: "pay", limit: { max: "most", sum: "500" } } },
  });
  const facts = { owner: () => "secret", credit: vi.fn(() => 417) };
  const [{ text, status }] = await pay(openConversation(policy, { tools: ["pay"], facts }), ["a"]);
  expect([status, facts.credit.mock.calls[0][0]]).toEqual(["refused", ["secret", "a"]]);
  expect(text + policy.prompt).not.toMatch(/secret|417|most|credit/);
});

it.each([
  [() => Promise.reject(new Error("secret host is down")), "may: secret host is down"],
  [() => undefined, "may: its loader returned undefined"],
])("refuses if the loader fails (%#)", async (may, error) => {
  const [{ text, decision }] = await pay(open(may), ["a"]);
  expect(decision).toMatchObject({ verdict: "refuse", fix: [], reasons: [{ error }] });
  expect(text).not.toContain("secret");
});

it("gives up on a loader that hangs, which holds no lock meanwhile", async () => {
  vi.useFakeTimers();
  const options = { store: memoryStore(), id: "c" };
  let signal = null;
  const hanging = pay(
    open((_, given) => new Promise(() => ({ signal } = given)), options),
    ["a"],
  );
  await vi.advanceTimersByTimeAsync(1);
  expect(
    statuses(
      await pay(
        open(() => true, options),
        ["b"],
      ),
    ),
  ).toEqual(["succeeded"]);
  await vi.advanceTimersByTimeAsync(LOADING_LIMITS.milliseconds);
  expect([(await hanging)[0].decision.reasons[0].error, signal.aborted]).toEqual([
    "may: its loader took more than 10 seconds",
    true,
  ]);
});

it.each([
  [true, /Call pay again now/],
  [false, /pay still can't run/],
])("mends a call whose lookup gives the key to load (answer: %s)", async (answer, advice) => {
  const policy = definePolicy({
    version: 1,
    readOnly: "look",
    facts: { may: { load: true, key: "id" }, order: { from: "look", key: "id" } },
    rules: {
      entitled: { tools: "pay", allow: "may[order[args.id].owner]" },
      visible: { tools: "look", allow: "may[args.id]" },
    },
  });
  const chat = open((id) => id === "a1" || answer, { tools: ["look", "pay"] }, policy);
  const { results } = await chat.runStep([{ tool: "pay", args: { id: "a1" } }], () => ({ owner: "ann" }));
  expect(results).toMatchObject([
    { status: "refused", lookups: [{ tool: "look" }], text: expect.stringMatching(advice) },
  ]);
});

it("checks the loaders at set-up", () => {
  expect(() => open(undefined)).toThrow(/loads the fact "may"\. Pass its function/);
  expect(() => open(undefined, { facts: { mayy: () => true } })).toThrow(/has "mayy".*Did you mean "may"/);
});

describe("an audit", () => {
  const policy = definePolicy({
    version: 1,
    facts: { may: { load: true, key: "id", maxAge: "1h" }, agreed: { said: "text.startsWith('Yes')" } },
    rules: {
      entitled: { tools: "pay", allow: "may[args.id]" },
      agreed: { tools: "pay", allow: "agreed" },
      named: { tools: "pay", origin: { args: "id", from: "user" } },
      clean: { tools: "pay", noPii: ["card"] },
    },
  });

  it("of the decision log agrees with the live run", async () => {
    const file = join(mkdtempSync(join(tmpdir(), "toolrail-")), "log.jsonl");
    const chat = open((id) => id === "a1", { onDecision: decisionLog(file) }, policy);
    for (const message of ["Pay a1.", "Yes, a1 and b2.", "Use 4111 1111 1111 1111."]) {
      await chat.startTurn(message);
      await pay(chat, ["a1", "b2", "c3"]);
    }
    const { changes, notChecked, violations, refusals } = await audit(policy, file);
    expect([changes, notChecked, violations]).toEqual([[], [], []]);
    expect(refusals).toContainEqual(expect.objectContaining({ facts: [{ fact: "may", key: "b2", value: false }] }));
    expect(readFileSync(file, "utf8")).not.toContain("4111 1111");
  });

  it("of messages reads what the user said, and lists a rule on a loaded fact as not checked", async () => {
    const messages = [
      { role: "user", content: "Yes, pay a1." },
      ...["a1", "a2"].flatMap((id) => [
        { role: "assistant", tool_calls: [{ id, function: { name: "pay", arguments: JSON.stringify({ id }) } }] },
        { role: "tool", tool_call_id: id, content: "ok" },
      ]),
    ];
    const { violations, notChecked } = await audit(policy, { name: "run", data: { messages } });
    expect([violations, notChecked]).toMatchObject([[{ rule: "named", args: { id: "a2" } }], ["entitled"]]);
  });
});
