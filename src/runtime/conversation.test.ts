import { describe, expect, it, vi } from "vitest";
import { definePolicy, memoryStore, modelSelector, openConversation, SetupError, ToolFailure } from "../index.ts";

const tools = ["check", "pay", "edit"];
const open = (sections, options = {}) =>
  openConversation(definePolicy({ version: 1, ...sections }), { tools, ...options });
const call = (tool, args = {}) => ({ tool, args });
const one = async (conversation, proposed, execute = () => "ok", options = {}) =>
  (await conversation.runStep([proposed], execute, options)).results[0];
const once = { rules: { once: { tools: "pay", limit: { max: 1, count: "successes" } } } };

describe("a refusal", () => {
  it("gives the exact call that mends it", async () => {
    const conversation = open({ rules: { r: { tools: "pay", after: { tool: "check", same: "id" } } } });
    const execute = vi.fn();
    expect((await one(conversation, call("pay", { id: "gold" }), execute)).text).toContain('check({"id":"gold"})');
    expect(execute).not.toHaveBeenCalled();
  });

  it("says so when no call can mend it", async () => {
    const conversation = open({ rules: { r: { tools: "pay", limit: 0 }, s: { tools: "pay", after: "check" } } });
    const { text } = await one(conversation, call("pay"));
    expect(text).toMatch(/do not retry/);
    expect(text).not.toMatch(/Call check/);
  });

  it.each([
    { allow: "context.user == 'nobody'" },
    { allow: "int(context.user) > 1" },
    { allow: ({ context }) => JSON.parse(context.user) },
    { when: "args[context.user]", limit: 1 },
    { after: { tool: "check", same: { value: "context.user", as: "prior.args.user" } } },
    { limit: { max: 0, per: { value: "context.user" } } },
  ])("never holds context: %o", async (rule) => {
    const conversation = open({ rules: { r: { tools: "pay", ...rule } } }, { context: { user: "hush-42" } });
    const { status, text, decision } = await one(conversation, call("pay"));
    expect(status).toBe("refused");
    expect(JSON.stringify([text, decision.fix, await conversation.plan()])).not.toMatch(/hush-42|nobody/);
  });
});

describe("running a call", () => {
  it("hands quota back for a ToolFailure, and not for any other error", async () => {
    const conversation = open(once);
    const throwing = (error) => () => Promise.reject(error);
    expect((await one(conversation, call("pay"), throwing(new ToolFailure("declined")))).status).toBe("failed");
    expect(await one(conversation, call("pay"), throwing(new Error("timeout")))).toMatchObject({
      status: "unknown",
      text: "timeout",
    });
    expect((await one(conversation, call("pay"))).status).toBe("refused");
  });

  it("runs the arguments that were judged, whatever happens to the caller's object", async () => {
    const conversation = open({ rules: { small: { tools: "pay", allow: "args.amount < 10" } } });
    const args = { amount: 5 };
    const step = await conversation.step([call("pay", args)]);
    args.amount = 5000;
    expect((await step.run(0, (running) => running.args.amount)).output).toBe(5);
  });

  it("judges a changed call again, with the first claim taken back", async () => {
    const conversation = open({ rules: { budget: { tools: "pay", limit: { max: 10, sum: "args.amount" } } } });
    const step = await conversation.step([call("pay", { amount: 8 })]);
    expect((await step.begin(0, call("pay", { amount: 11 }))).rules).toEqual(["budget"]);
    expect((await step.begin(0, call("pay", { amount: 10 }))).verdict).toBe("allow");
  });

  it("counts each retry", async () => {
    const step = await open({ rules: { twice: { tools: "pay", limit: 2 } } }).step([call("pay")]);
    const execute = vi.fn(() => Promise.reject(new Error("down")));
    for (let attempt = 0; attempt < 4; attempt++) await step.run(0, execute);
    expect(execute).toHaveBeenCalledTimes(2);
    expect(execute.mock.calls[0][0].idempotencyKey).toBe(execute.mock.calls[1][0].idempotencyKey);
  });

  it("starts a guarded call once when asked twice at the same time", async () => {
    const step = await open({ rules: { r: { tools: "pay", allow: "true" } } }).step([call("pay")]);
    const execute = vi.fn(async () => "ok");
    await Promise.all([step.run(0, execute), step.run(0, execute)]);
    expect(execute).toHaveBeenCalledTimes(1);
  });

  it("gives back the claim of a call that never began, and does not let it begin late", async () => {
    const conversation = open(once);
    const abandoned = await conversation.step([call("pay")]);
    await conversation.startTurn();
    expect((await abandoned.begin(0)).verdict).toBe("refuse");
    expect((await one(conversation, call("pay"))).status).toBe("succeeded");
  });

  it("takes in a failure that arrives after its step has ended", async () => {
    const conversation = open(once);
    const step = await conversation.step([call("pay")]);
    await step.begin(0);
    expect((await conversation.plan()).offered).not.toContain("pay");
    await step.finish(0, { output: "no", failed: true });
    expect((await conversation.plan()).offered).toContain("pay");
  });

  const untilEdit = { rules: { r: { tools: "pay", after: { tool: "check", until: "edit" } } } };

  it("voids evidence gathered from inside a write that is still running", async () => {
    const conversation = open(untilEdit);
    await (await conversation.step([call("edit")])).begin(0);
    const checking = await conversation.step([call("check")], { overlap: true });
    await checking.run(0, () => "ok");
    await checking.end();
    expect((await conversation.step([call("pay")], { overlap: true })).decisions[0].rules).toEqual(["r"]);
  });

  it("voids evidence gathered while another process had a write running", async () => {
    const store = memoryStore();
    const conversation = open(untilEdit, { store, id: "c" });
    const editing = await open(untilEdit, { store, id: "c" }).step([call("edit")], { overlap: true });
    await editing.begin(0);
    await one(conversation, call("check"));
    expect((await one(conversation, call("pay"))).status).toBe("refused");
    await editing.finish(0, { output: "ok" });
    await editing.end();
    expect((await one(conversation, call("pay"))).status).toBe("refused");
    await one(conversation, call("check"));
    expect((await one(conversation, call("pay"))).status).toBe("succeeded");
  });
});

it("reads context as it was when the call was judged, though the step ends under another", async () => {
  const sections = {
    rules: { r: { tools: "pay", after: { tool: "check", same: { value: "context.user", as: "context.user" } } } },
  };
  const before = open(sections, { context: { user: "u1", token: "hush-42" } });
  await (await before.step([call("check")])).run(0, () => "ok");
  expect(JSON.stringify(before.snapshot())).not.toContain("hush-42");
  const after = open(sections, { state: before.snapshot(), context: { user: "u2" } });
  expect((await one(after, call("pay"))).status).toBe("refused");
  after.context = { user: "u1" };
  expect((await one(after, call("pay"))).status).toBe("succeeded");
});

describe("approval", () => {
  const ask = { rules: { ask: { tools: "pay", approve: true } } };

  it("takes nothing but { id, approved: true }", async () => {
    const step = await open(ask).step([call("pay")]);
    const [{ id }] = step.waiting;
    for (const answer of [
      true,
      "yes",
      { approved: true },
      { id, approved: "true" },
      { id: "other", approved: true },
      null,
    ])
      await step.approve(answer);
    expect((await step.begin(0)).verdict).toBe("ask");
    await step.approve([
      { id, approved: true },
      { id, approved: false },
    ]);
    expect((await step.begin(0)).verdict).toBe("refuse");
  });

  it("covers exactly those arguments, once", async () => {
    const step = await open(ask).step([call("pay", { amount: 1 }), call("pay", { amount: 2 })]);
    const answers = step.waiting.map(({ id }) => ({ id, approved: true }));
    await step.approve(answers);
    expect((await step.begin(0, call("pay", { amount: 100 }))).verdict).toBe("ask");
    expect((await step.run(1, () => "ok")).status).toBe("succeeded");
    expect((await step.begin(1)).verdict).toBe("ask");
    await step.approve(answers);
    expect(step.waiting).toHaveLength(2);
  });

  it("survives a restart while waiting", async () => {
    const before = open(ask);
    const [{ id }] = (await before.step([call("pay", { amount: 1 })])).waiting;
    const step = await open(ask, { state: JSON.parse(JSON.stringify(before.snapshot())) }).currentStep();
    await step.approve({ id, approved: true });
    expect((await step.run(0, ({ args }) => args)).output).toEqual({ amount: 1 });
  });

  it("refuses where nobody can be asked", async () => {
    expect(await one(open(ask), call("pay"))).toMatchObject({
      status: "refused",
      text: expect.stringMatching(/nobody can be asked/),
    });
  });
});

describe("events", () => {
  it("tell of each decision, and a listener can change none", async () => {
    const warn = vi.spyOn(console, "warn").mockImplementation(() => {});
    const seen = [];
    const onDecision = (event) => {
      seen.push(`${event.type} ${event.verdict ?? event.outcome ?? event.status ?? ""}`.trim());
      event.verdict = "allow";
      throw new Error("listener");
    };
    const conversation = open(once, { onDecision });
    await conversation.startTurn("Pay twice.");
    const { results } = await conversation.runStep([call("pay"), call("pay")], () => "ok");
    await conversation.answer("Done.");
    expect(results.map(({ status }) => status)).toEqual(["succeeded", "refused"]);
    expect(seen).toEqual(["turn", "call allow", "call refuse", "result succeeded", "answer final"]);
    expect(warn).toHaveBeenCalledTimes(1);
    warn.mockRestore();
  });

  it("are all that is left of the policy in warn mode", async () => {
    const conversation = open(
      { rules: { r: { tools: "pay", after: "check" }, ask: { tools: "pay", approve: true } }, finish: { table: true } },
      { mode: "warn" },
    );
    expect((await conversation.plan()).blocked).toEqual([]);
    expect(await one(conversation, call("pay"))).toMatchObject({
      status: "succeeded",
      decision: { warnings: ["r", "ask"] },
    });
    expect(await conversation.answer("No table.")).toMatchObject({ status: "final", warnings: ["finish.table"] });
  });
});

it("keeps thoughts in order, each with the calls it led to", async () => {
  const conversation = open({ think: {} });
  for (const next of [
    call("think", { thought: "Look." }),
    call("check"),
    call("think", { thought: "Pay." }),
    call("pay", { n: 1 }),
    call("edit"),
  ])
    await one(conversation, next);
  expect((await conversation.thoughts()).map(({ text, calls }) => [text, calls])).toEqual([
    ["Look.", [{ tool: "check", args: {}, outcome: "succeeded" }]],
    ["Pay.", [{ tool: "pay", args: { n: 1 }, outcome: "succeeded" }]],
  ]);
});

describe("select", () => {
  it("reads a model's reply, and keeps to max", async () => {
    const conversation = open(
      { select: { max: 1 } },
      { selector: modelSelector(() => "I'd use **Edit**, then `pay`.") },
    );
    await conversation.startTurn("Fix it.");
    expect((await conversation.plan()).offered).toEqual(["edit"]);
  });

  it("asks the selector though the turn has no message", async () => {
    const conversation = open({ select: { max: 1 } }, { selector: () => ["check"] });
    await conversation.startTurn();
    expect((await one(conversation, call("pay"))).decision.rules).toEqual(["select.other"]);
  });

  it("offers every tool if the selector throws", async () => {
    const conversation = open({ select: { max: 1 } }, { selector: () => Promise.reject(new Error("down")) });
    await conversation.startTurn("Fix it.");
    expect((await conversation.plan()).offered).toEqual(tools);
  });
});

it("checks each set-up of a policy, whatever was opened before", async () => {
  const policy = definePolicy({
    version: 1,
    name: "n",
    rules: { r: { tools: "pay", limit: { max: 0, scope: "shared" } } },
  });
  const options = { tools, store: memoryStore(), id: "c" };
  expect((await one(openConversation(policy, { ...options, mode: "warn" }), call("pay"))).status).toBe("succeeded");
  expect((await one(openConversation(policy, options), call("pay"))).status).toBe("refused");
  expect(() => openConversation(policy, { tools })).toThrow(/needs a `store`/);
  expect(() => openConversation(policy, { ...options, tools: ["check"] })).toThrow(/no tool "pay"/);
});

it.each([
  [{ rules: { r: { tools: "pya", limit: 1 } } }, {}, /no tool "pya". Did you mean "pay"/],
  [{ name: "n", rules: { r: { tools: "pay", limit: { max: 1, scope: "shared" } } } }, {}, /needs a `store`/],
  [{ select: { max: 1 } }, {}, /Pass a `selector`/],
  [once, { store: memoryStore() }, /needs an `id`/],
  [once, { unenforced: ["onc"] }, /Did you mean "once"/],
  [once, { id: "c", store: Promise.resolve(memoryStore()) }, /`store` is not a store/],
  [once, { mode: "off" }, /"enforce" or "warn"/],
])("refuses a set-up that would weaken a rule: %#", (sections, options, expected) => {
  expect(() => open(sections, options)).toThrow(SetupError);
  expect(() => open(sections, options)).toThrow(expected);
});

it("takes tools in a Set or a Map", async () => {
  for (const given of [new Set(tools), new Map(tools.map((name) => [name, {}]))])
    expect((await open(once, { tools: given }).plan()).offered).toEqual(tools);
});
