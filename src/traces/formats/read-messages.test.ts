import { fileURLToPath } from "node:url";
import { AIMessage, HumanMessage, mapChatMessagesToStoredMessages, ToolMessage } from "@langchain/core/messages";
import { convertToModelMessages } from "ai";
import { describe, expect, test } from "vitest";
import { outlineOf, readOutline } from "../../../test/support/read-outline.ts";
import { hasSharedTraces, sharedTrace } from "../../../test/support/shared.ts";

const [ASK, ANSWER, ORDER, MISSING] = ["Refund A1 and B2.", "A1 is refunded.", '{"total":30}', "No such order"];
const REFUND = [
  `user: ${ASK}`,
  `get_order({"id":"A1"}) returned ${ORDER} | get_order({"id":"B2"}) error ${MISSING}`,
  'refund({"id":"A1"}) returned done',
  `answer: ${ANSWER}`,
];
const [A1, B2] = [{ id: "A1" }, { id: "B2" }];
const chatCall = (id, name, args) => ({ id, type: "function", function: { name, arguments: JSON.stringify(args) } });

const chat = [
  { role: "system", content: "Be brief." },
  { role: "user", content: [{ type: "text", text: ASK }] },
  { role: "assistant", tool_calls: [chatCall("c1", "get_order", A1), chatCall("c2", "get_order", B2)] },
  { role: "tool", tool_call_id: "c2", content: MISSING, status: "error" },
  { role: "tool", tool_call_id: "c1", content: [{ type: "text", text: ORDER }] },
  { role: "assistant", content: "One moment.", tool_calls: [chatCall("c1", "refund", A1)] },
  { role: "tool", tool_call_id: "c1", content: "done" },
  { role: "assistant", content: ANSWER },
];

const langchain = [
  new HumanMessage(ASK),
  new AIMessage({
    content: [{ type: "tool_use", id: "c1", name: "get_order", input: A1 }],
    tool_calls: [
      { id: "c1", name: "get_order", args: A1 },
      { id: "c2", name: "get_order", args: B2 },
    ],
    additional_kwargs: { tool_calls: chat[2].tool_calls },
  }),
  new ToolMessage({ tool_call_id: "c1", content: ORDER }),
  new ToolMessage({ tool_call_id: "c2", content: MISSING, status: "error" }),
  new AIMessage({ content: "", tool_calls: [{ id: "c3", name: "refund", args: A1 }] }),
  new ToolMessage({ tool_call_id: "c3", content: "done" }),
  new AIMessage(ANSWER),
];

const ui = [
  { id: "1", role: "user", parts: [{ type: "text", text: ASK }] },
  {
    id: "2",
    role: "assistant",
    parts: [
      { type: "step-start" },
      { type: "reasoning", text: "Look first." },
      { type: "tool-get_order", toolCallId: "c1", state: "output-available", input: A1, output: { total: 30 } },
      { type: "tool-get_order", toolCallId: "c2", state: "output-error", input: B2, errorText: MISSING },
      { type: "step-start" },
      {
        type: "dynamic-tool",
        toolName: "refund",
        toolCallId: "c3",
        state: "output-available",
        input: A1,
        output: "done",
      },
      { type: "step-start" },
      { type: "text", text: ANSWER },
    ],
  },
];

const turns = (call, result, text, key = "content", model = "assistant") => [
  { role: "user", [key]: [text(ASK)] },
  { role: model, [key]: [call("c1", "get_order", A1), call("c2", "get_order", B2)] },
  { role: "user", [key]: [result("c2", MISSING, true), result("c1", ORDER), text("A note from the application.")] },
  { role: model, [key]: [call("c3", "refund", A1)] },
  { role: "user", [key]: [result("c3", "done")] },
  { role: model, [key]: [text(ANSWER)] },
];

const formats = {
  "OpenAI chat": chat,
  "OpenAI Responses": [
    { role: "user", content: [{ type: "input_text", text: ASK }] },
    { type: "reasoning", summary: [] },
    { type: "function_call", call_id: "c1", name: "get_order", arguments: '{"id":"A1"}' },
    { type: "function_call", call_id: "c2", name: "get_order", arguments: '{"id":"B2"}' },
    { type: "function_call_output", call_id: "c2", output: MISSING, status: "incomplete" },
    { type: "function_call_output", call_id: "c1", output: [{ type: "input_text", text: ORDER }] },
    { type: "function_call", callId: "c3", name: "refund", arguments: '{"id":"A1"}' },
    { type: "function_call_result", callId: "c3", output: { type: "text", text: "done" } },
    { type: "message", role: "assistant", content: [{ type: "output_text", text: ANSWER }] },
  ],
  Anthropic: turns(
    (id, name, input) => ({ type: "tool_use", id, name, input }),
    (tool_use_id, content, is_error) => ({ type: "tool_result", tool_use_id, content, is_error }),
    (text) => ({ type: "text", text }),
  ),
  Gemini: turns(
    (id, name, args) => ({ functionCall: { id, name, args } }),
    (id, text, failed) => ({ functionResponse: { id, response: failed ? { error: text } : { output: text } } }),
    (text) => ({ text }),
    "parts",
    "model",
  ),
  "Bedrock Converse": turns(
    (toolUseId, name, input) => ({ toolUse: { toolUseId, name, input } }),
    (toolUseId, text, failed) => ({ toolResult: { toolUseId, content: [{ text }], status: failed && "error" } }),
    (text) => ({ text }),
  ),
  "LangChain toJSON": langchain,
  "LangChain stored messages": mapChatMessagesToStoredMessages(langchain),
  "AI SDK UI messages": ui,
  "AI SDK model messages": await convertToModelMessages(ui),
};

describe("one conversation reads the same", () => {
  test.each(Object.entries(formats))("in %s", async (_, messages) => {
    expect(await outlineOf(messages)).toEqual(REFUND);
    expect(await outlineOf({ model: "m", messages })).toEqual(REFUND);
  });

  test.each([
    ["langchain-python.jsonl", 3],
    ["gemini-python.jsonl", 1],
  ])("in %s", async (name, count) => {
    const read = await readOutline(fileURLToPath(new URL(`samples/${name}`, import.meta.url)));
    expect(read).toMatchObject({ conversations: Array(count).fill(REFUND), errors: [] });
  });

  test.each([
    ["a batch file", { custom_id: "x", body: { messages: chat } }],
    ["a LangGraph state", { values: { messages: langchain } }],
    ["a request log", { request: { messages: chat.slice(0, -1) }, response: { choices: [{ message: chat.at(-1) }] } }],
    ["a tau-bench file", [{ task_id: 1, reward: 1, traj: chat }]],
    ["a tau2 file", { tasks: [{ id: "1" }], simulations: [{ messages: chat }] }],
  ])("inside %s", async (_, data) => {
    expect(await outlineOf(data)).toEqual(REFUND);
  });
});

describe("pairing", () => {
  const calls = (...ids) => ({ role: "assistant", tool_calls: ids.map((id, n) => chatCall(id, `t${n}`, {})) });
  const result = (tool_call_id, content) => ({ role: "tool", tool_call_id, content });

  test.each([
    ["absent ids", [calls(null, ""), result(null, "a"), result("", "b")]],
    ["repeated ids", [calls("x", "x"), result("x", "a"), result("x", "b")]],
    ["results with no id", [calls("x", "y"), result(undefined, "a"), result(undefined, "b")]],
    ["ids before order", [calls("x", "y"), result(undefined, "b"), result("x", "a")]],
  ])("%s", async (_, messages) => {
    expect(await outlineOf(messages)).toEqual(["t0({}) returned a | t1({}) returned b"]);
  });

  test("a second result for one id is not given to another call", async () => {
    const messages = [calls("x", "y"), result("x", "a"), result("x", "again")];
    expect(await outlineOf(messages)).toEqual(["t0({}) returned a | t1({}) no result"]);
  });

  test("a late result goes to its own call", async () => {
    const messages = [calls("x"), { role: "user", content: "Well?" }, calls("y"), result("x", "late")];
    expect(await outlineOf(messages)).toEqual(["t0({}) returned late", "user: Well?", "t0({}) no result"]);
  });

  test("a batch written as one message a call is one step", async () => {
    const messages = [calls("x"), calls("y"), result("x", "a"), result("y", "b")];
    expect(await outlineOf(messages)).toEqual(["t0({}) returned a | t0({}) returned b"]);
  });
});

test("arguments that don't parse are {}, and a cut-off response is marked", async () => {
  const cut = { role: "assistant", tool_calls: [{ function: { name: "pay", arguments: '{"amount":5' } }] };
  const data = { messages: [], response: { choices: [{ message: cut, finish_reason: "length" }] } };
  expect(await outlineOf(data)).toEqual(["pay({}) no result (length)"]);
});

test("text that no user replied to is not an answer", async () => {
  const messages = [chat[1], { role: "assistant", content: "Let me look." }, ...chat.slice(2)];
  expect(await outlineOf(messages)).toEqual(REFUND);
});

test("smolagents' calls are read from Python's text", async () => {
  const content =
    "Calling tools:\n[{'id': 'c', 'type': 'function', 'function': {'name': 'pay', 'arguments': {'now': True}}}]";
  const messages = [
    { role: "tool-call", content },
    { role: "tool-response", content: "paid" },
  ];
  expect(await outlineOf(messages)).toEqual(['pay({"now":true}) returned paid']);
});

test("the simulated user's calls in tau2 are not the agent's", async () => {
  const messages = [
    { role: "user", content: null, tool_calls: [{ id: "u", name: "reboot", arguments: {}, requestor: "user" }] },
    { role: "tool", id: "u", content: "ok", requestor: "user" },
    { role: "user", content: "Done." },
  ];
  expect(await outlineOf(messages)).toEqual(["user: Done."]);
});

test.each([
  [[{ role: "robot" }], '[0]: unknown role "robot"'],
  [[{ role: "assistant", tool_calls: [{ id: "x" }] }], "[0]: a tool call has no name"],
  [[{ role: "assistant", tool_calls: "pay" }], '"tool_calls" should be a list of objects'],
  [[{ role: "assistant", content: [{ type: "toolCall", name: "pay" }] }], 'unknown kind of content "toolCall"'],
  [[{ role: "assistant", content: [{ type: "action", name: "pay", input: {} }] }], 'unknown kind of content "action"'],
  [[{ role: "assistant", content: [{ toolCall: { name: "pay", args: {} } }] }], 'unknown kind of content "toolCall"'],
  [[{ role: "assistant", function_calls: [{ name: "pay" }] }], 'unknown form of tool calls, under "function_calls"'],
  [[{ role: "assistant" }, { role: "tool", content: "paid" }], "has tool results but no tool calls"],
])("calls that can't be read are an error, not a clean conversation: %j", async (messages, message) => {
  const read = await readOutline({ name: "data", data: { messages } });
  expect(read).toMatchObject({ conversations: [], errors: [expect.stringContaining(message)] });
});

describe.skipIf(!hasSharedTraces)("real request bodies", () => {
  test.each(["openai-chat", "openai-responses", "anthropic", "gemini"])("%s", async (name) => {
    const { conversations } = await readOutline(sharedTrace(`formats/${name}.json`));
    expect(conversations).toEqual([
      [
        expect.stringMatching(/^user: /),
        expect.stringMatching(/^get_weather\(.*San Francisco.* returned 65.* \| get_weather\(.*New York.* returned 45/),
        expect.stringMatching(/^answer: /),
        expect.stringMatching(/^user: /),
      ],
    ]);
  });
});
