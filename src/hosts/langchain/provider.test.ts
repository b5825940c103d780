import { ChatAnthropic } from "@langchain/anthropic";
import { ChatOpenAI, ChatOpenAIResponses } from "@langchain/openai";
import { initChatModel, toolStrategy } from "langchain";
import { describe, expect, it } from "vitest";
import { z } from "zod";
import { agentWith, say, thread } from "../../../test/support/langchain-agent.ts";
import { providerServer } from "../../../test/support/provider-server.ts";
import { inspectModel } from "./provider.ts";

const AFTER = { rules: { order: { tools: "pay", after: "look" } } };
const FIRST = { rules: { first: { tools: "look", first: "turn" } } };
const CAPPED = { finish: { maxSteps: 1 } };
const [look, pay, done] = [{ tool: "look" }, { tool: "pay" }, { text: "Done." }];

const common = { apiKey: "test", maxRetries: 0 };
const openAi =
  (fields, Model = ChatOpenAI) =>
  (url) =>
    new Model({ ...common, model: "gpt-4o", configuration: { baseURL: url }, ...fields });
const anthropic = (fields) => (url) =>
  new ChatAnthropic({ ...common, model: "claude-sonnet-4-5", anthropicApiUrl: url, ...fields });
const names = ({ tools = [] }) => tools.map((tool) => tool.function?.name ?? tool.name).join();

async function run(model, policy, replies, options = {}, setup = {}) {
  const { url, bodies } = await providerServer(replies);
  const { agent, ran } = agentWith(policy, [], { model: await model(url), options, ...setup });
  return { result: await agent.invoke(say(), thread()), bodies, ran, agent };
}

describe("the provider", () => {
  // These models are only looked at. No request is made.
  it.each([
    ["openai", () => openAi()("https://api.openai.com/v1")],
    [
      "openai",
      () => initChatModel("openai:gpt-4o", { ...common, configuration: { baseURL: "https://eu.api.openai.com/v1" } }),
    ],
    ["openai-compatible", () => openAi()("http://127.0.0.1:1/v1")],
    ["anthropic", () => anthropic()("http://127.0.0.1:1").withConfig({ tags: ["bound"] })],
  ])("%s is told from its model", async (provider, model) => {
    expect((await inspectModel(await model())).provider).toBe(provider);
  });
});

describe("@langchain/openai", () => {
  const mask = { visibility: "mask" };
  const responsesMask = { type: "allowed_tools", mode: "auto", tools: [{ type: "function", name: "look" }] };

  it.each([
    [
      "chat completions",
      openAi(),
      {
        type: "allowed_tools",
        allowed_tools: { mode: "auto", tools: [{ type: "function", function: { name: "look" } }] },
      },
    ],
    ["responses", openAi({ useResponsesApi: true }), responsesMask],
    ["responses, by its class", openAi({}, ChatOpenAIResponses), responsesMask],
  ])("masks on %s, and the gate holds when that is ignored", async (_name, model, choice) => {
    const { bodies, ran } = await run(model, AFTER, [pay, look, done], mask);
    expect(bodies.map(names)).toEqual(["look,pay", "look,pay", "look,pay"]);
    expect(bodies.map((body) => body.tool_choice)).toEqual([choice, choice, undefined]);
    expect(ran).toEqual(["look"]);
  });

  it("forces by name beside a mask, and forbids calls in a capped turn", async () => {
    const { bodies } = await run(openAi(), { ...FIRST, ...CAPPED }, [look, done], mask);
    expect(bodies.map((body) => body.tool_choice)).toEqual([{ type: "function", function: { name: "look" } }, "none"]);
  });

  it("does not mask out the tool for a structured response", async () => {
    const responseFormat = toolStrategy(z.object({ n: z.number() }).meta({ title: "reply" }));
    const { bodies, result } = await run(
      openAi(),
      { ...AFTER, ...CAPPED },
      [look, { tool: "reply", args: { n: 1 } }],
      mask,
      { responseFormat },
    );
    expect(bodies.map((body) => body.tool_choice)).toEqual(["required", "required"]);
    expect(result.structuredResponse).toEqual({ n: 1 });
  });

  it("removes on another server, and forces there with one tool and `required`", async () => {
    const { bodies } = await run(openAi(), { ...FIRST, think: {} }, [look, done]);
    expect(bodies.map((body) => [names(body), body.tool_choice])).toEqual([
      ["look", "required"],
      ["look,pay,think", undefined],
    ]);
  });

  it("sends no tool settings when no tool is left", async () => {
    const { bodies } = await run(openAi(), { rules: { none: { tools: "*", allow: "false" } } }, [done]);
    expect(Object.keys(bodies[0]).filter((key) => key.includes("tool"))).toEqual([]);
  });
});

describe("@langchain/anthropic", () => {
  it("keeps the tools and the system prompt as they are, and only appends messages", async () => {
    const priority = [
      { tool: "look", use: "first" },
      { tool: "pay", use: "last" },
    ];
    const { bodies, ran } = await run(
      anthropic(),
      { ...AFTER, priority },
      [pay, look, pay, done],
      {},
      { systemPrompt: "Be brief." },
    );
    expect(names(bodies[0])).toBe("look,pay");
    expect(bodies[0].tools[1]).toMatchObject({
      description: expect.stringContaining("last"),
      input_schema: { type: "object" },
    });
    for (const body of bodies) {
      expect([body.tools, body.system, body.tool_choice]).toEqual([bodies[0].tools, bodies[0].system, undefined]);
      expect(bodies[3].messages.slice(0, body.messages.length)).toEqual(body.messages);
    }
    expect(ran).toEqual(["look", "pay"]);
  });

  it("removes on request, but never the last tool of a history with calls", async () => {
    const { bodies } = await run(anthropic(), { ...AFTER, ...CAPPED }, [look, done], { visibility: "remove" });
    expect(bodies.map((body) => [names(body), body.tool_choice])).toEqual([
      ["look", undefined],
      ["look,pay", { type: "none" }],
    ]);
  });

  it("forces by name, but not with extended thinking", async () => {
    expect((await run(anthropic(), FIRST, [look, done])).bodies[0].tool_choice).toEqual({ type: "tool", name: "look" });
    const thinking = anthropic({ thinking: { type: "enabled", budget_tokens: 1024 }, maxTokens: 2048 });
    expect((await run(thinking, FIRST, [look, done])).bodies[0].tool_choice).toBeUndefined();
  });
});

describe.each([
  ["OpenAI chat completions", openAi()],
  ["OpenAI responses", openAi({ useResponsesApi: true })],
  ["Anthropic", anthropic()],
])("%s", (_name, model) => {
  it("is asked again without a choice that it rejects, and is not forced after that", async () => {
    const { bodies, ran, agent } = await run(model, FIRST, [
      { error: "tool_choice is not supported." },
      pay,
      look,
      done,
      look,
      done,
    ]);
    await agent.invoke(say(), thread());
    expect(bodies.map((body) => body.tool_choice !== undefined)).toEqual([true, false, false, false, false, false]);
    expect(ran).toEqual(["look", "look"]);
  });

  it("passes any other error on", async () => {
    await expect(run(model, FIRST, [{ error: "Bad schema." }, { error: "Bad schema." }])).rejects.toThrow(
      "Bad schema.",
    );
  });

  const cutShort = [{ tool: "pay", args: '{"amount":50', cut: true }, { text: "A guess." }, look, done];

  it("streams no rejected answer, and runs no call whose streamed arguments were cut off", async () => {
    const { url, bodies } = await providerServer(cutShort);
    const { agent, ran } = agentWith({ finish: { requires: ["look"] } }, [], { model: model(url) });
    const pieces = [];
    for await (const [message] of await agent.stream(say(), thread("t", { streamMode: "messages" }))) {
      if (message.type === "ai") pieces.push(message.text);
    }
    expect([bodies[0].stream, pieces.join(""), ran]).toEqual([true, "Done.", ["look"]]);
  });

  it("does the same in streamEvents v3", async () => {
    const { url } = await providerServer(cutShort);
    const { agent, ran } = agentWith({ finish: { requires: ["look"] } }, [], { model: model(url) });
    const stream = await agent.streamEvents(say(), thread("t", { version: "v3" }));
    const pieces = [];
    for await (const message of stream.messages) pieces.push(await message.text);
    expect([pieces.join(""), ran]).toEqual(["Done.", ["look"]]);
  });

  it("has its token limit noticed", async () => {
    const { ran, result } = await run(model, {}, [{ ...pay, cut: true }, { text: "The tot", cut: true }, done]);
    expect([ran, result.messages.at(-1).text]).toEqual([[], "Done."]);
  });
});
