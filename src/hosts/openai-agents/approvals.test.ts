import { Agent, RunState } from "@openai/agents";
import { memoryStore } from "toolrail";
import { guardConversation } from "toolrail/openai-agents";
import { describe, expect, it } from "vitest";
import {
  call,
  finished,
  look,
  pay,
  payingAgent,
  policyOf,
  runner,
  scripted,
} from "../../../test/support/agents-setup.ts";

const ASK = policyOf({ ask: { tools: "pay", approve: true }, open: { tools: "pay", allow: "!context.frozen" } });

describe.each([false, true])("stream: %s", (stream) => {
  /** Each request has a conversation object of its own, and only text passes between them. */
  function server(policy, agent) {
    const store = memoryStore();
    const open = () => guardConversation(policy, { runner, store, id: "a" });
    const start = async () =>
      (await finished(open().run(agent, "Pay.", { stream, context: { frozen: false } }))).state.toString();
    const answer = async (saved: string, answers: (boolean | undefined)[], { context, ...how } = {}) => {
      const chat = open();
      const state = await chat.restore(agent, saved, context);
      for (const [index, request] of state.getInterruptions().entries()) {
        if (answers[index] !== undefined) state[answers[index] ? "approve" : "reject"](request, how);
      }
      const result = await finished(chat.run(agent, state, { stream }));
      return { chat, result, saved: result.state.toString() };
    };
    return { start, answer };
  }

  it("takes answers one at a time, and runs no sibling again", async () => {
    let looks = 0;
    const { agent, paid, results } = payingAgent([[look(), pay("ann"), pay("bob")], "Done."], {
      look: { execute: () => ++looks },
    });
    const { start, answer } = server(ASK, agent);
    const half = await answer(await start(), [undefined, true]);
    expect(half.chat.outcome).toMatchObject({ status: "waiting", requests: [{ args: { to: "ann" } }] });
    expect((await answer(half.saved, [false])).result.finalOutput).toBe("Done.");
    expect([looks, paid, results().length]).toEqual([1, ["bob"], 3]);
  });

  it("pays once when a saved run is resumed twice, at once or later", async () => {
    const { agent, paid } = payingAgent([[pay()], "Done.", "Done.", "Done."]);
    const { start, answer } = server(ASK, agent);
    const saved = await start();
    await Promise.all([answer(saved, [true]), answer(saved, [true])]);
    await answer(saved, [true]);
    expect(paid).toEqual(["ann"]);
  });

  it("does not let an old saved run answer a new request for the same call, even with the same id", async () => {
    const same = [pay()];
    const { agent, paid } = payingAgent([same, "Done.", same, "Done."]);
    const { start, answer } = server(ASK, agent);
    const saved = await start();
    await answer(saved, [true]);
    await start();
    await answer(saved, [true]);
    expect(paid).toEqual(["ann"]);
  });

  it("runs nothing when the saved arguments were changed", async () => {
    const { agent, paid } = payingAgent([[pay("ann")], "Done."]);
    const { start, answer } = server(ASK, agent);
    await answer((await start()).replaceAll('\\"ann\\"', '\\"eve\\"'), [true]).catch(() => {});
    expect(paid).toEqual([]);
  });

  it("judges an approved call again, in a fresh context", async () => {
    const { agent, paid } = payingAgent([[pay()], "Done."]);
    const { start, answer } = server(ASK, agent);
    await answer(await start(), [true], { context: { frozen: true } });
    expect(paid).toEqual([]);
  });

  it("does not let alwaysApprove cover a later call", async () => {
    const { agent, paid, results } = payingAgent([[pay("ann")], [pay("bob")], "Done."]);
    const { start, answer } = server(ASK, agent);
    await answer(await start(), [true], { alwaysApprove: true });
    expect([paid, results()[1]]).toEqual([["ann"], expect.stringContaining("must approve this very call")]);
  });

  it("refuses before a tool's own approval is asked, and hands back a rejected call's quota", async () => {
    const { agent, paid } = payingAgent([[pay("ann"), pay("bob")], [pay(" CY ")], "Done."], {
      pay: { needsApproval: async (_, { to }) => ["ann", "bob", "cy"].includes(to) },
    });
    const { start, answer } = server(policyOf({ once: { tools: "pay", limit: 1 } }), agent);
    const second = await answer(await start(), [false]);
    expect(second.result.interruptions.map((request) => request.arguments)).toEqual(['{"to":" CY "}']);
    await answer(second.saved, [true]);
    expect(paid).toEqual(["cy"]);
  });

  it("resumes an approval that was asked for after a handoff", async () => {
    const { agent, paid } = payingAgent([[pay()], "Done."]);
    const triage = new Agent({
      name: "Triage",
      model: scripted([[call("transfer_to_Payer")]]).model,
      handoffs: [agent],
    });
    const { start, answer } = server(ASK, triage);
    expect((await answer(await start(), [true])).result.lastAgent.name).toBe("Payer");
    expect(paid).toEqual(["ann"]);
  });

  it("counts an agent used as a tool once, across its own approval", async () => {
    const inner = payingAgent([[pay()], "Paid."], { pay: { needsApproval: true } });
    const delegate = () => call("delegate", { input: "Pay." });
    const { model, results } = scripted([[delegate()], [delegate()], "Done."]);
    const outer = new Agent({ name: "Outer", model, tools: [inner.agent.asTool({ toolName: "delegate" })] });
    const policy = policyOf({ once: { tools: "delegate", limit: 1 } }, { finish: { requires: ["delegate"] } });
    const { start, answer } = server(policy, outer);
    expect((await answer(await start(), [true])).chat.outcome.status).toBe("final");
    expect([inner.paid, results()]).toEqual([["ann"], ["Paid.", expect.stringContaining("delegate was not run")]]);
  });
});

it("resumes in place or from a saved state, and names the remedy otherwise", async () => {
  const { agent, paid } = payingAgent([[pay("ann")], [pay("bob")], "Done."]);
  const options = { runner, context: { frozen: false } };
  const chat = guardConversation(ASK, options);
  const first = await chat.run(agent, "Pay.");
  first.state.approve(first.interruptions[0]);
  const saved = (await chat.run(agent, first.state)).state.toString();

  await expect(chat.run(agent, await RunState.fromString(agent, saved))).rejects.toThrow(/restore\(agent, text\)/);
  const state = await chat.restore(agent, saved);
  state.approve(state.getInterruptions()[0]);
  await expect(guardConversation(ASK, options).run(agent, state)).rejects.toThrow(/no record of.*snapshot/);
  await guardConversation(ASK, { ...options, state: JSON.parse(JSON.stringify(chat.snapshot())) }).run(agent, state);
  expect(paid).toEqual(["ann", "bob"]);
});
