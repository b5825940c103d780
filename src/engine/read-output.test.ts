import { type DecisionEvent, definePolicy, openConversation } from "toolrail";
import { describe, expect, it } from "vitest";
import { readMcpResult, readOutput } from "./read-output.ts";

const text = (text) => ({ type: "text", text });
const image = { type: "image", data: "AAAA", mimeType: "image/png" };
const resource = { type: "resource", resource: { uri: "file:///a", text: "embedded" } };

describe("an output", () => {
  it.each([
    ["text blocks and text resources", { content: [text("a"), image, resource] }, { text: "a\nembedded" }],
    ["structured content alone", { content: [image], structuredContent: { n: 1 } }, { text: '{"n":1}' }],
    ["both", { content: [text("One")], structuredContent: { n: 1 } }, { text: "One", structured: '{"n":1}' }],
    ["an error flag", { content: [text("No")], isError: true }, { text: "No", isError: true }],
    ["bare blocks", [text("a"), text("b")], { text: "a\nb" }],
    ["one bare block", text("a"), { text: "a" }],
  ])("from MCP is unwrapped: %s", (_, output, expected) => {
    expect(readOutput(output)).toEqual({ isError: false, ...expected });
  });

  it.each([
    [{ content: [text("Hello")], status: "draft" }],
    [{ content: [{ type: "paragraph", text: "Hello" }] }],
    [{ content: [] }],
    [[{ type: "text", text: "Hello", author: "a" }]],
    [[{ type: "file", url: "https://example.com/a" }]],
  ])("of the application's own keeps its fields: %j", (output) => {
    expect(JSON.parse(readOutput(output).text)).toEqual(output);
  });

  it("that is known to be from MCP may have fields and blocks of a later revision", () => {
    expect(readOutput(readMcpResult({ content: [{ type: "hologram" }, text("a")], extra: 1 })).text).toBe("a");
  });
});

describe("a call's outcome", () => {
  async function run(output, policy = {}) {
    const events: DecisionEvent[] = [];
    const rules = { open: { tools: "pay", after: { tool: "look", where: "prior.result.open" } } };
    const open = (state?) =>
      openConversation(definePolicy({ version: 1, rules, ...policy }), {
        tools: ["look", "pay"],
        onDecision: (event) => events.push(event),
        state,
      });
    const conversation = open();
    const { results } = await conversation.runStep([{ tool: "look" }], () => output);
    const later = await open(conversation.snapshot()).runStep([{ tool: "pay" }], () => "paid");
    return { ...results[0], event: events.find(({ type }) => type === "result"), pay: later.results[0]?.status };
  }

  it("gives rules the structured content as `result`, also after a restart", async () => {
    const output = { content: [text("It is open.")], structuredContent: { open: true } };
    expect(await run(output)).toMatchObject({ text: "It is open.", pay: "succeeded" });
  });

  it.each([
    [{ open: true, error: "stale" }],
    [{ open: true, error: { code: 7 } }],
    [{ open: true, success: false }],
    [{ open: true, status: "error" }],
    ['{"open":true,"\\u006fk":false}'],
    [{ content: [text("Fine")], structuredContent: { open: true, ok: false } }],
  ])("is unknown if it looks like an error, and the event says so: %j", async (output) => {
    expect(await run(output)).toMatchObject({ status: "unknown", event: { looksLikeError: true }, pay: "refused" });
    expect(await run(output, { success: "true" })).toMatchObject({ status: "succeeded", pay: "succeeded" });
  });

  it.each([[null], [false], [""], [[]], [{}]])("is a success with an empty `error`: %j", async (error) => {
    expect((await run({ open: true, error })).pay).toBe("succeeded");
  });

  it.each([[new Error("No")], [{ content: [text("No")], isError: true }]])(
    "stays unknown if flagged, whatever `success` says: %j",
    async (output) => {
      expect(await run(output, { success: "true" })).toMatchObject({ status: "unknown", isError: true });
    },
  );

  it("is recorded however deep the output is", async () => {
    const deep = JSON.parse(`${"[".repeat(20_000)}${"]".repeat(20_000)}`);
    expect((await run({ open: true, deep })).pay).toBe("succeeded");
  });
});
