import { describe, expect, it, vi } from "vitest";
import { watchedStore } from "../../test/support/store-entries.ts";
import {
  definePolicy,
  listUnknownCalls,
  memoryStore,
  openConversation,
  settleUnknownCall,
  ToolFailure,
} from "../index.ts";
import { KEPT_TICKS } from "./retention.ts";
import { mergeState } from "./state.ts";

const tools = ["check", "pay", "edit"];
const open = (rules, options) => openConversation(definePolicy({ version: 1, rules }), { tools, id: "c", ...options });
const refusals = async (conversation, tool, args = {}, execute = () => "ok") =>
  (await conversation.runStep([{ tool, args }], execute)).results[0].decision.rules;
const fails = () => Promise.reject(new ToolFailure("No."));
const ONCE_A_TURN = { once: { tools: "pay", limit: { max: 1, scope: "turn", per: "id" } } };
const BAN = { ban: { tools: "pay", notAfter: { tool: "edit", same: "id" } } };

async function namedStep(conversation, id, tools, execute = () => "ok") {
  const step = await conversation.step(
    tools.map((tool) => ({ tool })),
    { id },
  );
  const results = await Promise.all(tools.map((_, position) => step.run(position, execute)));
  await step.end();
  return results.map(({ decision }) => decision.rules.join());
}

/** Takes enough turns for all that came before them to be deleted. */
async function age(conversation) {
  for (let turn = 0; turn < KEPT_TICKS + 20; turn++) await conversation.startTurn();
}

describe("a deleted cell", () => {
  const rules = { ...BAN, ...ONCE_A_TURN, loops: { tools: "*", maxRepeats: 2 } };

  it.each([
    ["alone", () => undefined],
    ["beside snapshots", (conversation) => conversation.snapshot()],
    [
      "beside merged changes",
      (conversation, state) => mergeState(state ?? conversation.changes(), conversation.changes()),
    ],
  ])("leaves a store %s, whose size levels off", async (_, save) => {
    const { store, size } = watchedStore();
    let state = save(open(rules, { store, state: null }));
    const sizes = [];
    for (let id = 0; id < 320; id++) {
      const conversation = open(rules, { store, state });
      await conversation.startTurn();
      await refusals(conversation, "edit", { id }, fails);
      expect(await refusals(conversation, "pay", { id })).toEqual([]);
      await namedStep(conversation, conversation.newStepId(), ["check"]);
      state = save(conversation, state);
      sizes.push(size() + JSON.stringify(state ?? "").length);
    }
    expect(Math.max(...sizes.slice(-40))).toBeLessThan(Math.max(...sizes.slice(40, 80)) * 1.1);
  });

  it("leaves the changes of a conversation that stays open, and the state that they are merged into", async () => {
    const store = memoryStore();
    const start = open(BAN, { store, state: null });
    await start.step([{ tool: "edit", args: { id: "withdrawn" } }]);
    const conversation = open(BAN, { store, state: start.snapshot() });
    await refusals(conversation, "edit", { id: "kept" });
    for (let id = 0; id < 1000; id++) await refusals(conversation, "edit", { id }, fails);
    expect(Object.keys(conversation.changes().cells).length).toBeLessThan(300);
    const state = mergeState(start.snapshot(), conversation.changes());
    expect(await refusals(open(BAN, { store: memoryStore(), state }), "pay", { id: "kept" })).toEqual(["ban"]);
  });

  it("does not come back from an older state, though a prohibition that only it holds does", () => {
    const state = (clock, cells) => ({ version: 2, id: "c", clock, turn: 0, floor: clock, cells, turnCells: {} });
    const older = state(3, { "evidence/a": [2, 1, true], "bans/a": [2, 1, true, 1] });
    expect(Object.keys(mergeState(older, state(9, {})).cells)).toEqual(["bans/a"]);
    expect(mergeState(state(9, {}), older)).toEqual(mergeState(older, state(9, {})));
  });

  it("stays deleted in a checkpoint that held it when its call was settled", async () => {
    const rules = { ...BAN, edits: { tools: "edit", limit: 9 } };
    const store = memoryStore();
    const first = open(rules, { store, state: null });
    await refusals(first, "edit", { id: "a" }, () => Promise.reject(new Error("Timed out.")));
    const [call] = await listUnknownCalls(store);
    await settleUnknownCall(definePolicy({ version: 1, rules }), store, call, "failed");
    const next = open(rules, { store, state: first.snapshot() });
    await age(next);
    expect(await refusals(next, "pay", { id: "a" })).toEqual([]);
  });
});

describe("a replay from below the floor", () => {
  const rules = { small: { tools: "pay", allow: "true" } };

  it.each([
    ["toolrail", (conversation) => conversation.newStepId()],
    ["the caller", () => "mine"],
  ])("of a step that %s named starts no guarded call", async (_, name) => {
    const store = memoryStore();
    const conversation = open(rules, { store });
    const id = name(conversation);
    await namedStep(conversation, id, ["check", "pay"]);
    await age(conversation);
    const execute = vi.fn(() => "ok");
    expect(await namedStep(conversation, id, ["check", "pay"], execute)).toEqual(["", "call.replayed"]);
    expect(execute).toHaveBeenCalledOnce();
    expect(await namedStep(conversation, conversation.newStepId(), ["pay"])).toEqual([""]);
  });

  it("of a turn runs nothing and accepts no answer that may owe a call, until the next turn", async () => {
    const rules = { ...ONCE_A_TURN, tested: { tools: "edit", followedBy: "check" } };
    const store = memoryStore();
    const conversation = open(rules, { store, state: null });
    await conversation.startTurn();
    const state = conversation.snapshot();
    await refusals(conversation, "pay", { id: 1 });
    await conversation.startTurn();
    expect(await refusals(open(rules, { store, state }), "pay", { id: 1 })).toEqual(["once"]);
    // That rewind took the turn up again, so it must give way once more.
    await open(rules, { store, state }).startTurn();
    await age(conversation);

    const rewound = open(rules, { store, state });
    for (const _ of [1, 2]) expect(await refusals(rewound, "pay", { id: 1 })).toEqual(["call.replayed"]);
    expect(await rewound.answer("Done.")).toMatchObject({ status: "failed", reasons: ["call.replayed"] });
    await rewound.startTurn();
    expect(await refusals(rewound, "pay", { id: 1 })).toEqual([]);
  });

  it("of a turn goes on if no turn had anything to forget", async () => {
    const store = memoryStore();
    const conversation = open(rules, { store, state: null });
    await conversation.startTurn();
    const state = conversation.snapshot();
    await refusals(conversation, "pay");
    await age(conversation);
    expect(await refusals(open(rules, { store, state }), "pay")).toEqual([]);
  });
});

it("keeps a turn that waits while its subagent takes many", async () => {
  const store = memoryStore();
  const [agent, subagent] = [1, 2].map(() => open(ONCE_A_TURN, { store, state: null }));
  await agent.startTurn();
  const state = agent.snapshot();
  await refusals(agent, "pay", { id: 1 });
  await subagent.startTurn();
  await refusals(subagent, "pay", { id: 1 });
  await age(subagent);
  const resumed = open(ONCE_A_TURN, { store, state });
  expect([await refusals(resumed, "pay", { id: 1 }), await refusals(resumed, "pay", { id: 2 })]).toEqual([
    ["once"],
    [],
  ]);
});
