import { readFileSync } from "node:fs";
import { describe, expect, it, vi } from "vitest";
import { definePolicy, listUnknownCalls, memoryStore, openConversation, settleUnknownCall } from "../index.ts";
import { loadPolicy } from "../node.ts";
import { BoundPolicy } from "../runtime/bound-policy.ts";
import { mergeState } from "./state.ts";

const tools = ["check", "pay", "close", "edit", "freeze", "thaw", "test"];
const open = (rules, options = {}) => openConversation(definePolicy({ version: 1, rules }), { tools, ...options });
const refusals = async (conversation, tool, args = {}, execute = () => "ok") =>
  (await conversation.runStep([{ tool, args }], execute)).results[0].decision.rules;
const saved = (conversation) => JSON.parse(JSON.stringify(conversation.snapshot()));
const checkedOnce = { checked: { tools: "pay", after: "check" }, once: { tools: "pay", limit: 1 } };

describe("format 1", () => {
  const policy = loadPolicy(new URL("samples/format-1.policy.yaml", import.meta.url));
  const sample = JSON.parse(readFileSync(new URL("samples/format-1.json", import.meta.url), "utf8"));
  const reopen = async () => {
    const store = memoryStore();
    await store.transact(() => sample.store);
    return {
      store,
      conversation: openConversation(policy, {
        tools,
        store,
        state: sample.state,
        clock: () => new Date("2026-01-01T01:00:00Z"),
      }),
    };
  };

  it("opens with its evidence, quota, bans, debts and thoughts", async () => {
    const { conversation } = await reopen();
    expect((await conversation.currentStep()).waiting).toMatchObject([{ tool: "close", rules: ["ask"] }]);
    expect(await refusals(conversation, "check", { id: "C" })).toEqual(["loops"]);
    expect(await refusals(conversation, "pay", { id: "A", amount: 0.4 })).toEqual(["seen", "budget"]);
    expect(await refusals(conversation, "pay", { id: "B", amount: 0.3 })).toEqual([]);
    expect(await conversation.answer("Done.")).toMatchObject({ status: "retry", reasons: ["tested"] });
    expect(await refusals(conversation, "edit", { id: "X" })).toEqual(["frozen"]);
    expect(await refusals(conversation, "edit", { id: "Y" })).toEqual([]);
    expect(await refusals(conversation, "freeze", { id: "V" })).toEqual([]);
    expect(await refusals(conversation, "freeze", { id: "W" })).toEqual(["overall"]);
    expect(await conversation.thoughts()).toMatchObject([{ text: "Check first.", calls: [{ tool: "check" }] }]);
  });

  it("opens with its unknown calls", async () => {
    const { store } = await reopen();
    const [call, ...others] = await listUnknownCalls(store);
    expect([call.tool, call.args, others]).toEqual(["pay", { id: "A", amount: 0.7 }, []]);
    expect(await settleUnknownCall(policy, store, call, "succeeded")).toBe(true);
    expect(await settleUnknownCall(policy, store, call, "failed")).toBe(false);
  });

  it("is an error, never a fresh start, if newer or damaged", () => {
    expect(() => open({}, { state: { ...sample.state, version: 3 } })).toThrow(/format 3.*Upgrade/);
    expect(() => open({}, { state: {} })).toThrow(/not a conversation's state/);
    expect(() => open({}, { state: JSON.stringify(sample.state) })).toThrow(/JSON.parse/);
  });
});

it("opens format 2, with its facts, the user's words, evidence, quota, bans and calls", async () => {
  const policy = loadPolicy(new URL("samples/format-2.policy.yaml", import.meta.url));
  const sample = JSON.parse(readFileSync(new URL("samples/format-2.json", import.meta.url), "utf8"));
  const store = memoryStore();
  await store.transact(() => sample.store);
  const clock = () => new Date("2026-01-01T01:00:00Z");
  const conversation = openConversation(policy, { tools, store, state: sample.state, clock });
  const pay = (id, amount, to = "ann@example.com") => refusals(conversation, "pay", { id, amount, to });

  expect(await listUnknownCalls(store)).toMatchObject([{ tool: "pay", args: { id: "A" } }]);
  expect(await conversation.answer("It is edited.")).toMatchObject({ status: "retry" });
  expect([await pay("A", 1), await pay("B", 6), await pay("C", 1)]).toEqual([["each-once"], ["covered"], ["covered"]]);
  expect([await pay("B", 5, "eve@example.com"), await pay("B", 5)]).toEqual([["payee"], []]);
  expect(await refusals(conversation, "edit", { id: "Z" })).toEqual(["frozen"]);
  expect(await refusals(conversation, "freeze", { id: "T" })).toEqual([]);
  expect(await refusals(conversation, "freeze", { id: "U" })).toEqual(["overall"]);
  expect(await refusals(conversation, "close", { id: "C" })).toEqual(["seen"]);
  expect(await conversation.answer("It is closed.")).toMatchObject({ status: "final" });
  await conversation.startTurn("And B?");
  expect(await refusals(conversation, "close", { id: "B" })).toEqual([]);
});

it("refuses the state of another conversation", () => {
  const state = saved(open(checkedOnce, { id: "ann" }));
  expect(() => open(checkedOnce, { id: "bob", state })).toThrow(/belongs to the conversation "ann", not to "bob"/);
  expect(open(checkedOnce, { state }).id).toBe("ann");
});

it("opens under the next policy: a new rule starts empty, and an edited limit keeps its count", async () => {
  const before = open(checkedOnce);
  await refusals(before, "check");
  await refusals(before, "pay");
  const state = saved(before);
  expect(await refusals(open({ ...checkedOnce, added: { tools: "pay", after: "check" } }, { state }), "pay")).toEqual([
    "once",
    "added",
  ]);
  const raised = open({ once: { tools: "pay", limit: { max: 2, within: "1d", scope: "conversation" } } }, { state });
  expect([await refusals(raised, "pay"), await refusals(raised, "pay")]).toEqual([[], ["once"]]);
});

it("stays the same size as calls on the same entities go on", async () => {
  const conversation = open({
    fresh: { tools: "pay", after: { tool: ["check", "pay"], same: "id", where: "prior.text == 'ok'", consume: true } },
    many: { tools: "pay", limit: { max: 1e6, per: "id" } },
  });
  const sizeAfter = async (rounds) => {
    for (let round = 0; round < rounds; round++) {
      for (const tool of ["check", "pay"]) expect(await refusals(conversation, tool, { id: round % 10 })).toEqual([]);
    }
    return JSON.stringify(conversation.snapshot()).length;
  };
  // By then the list of the turn's calls is full.
  const early = await sizeAfter(110);
  expect(await sizeAfter(450)).toBeLessThan(early * 1.2);
});

describe("beside a checkpoint", () => {
  it("a rewind forgets evidence, and undoes no payment", async () => {
    const store = memoryStore();
    const first = open(checkedOnce, { store, id: "c", state: null });
    const start = saved(first);
    await refusals(first, "check");
    await refusals(first, "pay");
    expect(await refusals(open(checkedOnce, { store, state: start }), "pay")).toEqual(["checked", "once"]);
    expect(await refusals(open(checkedOnce, { store: memoryStore(), state: saved(first) }), "pay")).toEqual(["once"]);
  });

  it("parallel tasks share one step, and their writes merge in any order", async () => {
    const boundPolicy = new BoundPolicy(
      definePolicy({ version: 1, rules: { ...checkedOnce, checked: { tools: "close", after: "check" } } }),
      { tools, store: memoryStore() },
    );
    const calls = ["pay", "check", "pay"].map((tool) => ({ tool }));
    const execute = vi.fn(() => "ok");
    const [lost, ...kept] = await Promise.all(
      calls.map(async (_, position) => {
        const task = boundPolicy.open({ id: "c", state: null });
        await (await task.step(calls, { id: "s1" })).run(position, execute);
        return task.changes();
      }),
    );
    expect(execute).toHaveBeenCalledTimes(2);
    expect(mergeState(lost, mergeState(kept[0], kept[1]))).toEqual(
      mergeState(mergeState(kept[1], lost), mergeState(kept[0], lost)),
    );

    // Neither the paying task's write nor the store survives.
    const after = open(
      { ...checkedOnce, checked: { tools: "close", after: "check" } },
      { store: memoryStore(), state: mergeState(kept[0], kept[1]) },
    );
    expect([await refusals(after, "pay"), await refusals(after, "close")]).toEqual([["once"], []]);
  });

  it("a replayed step runs its lookups again, and not its guarded calls", async () => {
    const store = memoryStore();
    const rules = { small: { tools: "pay", allow: "true" } };
    const ran = [];
    for (let replay = 0; replay < 3; replay++) {
      const step = await open(rules, { store, id: "c", state: null }).step([{ tool: "check" }, { tool: "pay" }], {
        id: "s1",
      });
      for (const position of [0, 1]) await step.run(position, ({ tool }) => ran.push(tool));
      if (replay > 0) await step.end();
    }
    expect(ran).toEqual(["check", "pay", "check", "check"]);
  });
});

describe.each([{ state: null }, {}])("with the store down (%o)", (keeping) => {
  function flaky(rules) {
    const inner = memoryStore();
    const link = { down: false };
    const store = { transact: (work) => (link.down ? Promise.reject(new Error("no route")) : inner.transact(work)) };
    const events = [];
    return {
      link,
      events,
      conversation: open(rules, { store, id: "c", onDecision: (event) => events.push(event), ...keeping }),
    };
  }

  it("refuses, says why, and works again afterwards", async () => {
    const { link, events, conversation } = flaky({ once: { tools: "pay", limit: { max: 1, scope: "turn" } } });
    await refusals(conversation, "pay");
    link.down = true;
    await conversation.startTurn();
    expect(await refusals(conversation, "pay")).toEqual(["store.unavailable"]);
    expect(events).toContainEqual(expect.objectContaining({ type: "error", message: "no route" }));
    link.down = false;
    expect([await refusals(conversation, "pay"), await refusals(conversation, "pay")]).toEqual([[], ["once"]]);
  });

  it("does not start a call that was admitted before", async () => {
    const { link, conversation } = flaky(checkedOnce);
    const step = await conversation.step([{ tool: "check" }]);
    link.down = true;
    expect((await step.begin(0)).rules).toEqual(["store.unavailable"]);
  });

  it("still ends the turn of a model that keeps calling", async () => {
    const { link, conversation } = flaky({});
    link.down = true;
    const ends = [];
    for (let step = 0; step < 8; step++)
      ends.push((await conversation.runStep([{ tool: "pay" }], () => "ok")).ended?.status);
    expect(ends.indexOf("failed")).toBe(7);
  });

  it("accepts no answer that may leave a debt unpaid", async () => {
    const { link, conversation } = flaky({ tested: { tools: "edit", followedBy: "test" } });
    await refusals(conversation, "edit");
    link.down = true;
    expect(await conversation.answer("Done.")).toMatchObject({ status: "failed", reasons: ["store.unavailable"] });
  });
});
