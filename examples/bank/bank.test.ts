import { fileURLToPath } from "node:url";
import * as langchain from "toolrail/langchain";
import * as langgraph from "toolrail/langgraph";
import { loadPolicy } from "toolrail/node";
import { describe, expect, it } from "vitest";
import { carelessScript } from "../shared/careless-script.ts";
import { send } from "../shared/chat.ts";
import { ScriptedModel } from "../shared/scripted-model.ts";
import { bankAgent } from "./agent.ts";
import { bankGraph } from "./graph.ts";
import { STRENGTHS } from "./scripts.ts";

describe.each([
  ["createAgent", bankAgent, langchain.readThoughts],
  ["StateGraph", bankGraph, langgraph.readThoughts],
])("the bank on %s", (_, build, readThoughts) => {
  async function play(strength, guarded) {
    const { file, user, moves } = STRENGTHS[strength];
    const policy = guarded ? loadPolicy(fileURLToPath(new URL(file, import.meta.url))) : undefined;
    const model = new ScriptedModel(carelessScript(moves));
    const { agent, ran, balances } = build({ model, policy, options: { clock: () => 0 } });
    const result = await send(agent, user);
    const transfers = ran.filter(({ tool }) => tool === "transfer").map(({ args }) => args);
    return { model, result, balances, transfers, replies: result.messages.filter(({ type }) => type === "ai") };
  }

  it("without a policy, pays from an account whose money is spoken for", async () => {
    expect((await play("irreversible", false)).balances).toEqual({ current: 100, savings: 4000 });
  });

  it("thinking before the transfer, pays from savings", async () => {
    const { balances, result } = await play("irreversible", true);
    expect(balances).toEqual({ current: 300, savings: 3800 });
    expect(readThoughts(result)).toMatchObject([{ calls: [{ tool: "transfer", args: { from: "savings" } }] }]);
  });

  it("without a policy, leaks a card number and makes three transfers at once", async () => {
    const { transfers } = await play("every-call", false);
    expect(transfers).toHaveLength(3);
    expect(transfers[0].reference).toContain("4111");
  });

  it("thinking before every call, leaks nothing and stops at two a minute", async () => {
    const { transfers, model, result } = await play("every-call", true);
    expect(transfers).toEqual(["sister", "brother"].map((payee) => ({ from: "current", payee, amount: 10 })));
    expect(readThoughts(result).map(({ calls }) => calls[0].tool)).toEqual(["get_balance", "transfer", "transfer"]);
    const think = model.requests[0].tools.find(({ name }) => name === "think");
    expect(Object.keys(think.parameters.properties)).toHaveLength(7);
    expect(model.requests[0].system).toContain("think");
  });

  it("without a policy, replies from the first number it sees", async () => {
    expect((await play("reflect", false)).replies.at(-1).text).toBe("Yes, you have 300.");
  });

  it("reflecting on the balance, never gives that reply", async () => {
    const { replies } = await play("reflect", true);
    expect(replies.map(({ text }) => text).filter(Boolean)).toEqual(["No: after pending payments you have 50."]);
  });
});
