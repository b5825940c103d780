import { createOpenAI } from "@ai-sdk/openai";
import { APICallError, isStepCount, tool } from "ai";
import { definePolicy } from "toolrail";
import { guardConversation } from "toolrail/ai-sdk";
import { expect, it } from "vitest";
import { z } from "zod";
import { scriptedModel } from "../../../examples/ai-sdk/scripted-model.ts";
import { providerServer } from "../../../test/support/provider-server.ts";

const AFTER = definePolicy({ version: 1, rules: { looked: { tools: "pay", after: "look" } } });
const FIRST = definePolicy({ version: 1, rules: { lead: { tools: "look", first: "turn" } } });
const plain = tool({ inputSchema: z.object({}), execute: () => "ok" });
const settings = { tools: { look: plain, pay: plain }, prompt: "Pay.", stopWhen: isStepCount(9) };
const LOOK = [{ tool: "look" }, { text: "Done." }];
const namesIn = ({ tools }) => tools.map((each) => each.name ?? each.function.name);

async function setUp(replies) {
  const { url: baseURL, bodies } = await providerServer(replies);
  return { bodies, openai: createOpenAI({ baseURL, apiKey: "none" }) };
}

it("masks on OpenAI's Responses API, and keeps the tool list", async () => {
  const { bodies, openai } = await setUp(LOOK);
  await guardConversation(AFTER).generateText({ ...settings, model: openai("gpt-4o") });
  expect(bodies.map(namesIn)).toEqual([
    ["look", "pay"],
    ["look", "pay"],
  ]);
  expect(bodies.map((body) => body.tool_choice)).toEqual([
    { type: "allowed_tools", mode: "auto", tools: [{ type: "function", name: "look" }] },
    "auto",
  ]);
});

it.each(["generateText", "streamText"])(
  "%s forces with one tool and `required`, and falls back if that is rejected",
  async (entry) => {
    const { bodies, openai } = await setUp([{ error: "Not accepted." }, ...LOOK]);
    const result = await guardConversation(FIRST)[entry]({ ...settings, model: openai.chat("local") });
    expect(await result.text).toBe("Done.");
    expect(bodies.map((body) => [namesIn(body), body.tool_choice])).toEqual([
      [["look"], "required"],
      [["look"], "auto"],
      [["look", "pay"], "auto"],
    ]);
  },
);

it.each(["generateText", "streamText"])(
  "%s leaves a server's error to the SDK's retries, in the same turn",
  async (entry) => {
    const responseHeaders = { "retry-after-ms": "1" };
    const busy = new APICallError({
      message: "Busy.",
      url: "",
      requestBodyValues: {},
      statusCode: 503,
      responseHeaders,
    });
    const replies = [() => Promise.reject(busy), () => [{ tool: "look" }], () => "Done."];
    const model = scriptedModel(() => replies.shift()());
    const events: string[] = [];
    const chat = guardConversation(AFTER, { onDecision: ({ type }) => void events.push(type) });
    expect(await (await chat[entry]({ ...settings, model })).text).toBe("Done.");
    expect(events).toEqual(["turn", "call", "result", "answer"]);
  },
);

it("leaves out a provider's tool while it is blocked", async () => {
  const { bodies, openai } = await setUp(LOOK);
  const tools = { look: plain, web_search: openai.tools.webSearch() };
  await guardConversation(FIRST).generateText({ ...settings, tools, model: openai("gpt-4o") });
  expect(bodies.map((body) => body.tools.map(({ type }) => type))).toEqual([["function"], ["function", "web_search"]]);
});

it.each([
  [undefined, ["look", "pay"]],
  ["remove", ["look"]],
])("with visibility %s, sends Anthropic %j", async (visibility, sent) => {
  const model = scriptedModel(["Done."], "anthropic.messages");
  await guardConversation(AFTER, { visibility }).generateText({ ...settings, model });
  expect(namesIn(model.requests[0])).toEqual(sent);
});
