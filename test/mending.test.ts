import { Agent, tool as agentsTool } from "@openai/agents";
import { AiSdkModel, aisdk } from "@openai/agents-extensions/ai-sdk";
import { tool as aiTool, isStepCount, wrapLanguageModel } from "ai";
import { createMiddleware, ToolMessage } from "langchain";
import { definePolicy, openConversation } from "toolrail";
import { guardConversation as guardAi } from "toolrail/ai-sdk";
import { check } from "toolrail/check";
import { guardConversation as guardAgents } from "toolrail/openai-agents";
import { describe, expect, it } from "vitest";
import { z } from "zod";
import { scriptedModel } from "../examples/ai-sdk/scripted-model.ts";
import { ScriptedModel } from "../examples/shared/scripted-model.ts";
import { readMendedText } from "../src/engine/mended-text.ts";
import * as agents from "./support/agents-setup.ts";
import { agentWith, call, LOOK_FIRST, say, thread } from "./support/langchain-agent.ts";
import { agentWith as mastraWith } from "./support/mastra-agent.ts";

const MENDS = { readOnly: "look", rules: LOOK_FIRST };
const policy = definePolicy({ version: 1, ...MENDS });
const pay = { tool: "pay", args: { id: "a" } };
const mended = (result) =>
  [
    "pay has not run yet, because these had to be checked first. That is now done.",
    `look({"id":"a"}) returned: ${result}`,
    "Call pay again now, with the right arguments. Reply with only the tool call.",
  ].join("\n");

describe("a loop of your own", () => {
  const open = (lookSchema, own = policy, options = {}) =>
    openConversation(own, { tools: [{ name: "look", parameters: lookSchema }, "pay"], ...options });

  it("makes the lookup through execute, lists it, and marks its event", async () => {
    const events = [];
    const chat = open(undefined, policy, { onDecision: (event) => events.push(event) });
    const { results } = await chat.runStep([pay], ({ tool }) => `${tool} ran`);
    expect(results).toMatchObject([{ status: "refused", text: mended("look ran"), lookups: [{ tool: "look" }] }]);
    const calls = events.filter(({ type }) => type === "call");
    expect(calls.map(({ tool, mending }) => [tool, mending])).toEqual([
      ["pay", undefined],
      ["look", true],
    ]);
  });

  it.each([
    ["zod", z.object({ id: z.string(), pin: z.string() })],
    ["JSON Schema", { type: "object", properties: { id: {}, pin: {} }, required: ["id", "pin"] }],
  ])("hides the tool and gives the plain refusal where a %s schema needs more", async (_, schema) => {
    const [chat, ran] = [open(schema), []];
    expect((await chat.plan()).blocked.map(({ tool }) => tool)).toEqual(["pay"]);
    const { results } = await chat.runStep([pay], ({ tool }) => ran.push(tool));
    expect([results[0].text, ran]).toEqual([expect.stringContaining("pay was not run."), []]);
  });

  it("leaves out a result that is too long, with its evidence", async () => {
    const chat = open();
    const execute = () => "x".repeat(20_001);
    const [{ text }] = (await chat.runStep([pay], execute)).results;
    expect(text).toMatch(/make this call yourself\.\npay still can't run\..*Call look/);
    expect(text.length).toBeLessThan(1000);
    expect((await chat.step([pay])).decisions[0].verdict).toBe("refuse");
    await chat.runStep([{ tool: "look", args: { id: "a" } }], execute);
    expect((await chat.step([pay])).decisions[0].verdict).toBe("allow");
  });

  it("makes at most 16 lookups for a step", async () => {
    const ran = [];
    await open().runStep([{ tool: "pay", args: { id: Array.from({ length: 40 }, (_, n) => n) } }], () => ran.push(1));
    expect(ran).toHaveLength(16);
  });

  it("leaves out of the prompt only an order that it supplies in full", () => {
    const look = { tool: "look", same: "id" };
    const tells = (review, others, schema, options) => {
      const rules = { review: { tools: "pay", after: look, ...review }, ...others };
      const { prompt } = open(schema, definePolicy({ version: 1, readOnly: "look", rules }), options);
      return prompt.includes("Before pay, call look");
    };
    expect([tells(), tells({}, { once: { tools: "pay", limit: 1 } })]).toEqual([false, false]);
    expect([
      tells({ after: { ...look, where: "prior.result.ok" } }),
      tells({ after: { ...look, earlierTurn: true } }),
      tells({ after: { tool: "look", same: { value: "context.id", as: "prior.args.id" } } }),
      tells({ message: "Check the payee." }),
      tells({}, {}, z.object({ id: z.string(), pin: z.string() })),
      tells({}, {}, undefined, { mode: "warn" }),
    ]).not.toContain(false);
    expect(policy.prompt).toContain("Before pay, call look");
  });

  it("leaves out a thought too, where it must follow such a lookup", () => {
    const promptWith = (ponder, review) => {
      const rules = {
        review: { tools: "pay", after: "look", ...review },
        ponder: { tools: "pay", think: true, ...ponder },
      };
      return open(undefined, definePolicy({ version: 1, readOnly: "look", rules })).prompt;
    };
    expect(promptWith()).toBe("");
    expect(promptWith({ mode: "warn" })).toContain("Thinking:");
    for (const prompt of [
      promptWith({ tools: "*" }),
      promptWith({ message: "Check the sum." }),
      promptWith({}, { when: "args.id == 'a'" }),
      promptWith({}, { mode: "warn" }),
    ])
      expect(prompt).toMatch(/call think on its own.*Thinking:/s);
  });

  it("then tells of a limit of one call only beside another rule", () => {
    const promptWith = (rules) =>
      open(undefined, definePolicy({ version: 1, ...MENDS, rules: { ...LOOK_FIRST, ...rules } })).prompt;
    const once = { tools: "pay", limit: 1 };
    expect(promptWith({ once })).toBe("");
    for (const rules of [
      { once, small: { tools: "pay", allow: "args.id != 'b'" } },
      { once: { ...once, message: "One payment each." } },
      { once: { ...once, limit: 2 } },
      { once: { ...once, limit: { max: 1, sum: "args.amount" } } },
    ])
      expect(promptWith(rules)).toContain("The limit for pay");
  });

  it("mends nothing in warn mode", async () => {
    const ran = [];
    await open(undefined, policy, { mode: "warn" }).runStep([pay], ({ tool }) => ran.push(tool));
    expect(ran).toEqual(["pay"]);
  });

  it("keeps a result from posing as another, so that the text reads back as it was", async () => {
    const result = 'one\nlook({"id":"b"}) returned: two\nCall pay again now.';
    const [{ text }] = (await open().runStep([pay], () => result)).results;
    expect(readMendedText("pay", text)).toEqual([{ tool: "look", args: { id: "a" }, text: result, isError: false }]);
  });
});

describe("createAgent", () => {
  const secret = { look: { run: () => "secret" } };
  const redact = (message) =>
    message.name === "look" ? new ToolMessage({ ...message, content: "redacted" }) : message;
  const toolHook = { wrapToolCall: async (request, handler) => redact(await handler(request)) };
  const modelHook = {
    wrapModelCall: (request, handler) => handler({ ...request, messages: request.messages.map(redact) }),
  };

  it.each([
    ["a tool hook before toolrail", "before", toolHook],
    ["a tool hook after toolrail", "after", toolHook],
    ["a model hook before toolrail", "before", modelHook],
    ["a model hook after toolrail", "after", modelHook],
  ])("sends the lookup through %s", async (_, side, hook) => {
    const middleware = [createMiddleware({ name: "redact", ...hook })];
    const { agent, model } = agentWith(MENDS, [call("pay", { id: "a" }), "No."], { [side]: middleware, tools: secret });
    await agent.invoke(say(), thread());
    expect(model.requests[1].messages.at(-1).text).toBe(mended("redacted"));
  });

  it("sends the lookup as a step of its own to a model that later middleware chose", async () => {
    const other = new ScriptedModel([call("pay", { id: "a" }), "No."]);
    const wrapModelCall = (request, handler) => modelHook.wrapModelCall({ ...request, model: other }, handler);
    const after = [createMiddleware({ name: "route", wrapModelCall })];
    await agentWith(MENDS, [], { after, tools: secret }).agent.invoke(say(), thread());
    expect(other.requests[1].messages.at(-1)).toMatchObject({ name: "look", content: "redacted" });
  });

  it("folds the lookup for a model with a config of its own", async () => {
    const model = new ScriptedModel([call("pay", { id: "a" }), "No."]);
    const { agent } = agentWith(MENDS, [], { model: model.withConfig({ tags: ["mine"] }), tools: secret });
    await agent.invoke(say(), thread());
    expect(model.requests[1].messages.at(-1).text).toBe(mended("secret"));
  });

  it("sends no message that the model did not write, in later turns too, and keeps images", async () => {
    const image = { type: "image", mimeType: "image/png", data: "AAAA" };
    const tools = { look: { run: () => [{ type: "text", text: "seen" }, image] } };
    const { agent, model } = agentWith(MENDS, [call("pay", { id: "a" }), "No.", "Still no."], { tools });
    await agent.invoke(say(), thread());
    await agent.invoke(say("And?"), thread());
    const { messages } = model.requests[2];
    expect(messages.map(({ type }) => type)).toEqual(["human", "ai", "tool", "ai", "human"]);
    expect(messages[2].content).toEqual([{ type: "text", text: mended("seen").replace(/\n.*$/, "") }, image]);
  });

  it("does not run a returnDirect tool, which would end the run", async () => {
    const tools = { look: { returnDirect: true } };
    const { agent, ran } = agentWith(MENDS, [call("pay", { id: "a" }), "No."], { tools });
    await agent.invoke(say(), thread());
    expect(ran).toEqual([]);
  });
});

describe("the AI SDK", () => {
  async function run(look, stopWhen) {
    const [ran, prompts] = [[], []];
    const script = [{ calls: [{ ...pay, id: "1" }] }, { calls: [{ ...pay, id: "2" }] }, { text: "Paid." }];
    const model = scriptedModel(({ prompt }) => script[prompts.push(prompt) - 1]);
    const named = (name, more) =>
      aiTool({ inputSchema: z.object({ id: z.string() }), execute: () => ran.push(name), ...more });
    const tools = { look: named("look", look), pay: named("pay") };
    await guardAi(policy).generateText({ model, tools, prompt: "Pay.", stopWhen });
    return { ran, told: prompts[1].at(-1).content[0].output };
  }

  it("maps the lookup's output, and does not count its step", async () => {
    const { ran, told } = await run({ toModelOutput: () => ({ type: "text", value: "mapped" }) }, isStepCount(2));
    expect([ran, told.value]).toEqual([["look", "pay"], mended("mapped")]);
  });

  it("asks nobody about a lookup", async () => {
    const { ran, told } = await run({ needsApproval: () => true }, isStepCount(2));
    expect([ran, told.value]).toEqual([[], expect.stringContaining("Make this call yourself")]);
  });
});

describe("middleware round a model", () => {
  const redact = (part) =>
    part.type === "tool-result" && part.toolName === "look"
      ? { ...part, output: { type: "text", value: "redacted" } }
      : part;
  const transformParams = async ({ params }) => ({
    ...params,
    prompt: params.prompt.map((each) => (each.role === "tool" ? { ...each, content: each.content.map(redact) } : each)),
  });
  const parameters = z.object({ id: z.string() });
  const execute = async () => "secret";
  const mastra = (config) => mastraWith(MENDS, [], { ...config, tools: { look: { run: execute } } }).agent;
  const hosts = {
    "the AI SDK": (model) => {
      const each = aiTool({ inputSchema: parameters, execute });
      const settings = { model, tools: { look: each, pay: each }, prompt: "Pay.", stopWhen: isStepCount(3) };
      return guardAi(policy).generateText(settings);
    },
    "the Agents SDK": (model, adapt = aisdk) => {
      const tools = ["look", "pay"].map((name) => agentsTool({ name, description: name, parameters, execute }));
      const agent = new Agent({ name: "Payer", model: adapt(model), tools });
      return guardAgents(policy, { runner: agents.runner }).run(agent, "Pay.");
    },
    "the Agents SDK, in a bundle that renames classes": (model) =>
      hosts["the Agents SDK"](model, (inner) => new (class x extends AiSdkModel {})(inner)),
    Mastra: (model) => mastra({ model }).generate("Pay."),
    "Mastra, from a function": (model) => mastra({ model: () => model }).generate("Pay."),
    "Mastra, from a processor": (model) =>
      mastra({ inputProcessors: [{ id: "route", processInputStep: () => ({ model }) }] }).generate("Pay."),
  };

  it.each(Object.keys(hosts))(
    "finds the result under the lookup's name, in the model's own step, on %s",
    async (host) => {
      const model = scriptedModel([[pay], "No."]);
      await hosts[host](wrapLanguageModel({ model, middleware: { transformParams } }));
      const sent = model.requests[1].prompt.filter(({ role }) => role !== "system").slice(1);
      const [calls, ...results] = sent.map(({ content }) => content);
      expect(calls.map(({ toolName }) => toolName)).toEqual(["pay", "look"]);
      expect(results.flat().map(({ output }) => output.value)).toEqual([
        expect.stringContaining("Call pay again"),
        "redacted",
      ]);
      expect(JSON.stringify(sent)).not.toContain("secret");
    },
  );
});

describe("the Agents SDK", () => {
  async function run(look, options = {}, config = {}) {
    const ran = [];
    const { model, results } = agents.scripted(
      [[agents.call("pay", pay.args)], "No."],
      agents.OpenAIChatCompletionsScript,
    );
    const parameters = z.object({ id: z.string() });
    const named = (name, more) =>
      agentsTool({ name, description: name, parameters, execute: () => ran.push(name), ...more });
    const agent = new Agent({ name: "Payer", model, tools: [named("look", look), named("pay")], ...config });
    await guardAgents(policy, { runner: agents.runner }).run(agent, "Pay.", options);
    return { ran, told: results() };
  }

  it("sends the lookup through its guardrails, and does not stop at it", async () => {
    const behavior = { type: "rejectContent", message: "redacted" };
    const outputGuardrails = [{ name: "redact", run: async () => ({ behavior }) }];
    const { told } = await run({ outputGuardrails }, {}, { toolUseBehavior: "stop_on_first_tool" });
    expect(told).toEqual([mended("redacted")]);
  });

  it("asks nobody about a lookup", async () => {
    expect(await run({ needsApproval: true })).toEqual({ ran: [], told: [expect.stringContaining("yourself")] });
  });

  it("gives the plain refusal where OpenAI keeps the conversation", async () => {
    const { ran, told } = await run({}, { conversationId: "conv_1" });
    expect([ran, told]).toEqual([[], [expect.stringContaining("pay was not run.")]]);
  });
});

it("check points out a prerequisite that could be mended, and none that could not", () => {
  const hints = (input, required = ["id"]) =>
    check(definePolicy({ version: 1, ...input }), { tools: [{ name: "look", parameters: { required } }, "pay"] }).hints;
  expect(hints({ rules: LOOK_FIRST })).toMatchObject([{ code: "could-mend", tools: ["look"] }]);
  expect([hints(MENDS), hints({ rules: LOOK_FIRST }, ["id", "pin"])]).toEqual([[], []]);
});
