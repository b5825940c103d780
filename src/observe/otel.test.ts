import { context, trace } from "@opentelemetry/api";
import { AsyncLocalStorageContextManager } from "@opentelemetry/context-async-hooks";
import { BasicTracerProvider, InMemorySpanExporter, SimpleSpanProcessor } from "@opentelemetry/sdk-trace-base";
import { definePolicy, openConversation } from "toolrail";
import { otelEvents } from "toolrail/otel";
import { beforeEach, describe, expect, it } from "vitest";

const exporter = new InMemorySpanExporter();
context.setGlobalContextManager(new AsyncLocalStorageContextManager().enable());
trace.setGlobalTracerProvider(new BasicTracerProvider({ spanProcessors: [new SimpleSpanProcessor(exporter)] }));
beforeEach(() => exporter.reset());

const policy = definePolicy({
  version: 1,
  name: "payments",
  rules: { "look-first": { tools: "pay", after: { tool: "look", same: "invoice" } } },
});

async function play(options, mode = "enforce") {
  const onDecision = otelEvents(options);
  const conversation = openConversation(policy, {
    tools: ["look", "pay"],
    id: "chat-1",
    context: { key: "private" },
    onDecision,
    mode,
  });
  await conversation.startTurn("private question");
  for (const tool of ["pay", "look"])
    await conversation.runStep([{ tool, args: { invoice: "private" } }], () => "private output");
  await conversation.answer("private answer");
}
const events = () => exporter.getFinishedSpans().flatMap((span) => span.events);
const NAMES = ["turn", "call", "call", "result", "answer"].map((type) => `toolrail.${type}`);

describe("otelEvents", () => {
  it("adds the events to the active span, with rules and timing and no content", async () => {
    await trace.getTracer("app").startActiveSpan("request", (span) => play().finally(() => span.end()));
    expect(exporter.getFinishedSpans().map(({ name }) => name)).toEqual(["request"]);
    expect(events().map(({ name }) => name)).toEqual(NAMES);
    expect(events()[1].attributes).toMatchObject({
      "gen_ai.conversation.id": "chat-1",
      "gen_ai.tool.name": "pay",
      "toolrail.policy": "payments",
      "toolrail.verdict": "refuse",
      "toolrail.rules": ["look-first"],
      "toolrail.duration_ms": expect.any(Number),
    });
    expect(events()[3].attributes["toolrail.outcome"]).toBe("succeeded");
    expect(events()[4].attributes["toolrail.status"]).toBe("final");
    expect(JSON.stringify(events())).not.toContain("private");
  });

  it("makes a span for each event where none is open, and records content when asked", async () => {
    await play({ content: true });
    expect(exporter.getFinishedSpans().map(({ name }) => name)).toEqual(NAMES);
    const [, refusal, , result, answer] = events().map(({ attributes }) => attributes);
    expect(refusal["gen_ai.tool.call.arguments"]).toBe('{"invoice":"private"}');
    expect(refusal["toolrail.message"]).toContain('look({"invoice":"private"})');
    expect([result["gen_ai.tool.call.result"], answer["toolrail.answer"]]).toEqual([
      "private output",
      "private answer",
    ]);
  });

  it("shows what warn mode would have refused", async () => {
    await play({}, "warn");
    expect(events()[1].attributes).toMatchObject({
      "toolrail.mode": "warn",
      "toolrail.verdict": "allow",
      "toolrail.warnings": ["look-first"],
    });
  });
});
