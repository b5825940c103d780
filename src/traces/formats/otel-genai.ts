import { isRecord } from "../../json.ts";
import type { RecordedResult } from "../recorded-events.ts";
import type { RawSpan, SpanContent } from "../spans/span.ts";
import { structured, toolOutput } from "../spans/tool-output.ts";
import { unflatten } from "../spans/unflatten.ts";
import { argumentsOf } from "../transcript.ts";
import { geminiResult } from "./gemini.ts";
import { type Fields, fieldsOf } from "./message-format.ts";
import { readContent } from "./read-result.ts";

const MODEL_OPERATIONS = new Set<unknown>(["chat", "generate_content", "text_completion", "completion"]);
const MESSAGE_EVENT = /^gen_ai\.(user|assistant|tool)\.message$/;

/** The GenAI conventions: today's attributes, the events before them, and the variants of OpenLLMetry, ADK and Strands. */
export function readGenAiSpan(span: RawSpan): SpanContent | undefined {
  const { attributes } = span;
  const operation =
    attributes["gen_ai.operation.name"] ?? attributes["traceloop.span.kind"] ?? attributes["llm.request.type"];
  if (operation === "invoke_agent" || operation === "agent") return { kind: "agent" };
  if (operation === "execute_tool" || operation === "tool" || (!operation && attributes["gen_ai.tool.name"])) {
    return readTool(span);
  }
  if (!MODEL_OPERATIONS.has(operation) && (operation || !attributes["gen_ai.request.model"])) return undefined;
  return { kind: "model", input: inputOf(span), output: outputOf(span) };
}

function readTool(span: RawSpan): SpanContent | undefined {
  const { attributes } = span;
  const tool =
    attributes["gen_ai.tool.name"] ?? attributes["traceloop.entity.name"] ?? span.name.replace(/^execute_tool /, "");
  // ADK adds one such span to each parallel batch.
  if (tool === "(merged tools)" || tool === "(merged)") return undefined;
  const entityInput = argumentsOf(attributes["traceloop.entity.input"]);
  const args =
    attributes["gen_ai.tool.call.arguments"] ??
    attributes["gcp.vertex.agent.tool_call_args"] ??
    attributes.tool_arguments ??
    firstPart(span, "gen_ai.input.messages").arguments ??
    eventNamed(span, "gen_ai.tool.message")?.content ??
    entityInput?.inputs ??
    entityInput?.kwargs;
  const result = resultOf(span);
  const failed = attributes["gen_ai.tool.status"] === "error";
  return {
    kind: "tool",
    tool,
    id: attributes["gen_ai.tool.call.id"],
    args,
    result: failed ? { ...result, status: "error" } : result,
  };
}

function resultOf(span: RawSpan): RecordedResult {
  const { attributes } = span;
  const direct = attributes["gen_ai.tool.call.result"] ?? attributes.tool_response;
  if (direct !== undefined) return toolOutput(direct);
  const adk = structured(attributes["gcp.vertex.agent.tool_response"]);
  if (adk !== undefined) return isRecord(adk) && "isError" in adk ? toolOutput(adk) : geminiResult(adk);
  const entity = structured(attributes["traceloop.entity.output"]);
  if (entity !== undefined)
    return toolOutput(isRecord(entity) && "kwargs" in entity ? (entity.output ?? entity) : entity);
  const blocks =
    firstPart(span, "gen_ai.output.messages").response ?? structured(eventNamed(span, "gen_ai.choice")?.message);
  return readContent(blocks);
}

function inputOf(span: RawSpan): unknown[] {
  const messages = messagesIn(span, "gen_ai.input.messages") ?? indexedMessages(span, "gen_ai.prompt", "user");
  if (messages.length > 0) return messages;
  return span.events.flatMap(({ name, attributes }) => {
    const role = MESSAGE_EVENT.exec(name)?.[1];
    return role
      ? {
          ...attributes,
          role,
          content: blocksOrText(attributes.content),
          tool_calls: structured(attributes.tool_calls),
        }
      : [];
  });
}

function outputOf(span: RawSpan): unknown[] {
  const messages =
    messagesIn(span, "gen_ai.output.messages") ?? indexedMessages(span, "gen_ai.completion", "assistant");
  // The items of one response can be recorded as several messages.
  if (messages.length > 0)
    return messages.map((message) => ({ role: "assistant", ...fieldsOf(message), type: "message" }));
  const choice = eventNamed(span, "gen_ai.choice");
  if (choice) {
    const message = argumentsOf(choice.message) ?? { content: blocksOrText(choice.message) };
    return [{ ...message, role: "assistant", finish_reason: choice.finish_reason }];
  }
  const adk = fieldsOf(structured(span.attributes["gcp.vertex.agent.llm_response"]));
  return isRecord(adk.content) ? [{ ...adk.content, role: "model", finish_reason: adk.finish_reason }] : [];
}

/** Messages on the span or on one of its events. A list cut off by an attribute limit is no longer JSON. */
function messagesIn(span: RawSpan, key: string): unknown[] | undefined {
  const messages = structured(
    span.attributes[key] ?? span.events.find((event) => key in event.attributes)?.attributes[key],
  );
  return Array.isArray(messages) ? messages : undefined;
}

function indexedMessages({ attributes }: RawSpan, prefix: string, defaultRole: string): Fields[] {
  return unflatten(attributes, prefix).map((message) => ({
    ...message,
    role: message.role ?? defaultRole,
    content: message.role === "tool" ? message.content : blocksOrText(message.content),
    tool_calls: unflatten(message, "tool_calls"),
  }));
}

function blocksOrText(content: unknown): unknown {
  const blocks = typeof content === "string" && content.startsWith("[{") ? structured(content) : content;
  const isBlock = (block: unknown): boolean =>
    isRecord(block) && ["type", "text", "toolUse", "toolResult"].some((key) => key in block);
  return Array.isArray(blocks) && blocks.some(isBlock) ? blocks : content;
}

function firstPart(span: RawSpan, key: string): Fields {
  const { parts } = fieldsOf(messagesIn(span, key)?.[0]);
  return fieldsOf(Array.isArray(parts) ? parts[0] : undefined);
}

function eventNamed(span: RawSpan, name: string): Fields | undefined {
  return span.events.find((event) => event.name === name)?.attributes;
}
