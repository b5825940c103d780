import { assistant, user } from "@openai/agents";
import { isStepCount, tool } from "ai";
import { memoryStore } from "toolrail";
import * as aiSdk from "toolrail/ai-sdk";
import * as agents from "toolrail/openai-agents";
import { describe, expect, it } from "vitest";
import { scriptedModel } from "../../examples/ai-sdk/scripted-model.ts";
import { call, parameters, payingAgent, policyOf, runner } from "../../test/support/agents-setup.ts";
import { isDiscarded } from "../rules/discarded.ts";
import { LocalBackend } from "../state/backend.ts";
import { placeOfTurn, startTurnAt } from "./rewind.ts";

/** Each plays one request: the texts of user and model in turn, or a bare prompt, and calls such as "pay ann". */
const HOSTS = {
  async "AI SDK"(policy, options, texts, calls) {
    const paid = [];
    const tools = {
      look: tool({ inputSchema: parameters, execute: () => "found" }),
      pay: tool({ inputSchema: parameters, execute: ({ to }) => `paid ${paid.push(to)}` }),
    };
    const model = scriptedModel([...calls.map(([tool, to]) => [{ tool, args: { to } }]), "Done."]);
    const prompt = texts.map?.((content, place) => ({ role: place % 2 ? "assistant" : "user", content })) ?? texts;
    const chat = aiSdk.guardConversation(policy, options);
    await chat.generateText({ model, tools, prompt, stopWhen: isStepCount(20) });
    return { chat, paid };
  },
  async "OpenAI Agents"(policy, options, texts, calls) {
    const { agent, paid } = payingAgent([...calls.map(([tool, to]) => [call(tool, { to })]), "Done."]);
    const chat = agents.guardConversation(policy, { ...options, runner });
    await chat.run(agent, texts.map?.((text, place) => (place % 2 ? assistant(text) : user(text))) ?? texts);
    return { chat, paid };
  },
};
const LOOKED = { looked: { tools: "pay", after: { tool: "look", same: "to" } } };

describe.each(Object.keys(HOSTS).flatMap((host) => ["store", "state"].map((keeping) => [host, keeping])))(
  "going back in the messages: %s, with a %s",
  (host, keeping) => {
    function server(rules) {
      let options = keeping === "store" ? { store: memoryStore(), id: "c" } : { state: null };
      return async (texts, ...calls) => {
        const steps = calls.map((each) => each.split(" "));
        const { chat, paid } = await HOSTS[host](policyOf(rules), options, texts, steps);
        if (keeping === "state") options = { state: chat.snapshot() };
        return paid;
      };
    }

    it("takes back the evidence of a regenerated first answer, and no quota", async () => {
      const request = server({ ...LOOKED, once: { tools: "pay", limit: { max: 1, per: "to" } } });
      expect(await request(["Pay."], "look ann", "look bob", "pay bob")).toEqual(["bob"]);
      expect(await request(["Pay."], "pay ann", "look bob", "pay bob")).toEqual([]);
      expect(await request(["Pay.", "Done.", "And Ann?"], "pay ann", "look ann", "pay ann")).toEqual(["ann"]);
    });

    it("keeps the evidence from before an edited message", async () => {
      const request = server(LOOKED);
      await request(["Find Ann."], "look ann");
      await request(["Find Ann.", "Done.", "Find Bob."], "look bob");
      expect(await request(["Find Ann.", "Done.", "Pay."], "pay bob", "pay ann")).toEqual(["ann"]);
    });

    it("takes back a lifted ban and a first call", async () => {
      const lifted = server({ ban: { tools: "pay", notAfter: { tool: "pay", until: "look" } } });
      await lifted(["Pay."], "pay ann", "look ann");
      const first = server({ first: { tools: "look", first: "conversation" } });
      await first(["Pay."], "look ann");
      expect(await lifted(["Pay."], "pay bob", "look cy", "pay cy")).toEqual(["cy"]);
      expect(await first(["Pay."], "pay bob", "look cy", "pay cy")).toEqual(["cy"]);
    });

    it.each([
      ["a bare prompt that comes again", "Yes.", "Yes."],
      ["the new message alone", ["Find Ann."], ["Pay."]],
    ])("does not take %s for going back", async (_, one, other) => {
      const request = server(LOOKED);
      await request(one, "look ann");
      expect(await request(other, "pay ann")).toEqual(["ann"]);
    });
  },
);

it("takes back everything when the messages go back further than it remembers", () => {
  new LocalBackend("c", null).transact((memory) => {
    const startAt = (depth) => {
      memory.startTurn();
      startTurnAt(memory, placeOfTurn(Array(depth + 1).fill({ role: "user", text: "More." })));
    };
    for (let depth = 0; depth < 60; depth++) startAt(depth);
    expect(isDiscarded(memory, 5)).toBe(false);
    startAt(2);
    expect([isDiscarded(memory, 5), isDiscarded(memory, memory.tick())]).toEqual([true, false]);
  });
});
