import { readFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { describe, expect, test } from "vitest";
import { outlineOf, readOutline, streamOf } from "../../../test/support/read-outline.ts";
import { hasSharedTraces, sharedTrace } from "../../../test/support/shared.ts";
import { jsonOfPython } from "./python-literal.ts";

const sample = (name) => fileURLToPath(new URL(`samples/${name}.jsonl`, import.meta.url));
const linesOf = (name) => readFileSync(sample(name), "utf8").trim().split("\n").map(JSON.parse);
const asLines = (items) => streamOf(items.map((item) => JSON.stringify(item)).join("\n"));
const errorsOf = async (data) => (await readOutline({ name: "data", data })).errors;

const LOOKUPS = expect.stringMatching(
  /^get_order\({"id":"A1"}\) returned .*30} \| get_order\({"id":"B2"}\) (error|threw) ./,
);
const REFUND = 'refund({"id":"A1"}) returned done';
const WHOLE = [
  "user: Refund A1 and B2.",
  LOOKUPS,
  REFUND,
  "answer: A1 is refunded.",
  "user: Again.",
  REFUND,
  "answer: Done again.",
];
const CALLS_ONLY = ["user: ", LOOKUPS, REFUND, "user: ", REFUND];

test.each([
  ["langsmith-js", WHOLE],
  ["langsmith-python", WHOLE],
  ["langsmith-traceable", WHOLE],
  ["langfuse-python", WHOLE],
  ["agents-js-chat", WHOLE],
  ["agents-python-chat", WHOLE],
  ["agents-js-responses", CALLS_ONLY],
  ["agents-python-responses", CALLS_ONLY],
])("two turns, as the exporter sent them: %s", async (name, expected) => {
  const { conversations, errors, recordings } = await readOutline(sample(name));
  expect({ conversations, errors }).toEqual({ conversations: [expected], errors: [] });
  expect(recordings[0]).toMatchObject({ label: "chat-1", lacksContent: false });
  const { text, structured } = recordings[0].events[1].calls[0].result;
  expect(JSON.parse(structured ?? text)).toEqual({ total: 30 });
});

describe("LangSmith's runs", () => {
  const runs = linesOf("langsmith-python").flatMap(({ post }) => post);
  const roots = runs.filter((run) => !run.parent_run_id);

  test("read the same one a line, newest first, in a page, as trees and with their values as text", async () => {
    const tree = ({ trace_id, dotted_order, ...run }) => ({
      ...run,
      child_runs: runs.filter((child) => child.parent_run_id === run.id).map(tree),
    });
    const texts = runs.map((run) => ({
      ...run,
      inputs: JSON.stringify(run.inputs),
      outputs: JSON.stringify(run.outputs),
      extra: JSON.stringify(run.extra),
    }));
    expect((await readOutline(asLines(runs.toReversed()))).conversations).toEqual([WHOLE]);
    for (const data of [{ runs, cursors: {} }, roots.map(tree), texts]) expect(await outlineOf(data)).toEqual(WHOLE);
  });

  test("are an error where the last page is missing", async () => {
    expect(await errorsOf({ runs, cursors: { next: "c" } })).toEqual([expect.stringContaining("Fetch the rest")]);
  });

  test("are not one conversation for sharing a project, and have their feedback as labels", async () => {
    const feedback_stats = { correct: { n: 2, avg: 0.5 } };
    const data = runs.map((run) => ({ ...run, extra: {}, session_id: "project", feedback_stats }));
    const { recordings } = await readOutline({ name: "data", data });
    expect(recordings.map(({ labels }) => labels.get("correct"))).toEqual([0.5, 0.5]);
  });

  test("show a tool that never ended as having no result", async () => {
    const run = { id: "a", run_type: "tool", name: "pay", start_time: 1, inputs: { n: 1 } };
    expect(await outlineOf([run])).toEqual(["user: ", 'pay({"n":1}) no result']);
    const patch = [{ id: "a", end_time: 2, outputs: { output: "paid" }, inputs: null }];
    expect(await outlineOf({ post: [run], patch })).toEqual(["user: ", 'pay({"n":1}) returned paid']);
  });
});

describe("the Agents SDK's spans", () => {
  const items = linesOf("agents-js-responses").flatMap(({ data }) => data);

  test("read the same one a line, and say when they have no content", async () => {
    expect((await readOutline(asLines(items.toReversed()))).conversations).toEqual([CALLS_ONLY]);
    expect((await readOutline(sample("agents-js-hidden"))).recordings[0].lacksContent).toBe(true);
  });

  test("have a handoff as one call, under the name that the model used if that is known", async () => {
    const span = (id, span_data) => ({
      object: "trace.span",
      id,
      trace_id: "t",
      started_at: id,
      ended_at: id + 0.5,
      span_data,
    });
    const handoff = span(2, { type: "handoff", from_agent: "Triage", to_agent: "Billing desk" });
    const output = [{ role: "assistant", tool_calls: [{ id: "c", function: { name: "escalate", arguments: "{}" } }] }];
    expect((await outlineOf([span(1, { type: "response" }), handoff])).slice(1)).toEqual([
      "transfer_to_Billing_desk({}) returned ",
    ]);
    expect((await outlineOf([span(1, { type: "generation", output }), handoff])).slice(1)).toEqual([
      "escalate({}) no result",
    ]);
  });

  test("are an error where only their traces were kept", async () => {
    const traces = items.filter(({ object }) => object === "trace");
    expect(await errorsOf(traces)).toEqual([expect.stringContaining("2 of its traces came without their spans")]);
  });
});

describe("Langfuse's observations", () => {
  const observed = (id, type, more) => ({
    id,
    traceId: "t",
    type,
    startTime: `2026-01-01 00:00:0${id}.000000`,
    ...more,
  });
  const generation = (output) => observed(1, "GENERATION", { model: "m", input: "Pay.", output });

  test.each([
    [{ role: "assistant", tool_calls: [{ function: { name: "pay", arguments: '{"n":1}' } }] }],
    [[{ type: "tool_use", id: "c", name: "pay", input: { n: 1 } }]],
    [[{ toolCallId: "c", toolName: "pay", input: '{"n":1}' }]],
    [{ type: "function_call", call_id: "c", name: "pay", arguments: '{"n":1}' }],
    [{ candidates: [{ content: { role: "model", parts: [{ functionCall: { name: "pay", args: { n: 1 } } }] } }] }],
  ])("have the call in the output %j", async (output) => {
    for (const written of [output, JSON.stringify(output)])
      expect(await outlineOf([generation(written)])).toEqual(["user: Pay.", 'pay({"n":1}) no result']);
  });

  test.each([
    [{ name: "execute_tool pay", input: { args: [], kwargs: { n: 1 } } }],
    [{ name: "running tool: pay", input: "{'n': 1}" }],
    [{ name: "running tool", type: "SPAN", input: { n: 1 }, metadata: { attributes: { "gen_ai.tool.name": "pay" } } }],
  ])("have the tool's own name and arguments in %j", async (fields) => {
    expect(await outlineOf([observed(2, "TOOL", { output: "paid", ...fields })])).toEqual([
      "user: ",
      'pay({"n":1}) returned paid',
    ]);
  });

  test("are never clean for not being understood", async () => {
    expect(await errorsOf([generation({ reply: { toolUse: "pay" } })])).toEqual([
      expect.stringContaining("unknown form"),
    ]);
    expect(await errorsOf([observed(1, "SPAN", { input: [] })])).toEqual([
      expect.stringContaining("none of its spans"),
    ]);
    const trace = { id: "t", timestamp: "2026-01-01", bookmarked: false, input: [{ role: "user", content: "Pay." }] };
    expect(await errorsOf([trace])).toEqual([expect.stringContaining("came without their spans or observations")]);
  });

  const page = (id, meta) => ({ data: [observed(id, "TOOL", { name: "pay" })], meta });
  const numbered = (id, totalPages) => page(id, { page: id, totalPages });
  const scores = {
    data: [{ traceId: "t", name: "q", value: 1, dataType: "NUMERIC" }],
    meta: { page: 2, totalPages: 2 },
  };

  test.each([
    [[numbered(1, 1)], []],
    [[numbered(2, 2), numbered(1, 2)], []],
    [[page(2, {}), page(1, { cursor: "c" })], []],
    [[numbered(1, 3)], ["1 of the API's 3 pages"]],
    [[numbered(1, 2), numbered(1, 2)], ["1 of the API's 2 pages"]],
    [[numbered(1, 2), numbered(2, 3)], ["2 of the API's 3 pages"]],
    [
      [numbered(1, 2), scores],
      ["1 of the API's 2 pages", "1 of the API's 2 pages"],
    ],
    [[page(1, { cursor: "c" })], ["a cursor to a next one"]],
  ])("are read, with an error if pages of the API are missing (%#)", async (pages, expected) => {
    const { recordings, errors } = await readOutline(asLines(pages));
    expect([recordings.length, errors]).toEqual([1, expected.map((text) => expect.stringContaining(text))]);
  });

  test("take their session and their scores from other rows", async () => {
    const trace = (id) => ({ id, timestamp: "2026-01-01", bookmarked: false, session_id: "s" });
    const score = (trace_id, value) => ({ id: "x", trace_id, name: "quality", value, data_type: "NUMERIC" });
    const tools = [observed(1, "TOOL", { name: "a" }), observed(2, "TOOL", { name: "b", traceId: "u" })];
    const { recordings, errors } = await readOutline(
      asLines([...tools, trace("t"), trace("u"), score("t", 1), score("u", 0), score("old", 0)]),
    );
    expect(errors).toEqual([]);
    expect(recordings.map(({ label, labels }) => [label, labels.get("quality")])).toEqual([["s", 0.5]]);
  });
});

describe.skipIf(!hasSharedTraces)("real Langfuse traces", () => {
  test.each([
    ["langfuse-openai-agents", /^get_weather\({"city":"Tokyo"}\) returned The weather in Tokyo is sunny.$/],
    [
      "langfuse-claude-agent",
      /^(\w+)\({"city":"Berlin"}\) returned Weather in Berlin.* \| \1\({"city":"New York"}\) returned Weather in New/,
    ],
  ])("%s, in every layout", async (name, step) => {
    const download = JSON.parse(readFileSync(sharedTrace(`formats/${name}.json`), "utf8"));
    const { trace, observations } = download;
    const snake = (row) =>
      Object.fromEntries(
        Object.entries(row).map(([key, value]) => [key.replace(/[A-Z]/g, "_$&").toLowerCase(), value]),
      );
    const expected = [
      expect.stringMatching(/^user: What's the weather/),
      expect.stringMatching(step),
      expect.stringMatching(/^answer: /),
    ];
    for (const data of [
      download,
      { ...trace, observations },
      observations,
      { data: observations, meta: {} },
      observations.map(snake),
    ])
      expect(await outlineOf(data)).toEqual(expected);
    const { recordings } = await readOutline(sharedTrace(`formats/${name}.json`));
    expect(recordings[0].labels.get(trace.scores[0].name)).toBe(trace.scores[0].value);
  });
});

test.each([
  [
    `{'a': [True, None, -1.5], "it's": 'say "True"\\'\\n\\xe9\\\\'}`,
    { a: [true, null, -1.5], "it's": 'say "True"\'\né\\' },
  ],
  ["{'when': datetime.date(2026, 1, 1)}", undefined],
  ["[see 'notes']", undefined],
])("Python's %s", (text, value) => {
  const json = jsonOfPython(text);
  expect(json && JSON.parse(json)).toEqual(value);
});
