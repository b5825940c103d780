import { readFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { outlineOf, readOutline, streamOf } from "../../../test/support/read-outline.ts";
import { hasSharedTraces, sharedTrace } from "../../../test/support/shared.ts";

const nanoseconds = (second) => String(1_700_000_000_000_000_000n + BigInt(second * 1e9));
const span = (spanId, start, end, attributes, more = {}) => ({
  traceId: "aa",
  spanId,
  parentSpanId: "01",
  startTimeUnixNano: nanoseconds(start),
  endTimeUnixNano: nanoseconds(end),
  attributes,
  ...more,
});
const tool = (id, start, end, name, attributes = {}, more = {}) =>
  span(id, start, end, { "gen_ai.operation.name": "execute_tool", "gen_ai.tool.name": name, ...attributes }, more);
const chat = (id, start, end, input, output) =>
  span(id, start, end, {
    "gen_ai.operation.name": "chat",
    "gen_ai.input.messages": input && JSON.stringify(input),
    "gen_ai.output.messages": output && JSON.stringify([{ role: "assistant", parts: output }]),
  });
const content = (id, args, result) => ({
  "gen_ai.tool.call.id": id,
  "gen_ai.tool.call.arguments": JSON.stringify(args),
  "gen_ai.tool.call.result": result,
});
const user = { role: "user", parts: [{ type: "text", content: "Refund A1." }] };
const asks = (id, name) => ({ type: "tool_call", id, name, arguments: { id: "A1" } });
const told = (id, response) => ({ role: "tool", parts: [{ type: "tool_call_response", id, response }] });
const A1 = { id: "A1" };

// The two calls of the batch run one after the other, so only the model's span shows that they are one step.
const genAi = [
  span("01", 0, 9, { "gen_ai.operation.name": "invoke_agent" }, { parentSpanId: "" }),
  chat("02", 1, 2, [user], [asks("c1", "get_order"), asks("c2", "refund")]),
  tool("03", 3, 4, "get_order", content("c1", A1, "paid")),
  tool("04", 5, 6, "refund", content("c2", A1, "done")),
  chat("05", 7, 8, [user, told("c1", "paid"), told("c2", "done")], [{ type: "text", content: "Refunded." }]),
];
const REFUND = [
  "user: Refund A1.",
  'get_order({"id":"A1"}) returned paid | refund({"id":"A1"}) returned done',
  "answer: Refunded.",
];

function otlp(spans, encodeId = (id) => id) {
  const encoded = spans.map(({ attributes, ...rest }) => ({
    ...rest,
    ...Object.fromEntries(["traceId", "spanId", "parentSpanId"].map((key) => [key, encodeId(rest[key])])),
    attributes: Object.entries(attributes).map(([key, stringValue]) => ({ key, value: { stringValue } })),
  }));
  return { resourceSpans: [{ resource: {}, scopeSpans: [{ spans: encoded }] }] };
}

describe("one run reads the same", () => {
  test("in any order, flat or as OTLP, with ids in hex or base64", async () => {
    const property = fc.asyncProperty(fc.shuffledSubarray(genAi, { minLength: genAi.length }), async (spans) => {
      expect(await outlineOf(spans)).toEqual(REFUND);
      expect(await outlineOf(otlp(spans))).toEqual(REFUND);
      expect(await outlineOf(otlp(spans, (id) => Buffer.from(id, "hex").toString("base64")))).toEqual(REFUND);
    });
    await fc.assert(property, { seed: 1, numRuns: 20 });
  });

  test("over the lines of a collector's file, with a span sent twice", async () => {
    const lines = [...genAi, genAi[3]].map((one) => JSON.stringify(otlp([one])));
    expect((await readOutline(streamOf(lines.join("\n")))).conversations).toEqual([REFUND]);
  });

  test("with no tool spans, from the prompts", async () => {
    expect(await outlineOf([genAi[1], genAi[4]])).toEqual(REFUND);
  });

  test("with tool spans that hold no content", async () => {
    const spans = [genAi[1], tool("03", 3, 4, "get_order"), tool("04", 5, 6, "refund"), genAi[4]];
    expect(await outlineOf(spans)).toEqual(REFUND);
  });

  test("in OpenInference", async () => {
    const kind = "openinference.span.kind";
    const call = (n, name) => ({
      [`llm.output_messages.0.message.tool_calls.${n}.tool_call.function.name`]: name,
      [`llm.output_messages.0.message.tool_calls.${n}.tool_call.function.arguments`]: '{"id":"A1"}',
    });
    const ran = (name, output) => ({ [kind]: "TOOL", "tool.name": name, "input.value": "A1", "output.value": output });
    const prompt = {
      "llm.input_messages.0.message.role": "user",
      "llm.input_messages.0.message.content": "Refund A1.",
    };
    const spans = [
      span("02", 1, 2, { [kind]: "LLM", ...prompt, ...call(0, "get_order"), ...call(1, "refund") }),
      span("03", 3, 4, ran("get_order", '{"type":"tool","data":{"content":"paid","status":"success"}}')),
      span("04", 5, 6, ran("refund", "done")),
      span("05", 7, 8, { [kind]: "LLM", "llm.output_messages.0.message.content": "Refunded." }),
    ];
    expect(await outlineOf(spans)).toEqual(REFUND);
  });

  test("in the indexed attributes of OpenLLMetry", async () => {
    const call = (n, name) => ({
      [`gen_ai.completion.0.tool_calls.${n}.name`]: name,
      [`gen_ai.completion.0.tool_calls.${n}.arguments`]: '{"id":"A1"}',
    });
    const ran = (name, output) => ({
      "traceloop.span.kind": "tool",
      "traceloop.entity.name": name,
      "traceloop.entity.input": '{"inputs":{"id":"A1"}}',
      "traceloop.entity.output": JSON.stringify({ output, kwargs: {} }),
    });
    const model = { "llm.request.type": "chat" };
    const spans = [
      span("02", 1, 2, {
        ...model,
        "gen_ai.prompt.0.content": "Refund A1.",
        ...call(0, "get_order"),
        ...call(1, "refund"),
      }),
      span("03", 3, 4, ran("get_order", "paid")),
      span("04", 5, 6, ran("refund", "done")),
      span("05", 7, 8, { ...model, "gen_ai.completion.0.content": "Refunded." }),
    ];
    expect(await outlineOf(spans)).toEqual(REFUND);
  });

  test("in the AI SDK's attributes", async () => {
    const model = { "ai.operationId": "ai.generateText.doGenerate" };
    const calls = ["get_order", "refund"].map((toolName) => ({ toolCallId: toolName, toolName, input: '{"id":"A1"}' }));
    const ran = (name, result) => ({ "ai.toolCall.name": name, "ai.toolCall.result": JSON.stringify(result) });
    const prompt = JSON.stringify([{ role: "user", content: "Refund A1." }]);
    const spans = [
      span("02", 1, 2, { ...model, "ai.prompt.messages": prompt, "ai.response.toolCalls": JSON.stringify(calls) }),
      span("03", 3, 4, ran("get_order", "paid")),
      span("04", 5, 6, ran("refund", "done")),
      span("05", 7, 8, { ...model, "ai.response.text": "Refunded." }),
    ];
    expect(await outlineOf(spans)).toEqual(REFUND);
  });
});

const steps = async (spans) => (await outlineOf(spans)).slice(1).map((step) => step.match(/\w+(?=\()/g).join(" "));

test("with no content, a step is the calls between two model spans", async () => {
  const spans = [
    chat("02", 1, 2),
    tool("03", 3, 4, "a"),
    tool("04", 5, 6, "b"),
    chat("05", 7, 8),
    tool("06", 9, 10, "c"),
  ];
  expect(await steps(spans)).toEqual(["a b", "c"]);
});

test("with no model spans, a step is the calls that overlap", async () => {
  expect(await steps([tool("03", 1, 3, "a"), tool("04", 2, 4, "b"), tool("05", 4, 6, "c")])).toEqual(["a b", "c"]);
});

test("a call that a framework and its client both record counts once", async () => {
  expect(await steps([tool("03", 1, 4, "a"), tool("04", 2, 3, "a", {}, { parentSpanId: "03" })])).toEqual(["a"]);
});

test.each(["one-request-two-spans", "unusual-roles"])("%s has one call", async (name) => {
  const read = await readOutline(fileURLToPath(new URL(`../formats/samples/${name}.jsonl`, import.meta.url)));
  expect(read.errors).toEqual([]);
  expect(read.conversations[0].filter((line) => line.startsWith("refund"))).toEqual([
    'refund({"order_id":"A-1"}) returned done',
  ]);
});

test("spans side by side are one call only if they share its id", async () => {
  const requests = (id) => [chat("02", 1, 4, [user], [asks("c1", "a")]), chat("03", 2, 3, [user], [asks(id, "a")])];
  expect(await steps(requests("c1"))).toEqual(["a"]);
  expect(await steps(requests("c2"))).toEqual(["a", "a"]);
  const runs = (id, start) => [
    tool("03", 1, 4, "a", content("c1", A1, "ok")),
    tool("04", start, 9, "a", content(id, A1, "ok")),
  ];
  expect(await steps(runs("c1", 2))).toEqual(["a"]);
  expect(await steps(runs("c2", 2))).toEqual(["a a"]);
  expect(await steps(runs("c1", 5))).toEqual(["a", "a"]);
});

test("an error status is a flag, and a recorded exception a throw", async () => {
  const status = { code: 2, message: "declined" };
  const events = [{ name: "exception", attributes: { "exception.message": "timeout" } }];
  const spans = [tool("03", 1, 2, "a", {}, { status }), tool("04", 3, 4, "b", {}, { status, events })];
  expect((await outlineOf(spans)).slice(1)).toEqual(["a({}) error declined", "b({}) threw timeout"]);
});

test("traces that share a conversation id are its turns, in order of time", async () => {
  const turn = (traceId, start, name, id) => tool("03", start, start + 1, name, { "session.id": id }, { traceId });
  const data = [turn("a2", 5, "second", "s"), turn("b1", 3, "other"), turn("a1", 1, "first", "s")];
  const { conversations } = await readOutline({ name: "data", data });
  expect(conversations).toEqual([
    ["user: ", "first({}) returned ", "user: ", "second({}) returned "],
    ["user: ", "other({}) returned "],
  ]);
});

test("spans that wait on disk come back whole", async () => {
  const output = "é".repeat(100_000);
  const data = Array.from({ length: 90 }, (_, n) =>
    tool(`s${n}`, n, n, "a", { "gen_ai.tool.call.result": output + n }, { traceId: `t${n % 3}` }),
  );
  const { conversations } = await readOutline({ name: "data", data });
  expect(conversations[1].slice(1).map((step) => step.replace(output, ""))).toEqual(
    Array.from({ length: 30 }, (_, n) => `a({}) returned ${n * 3 + 1}`),
  );
});

test("spans of something else are an error", async () => {
  const { errors } = await readOutline({ name: "data", data: [span("02", 1, 2, { "http.method": "GET" })] });
  expect(errors).toEqual([expect.stringContaining("none of its spans is a model or tool call")]);
});

describe.skipIf(!hasSharedTraces)("real exports", () => {
  test.each([
    ["otel-genai-tempo", ["helm_list_releases"]],
    ["openinference-spans", ["ask_math_specialist", "multiply_numbers divide_numbers", "divide_numbers"]],
    [
      "otel-genai-spans",
      ["ask_research_specialist", "lookup_stock_price", "ask_math_specialist", "multiply_numbers", "multiply_numbers"],
    ],
  ])("%s", async (name, expected) => {
    const data = JSON.parse(readFileSync(sharedTrace(`formats/${name}.json`), "utf8"));
    const { recordings, conversations } = await readOutline({ name, data });
    const batches = recordings[0].events.filter((event) => event.type === "step" && event.calls.length > 0);
    expect(batches.map((step) => step.calls.map((call) => call.tool).join(" "))).toEqual(expected);
    expect(batches.flatMap((step) => step.calls).every((call) => call.result.text !== "")).toBe(true);
    if (Array.isArray(data)) expect(await outlineOf(data.toReversed())).toEqual(conversations[0]);
  });
});
