import { handoff, MemorySession } from "@openai/agents";
import { guardConversation } from "toolrail/openai-agents";
import { describe, expect, it } from "vitest";
import { call, finished, look, pay, payingAgent, policyOf, runner } from "../../../test/support/agents-setup.ts";

const transfer = () => call("transfer_to_Payer");

describe.each([false, true])("stream: %s", (stream) => {
  /** Triage can only look, the payer has both tools, and each can hand off to the other. */
  async function play(rules, triageScript, payerScript, config = {}) {
    const payer = payingAgent(payerScript);
    let transfers = 0;
    const triage = payingAgent(triageScript, {
      name: "Triage",
      handoffs: [handoff(payer.agent, { onHandoff: () => void transfers++, ...config })],
    });
    triage.agent.tools.pop();
    payer.agent.handoffs.push(triage.agent);
    const session = new MemorySession();
    const result = await finished(
      guardConversation(policyOf(rules), { runner }).run(triage.agent, "Pay.", { stream, session }),
    );
    return { payer, triage, transfers, result, saved: JSON.stringify(await session.getItems()) };
  }

  it("keeps evidence and quota across handoffs, even when a filter drops the history", async () => {
    const rules = { looked: { tools: "pay", after: { tool: "look", same: "to" } }, once: { tools: "pay", limit: 1 } };
    const inputFilter = (data) => ({ ...data, preHandoffItems: [], newItems: [] });
    const payerScript = [[pay("bob"), pay("ann")], [call("transfer_to_Triage")], [pay("ann")], "Done."];
    const { payer } = await play(rules, [[look()], [transfer()], [transfer()]], payerScript, { inputFilter });
    expect(payer.paid).toEqual(["ann"]);
    expect(JSON.stringify(payer.model.firstCall.request.input)).not.toContain("found");
  });

  it("gates a handoff that the policy names", async () => {
    const rules = { looked: { tools: "transfer_to_Payer", after: "look" } };
    const { triage, transfers, result, saved } = await play(rules, [[transfer()], [look()], [transfer()]], ["Done."]);
    expect(triage.offered()).toEqual([["look"], ["look"], ["look", "transfer_to_Payer"]]);
    expect(triage.results()[0]).toMatch(/transfer_to_Payer was not run.*look/);
    expect(saved).toContain("transfer_to_Payer was not run");
    expect([transfers, result.lastAgent.name]).toEqual([1, "Payer"]);
  });

  it("takes a handoff as evidence", async () => {
    const { payer } = await play(
      { routed: { tools: "pay", after: "transfer_to_Payer" } },
      [[transfer()]],
      [[pay()], "Done."],
    );
    expect(payer.paid).toEqual(["ann"]);
  });

  it("lets an agent hand off to the one that has the first tool", async () => {
    const { payer } = await play({ lead: { tools: "pay", first: "turn" } }, [[transfer()]], [[pay()], "Done."]);
    expect([payer.model.firstCall.request.modelSettings.toolChoice, payer.paid]).toEqual(["pay", ["ann"]]);
  });

  it("spends nothing on a call to another agent's tool", async () => {
    const { payer, triage } = await play(
      { once: { tools: "pay", limit: 1 } },
      [[pay()], [transfer()]],
      [[pay()], "Done."],
    );
    expect([triage.results(), payer.paid]).toEqual([[expect.stringContaining("does not have that tool")], ["ann"]]);
  });

  it("refuses a handoff that needs approval", async () => {
    const { triage, transfers } = await play(
      { ask: { tools: "transfer_to_Payer", approve: true } },
      [[transfer()], "Sorry."],
      [],
    );
    expect([transfers, triage.results()]).toEqual([0, [expect.stringContaining("nobody can be asked")]]);
  });
});
