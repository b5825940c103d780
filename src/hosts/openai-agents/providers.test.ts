import { Agent, OpenAIProvider, Runner, tool } from "@openai/agents";
import { guardConversation } from "toolrail/openai-agents";
import { describe, expect, it } from "vitest";
import { z } from "zod";
import { finished, policyOf } from "../../../test/support/agents-setup.ts";
import { providerServer } from "../../../test/support/provider-server.ts";

const AFTER = policyOf({ looked: { tools: "pay", after: "look" } });
const FIRST = policyOf({ lead: { tools: "look", first: "turn" } });
const LOOK = [{ tool: "look" }, { text: "Done." }];
const namesIn = ({ tools }) => tools.map((each) => each.name ?? each.function.name);

async function setUp(replies, useResponses: boolean, model?: string) {
  const { url: baseURL, bodies } = await providerServer(replies);
  const runner = new Runner({
    tracingDisabled: true,
    modelProvider: new OpenAIProvider({ baseURL, apiKey: "none", useResponses }),
  });
  const ran: string[] = [];
  const tools = ["look", "pay"].map((name) =>
    tool({ name, description: name, parameters: z.object({}), execute: () => ran.push(name) }),
  );
  return { bodies, runner, ran, agent: new Agent({ name: "Payer", model, tools }) };
}

describe.each([false, true])("stream: %s", (stream) => {
  const go = (policy, { runner, agent }, options = {}) =>
    finished(guardConversation(policy, { runner, state: null }).run(agent, "Pay.", { stream, ...options }));

  it.each([
    [true, undefined],
    [true, "gpt-5"],
    [true, "gpt-4o"],
    [false, undefined],
    [false, "gpt-5"],
  ])(
    "sends what the bare agent would under an empty policy (Responses: %s, model: %s)",
    async (useResponses, model) => {
      const [bare, guarded] = [await setUp(LOOK, useResponses, model), await setUp(LOOK, useResponses, model)];
      await finished(bare.runner.run(bare.agent, "Pay.", { stream }));
      await go(policyOf({}), guarded);
      expect(guarded.bodies).toEqual(bare.bodies);
    },
  );

  it("masks on the Responses API, and keeps the tool list", async () => {
    const setup = await setUp(LOOK, true);
    await go(AFTER, setup);
    expect(setup.bodies.map((body) => [namesIn(body), body.tool_choice])).toEqual([
      [["look", "pay"], { type: "allowed_tools", mode: "auto", tools: [{ type: "function", name: "look" }] }],
      [["look", "pay"], undefined],
    ]);
  });

  it("forces the first step only, and falls back if that is rejected", async () => {
    const setup = await setUp([{ error: "Not accepted." }, ...LOOK], true);
    await go(FIRST, setup);
    expect(setup.bodies.map((body) => body.tool_choice)).toEqual([
      { type: "function", name: "look" },
      undefined,
      undefined,
    ]);
  });

  it("refuses a chat completion's call that hit the token limit", async () => {
    const setup = await setUp([{ tool: "look", cut: true }, { text: "Sorry." }], false);
    await go(AFTER, setup);
    expect(setup.ran).toEqual([]);
    expect(setup.bodies[1].messages.at(-1).content).toContain("token limit");
  });

  it("runs nothing of a cut-off response on the Responses API, which the SDK raises", async () => {
    const setup = await setUp([{ tool: "look", cut: true }], true);
    await expect(go(AFTER, setup)).rejects.toThrow(/incomplete/);
    expect(setup.ran).toEqual([]);
  });

  it("sends a conversation that OpenAI keeps only the feedback", async () => {
    const setup = await setUp([{ text: "No need." }, ...LOOK], true);
    await go(FIRST, setup, { conversationId: "conv_1" });
    expect(setup.bodies[1].input).toHaveLength(1);
    expect(JSON.stringify(setup.bodies[1].input)).toContain("not accepted");
  });
});
