import { AIMessage, HumanMessage, ToolMessage } from "@langchain/core/messages";
import { describe, expect, test } from "vitest";
import { feedbackMessage } from "../hosts/langchain/messages.ts";
import { reportMessage } from "../hosts/langchain/report-message.ts";
import { definePolicy } from "../index.ts";
import { audit } from "./index.ts";

const run = (policy, data) => audit(definePolicy({ version: 1, ...policy }), { name: "runs", data });
const user = { role: "user", content: "Go." };
const pay = { role: "assistant", tool_calls: [{ id: "p", name: "pay", args: {} }] };
const span = (spanId, startTime, name, result, more = {}) => ({
  traceId: "aa",
  spanId,
  startTime,
  attributes: { "gen_ai.tool.name": name, "gen_ai.tool.call.arguments": '{"n":1}', "gen_ai.tool.call.result": result },
  ...more,
});
const parts = (call, result, role = "user") => [
  user,
  { role: "assistant", content: [call] },
  { role, content: [result] },
  pay,
];
const ui = (part) => [user, { role: "assistant", parts: [{ type: "tool-look", toolCallId: "c", ...part }] }, pay];
const toolMessage = (fields) => [
  user,
  new AIMessage({ content: "", tool_calls: [{ id: "c", name: "look", args: {} }] }),
  new ToolMessage({ tool_call_id: "c", ...fields }),
  pay,
];
const aiSdk = (output) =>
  parts(
    { type: "tool-call", toolCallId: "c", toolName: "look" },
    { type: "tool-result", toolCallId: "c", output },
    "tool",
  );

/** `look` returns `output`, in each format that keeps a value as it was returned. Then `pay` is called. */
const FORMATS = {
  "AI SDK messages": (value) => aiSdk({ type: "json", value }),
  "AI SDK UI messages": (output) => ui({ state: "output-available", output }),
  Gemini: (output) => parts({ functionCall: { name: "look" } }, { functionResponse: { response: { output } } }),
  spans: (output) => [span("1", 1, "look", JSON.stringify(output)), span("2", 2, "pay", "done")],
};

/** Under this policy `look` always breaks a rule, which shows its outcome, and `pay` does unless `where` holds. */
async function judged(data, where = "true", more = {}) {
  const rules = { shown: { tools: "look", allow: "false" }, seen: { tools: "pay", after: { tool: "look", where } } };
  const { violations, errors } = await run({ rules, ...more }, data);
  expect(errors).toEqual([]);
  return [violations[0].outcome, violations.length === 1 ? "unlocked" : "locked"];
}
const text = (text) => ({ type: "text", text });

describe.each(Object.entries(FORMATS))("an output in %s", (_, recorded) => {
  test.each([
    [{ content: [text("3 left")], structuredContent: { n: 3 } }, "prior.text == '3 left' && prior.result.n == 3"],
    [{ content: [], structuredContent: { n: 3 } }, `prior.text == '{"n":3}'`],
    [
      { content: [text("a"), { type: "image", data: "" }, { type: "resource", resource: { uri: "x", text: "b" } }] },
      "prior.text == 'a\\nb'",
    ],
    [{ content: [text("a")], isError: false, owner: "ann" }, "prior.result.owner == 'ann'"],
    [{ error: null, n: 3 }, "prior.result.n == 3"],
  ])("%j reads as it does live", async (output, where) => {
    expect(await judged(recorded(output), where)).toEqual(["succeeded", "unlocked"]);
  });

  test.each([[{ content: [text("no")], isError: true }], [{ error: "no" }], [{ ok: false }], ["Error: no"]])(
    "%j is unknown, and unlocks nothing",
    async (output) => expect(await judged(recorded(output))).toEqual(["unknown", "locked"]),
  );

  test("is what `success` and `failure` say", async () => {
    const data = recorded({ error: "none open", n: 3 });
    expect(await judged(data, "true", { success: { look: "true" } })).toEqual(["succeeded", "unlocked"]);
    expect(await judged(data, "true", { failure: { look: "result.n == 3" } })).toEqual(["failed", "locked"]);
  });
});

test.each([
  ["JavaScript", [{ type: "mcp_structured_content", data: { n: 3 } }]],
  ["Python", { structured_content: { n: 3 } }],
])("the artifact of LangChain's MCP adapter for %s is the result", async (_, artifact) => {
  const data = toolMessage({ content: "3 left", artifact });
  expect(await judged(data, "prior.text == '3 left' && prior.result.n == 3")).toEqual(["succeeded", "unlocked"]);
});

const threw = (type) => [
  span("1", 1, "look", "", {
    status: { code: 2 },
    events: [{ name: "exception", attributes: { "exception.type": type } }],
  }),
  span("2", 2, "pay", "done"),
];

test.each([
  ["an error flag", "unknown", toolMessage({ content: "no", status: "error" })],
  ["an exception", "unknown", threw("TypeError")],
  ["a ToolFailure", "failed", threw("ToolFailure")],
  ["a denied call", "failed", aiSdk({ type: "execution-denied" })],
  ["rejected input", "failed", ui({ state: "output-error", rawInput: "{", errorText: "no" })],
  [
    "rejected arguments",
    "failed",
    toolMessage({ content: "Error: Received tool input did not match expected schema", status: "error" }),
  ],
])("after %s the outcome is %s", async (_, outcome, data) => {
  expect(await judged(data, "true", { success: { look: "true" } })).toEqual([outcome, "locked"]);
});

describe("an answer", () => {
  const finish = { signal: { marker: "VERDICT", values: ["BUY", "SELL"] } };
  const said = (content, more = {}) => ({ role: "assistant", content, ...more });
  const broken = async (...messages) =>
    (await run({ finish }, [user, pay, { role: "tool", content: "ok" }, ...messages])).violations.map(
      ({ rule }) => rule,
    );

  test.each([
    [{ finish_reason: "stop" }, []],
    [{ finish_reason: "content_filter" }, ["finish.stopped"]],
    [{ stop_reason: "refusal" }, ["finish.stopped"]],
    [{ finishReason: "RECITATION" }, ["finish.stopped"]],
    [{ finishReason: "MALFORMED_FUNCTION_CALL" }, ["finish.malformed"]],
    [{ stopReason: "model_context_window_exceeded" }, ["finish.truncated"]],
  ])("with %j breaks %j", async (stop, rules) => {
    expect(await broken(said("VERDICT: BUY", stop))).toEqual(rules);
    expect(await broken(new AIMessage({ content: "VERDICT: BUY", response_metadata: stop }))).toEqual(rules);
  });

  test("is not one while the provider has paused", async () => {
    expect(await broken(said("Searching.", { stop_reason: "pause_turn" }))).toEqual([]);
    expect(await broken(said("Searching.", { stop_reason: "pause_turn" }), said("No idea."))).toEqual([
      "finish.signal",
    ]);
  });

  test("is judged without its reasoning, and is no call written as text", async () => {
    expect(await broken(said("<think>VERDICT: BUY</think>No idea."))).toEqual(["finish.signal"]);
    expect(await broken(said('<tool_call>{"name":"pay","arguments":{}}</tool_call>'))).toEqual(["finish.malformed"]);
  });

  test("is neither a report node's report nor a draft that was sent back", async () => {
    const [buy, sell] = [new AIMessage("VERDICT: BUY"), new AIMessage("VERDICT: SELL")];
    expect(await broken(reportMessage("bear", "VERDICT: SELL"), buy, new HumanMessage("Thanks."))).toEqual([]);
    expect(await broken(sell, feedbackMessage("Your answer was not accepted."), buy)).toEqual([]);
    expect(await broken(new AIMessage("No idea."), reportMessage("bull", "VERDICT: BUY"))).toEqual(["finish.signal"]);
  });
});
