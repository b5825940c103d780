import type { RawSpan, SpanContent } from "../spans/span.ts";
import { structured } from "../spans/tool-output.ts";
import { fieldsOf } from "./message-format.ts";
import { readResult } from "./read-result.ts";

/** The `ai.*` attributes that the AI SDK's telemetry writes beside a few of the GenAI ones. */
export function readAiSdkSpan({ attributes }: RawSpan): SpanContent | undefined {
  if (attributes["ai.toolCall.name"]) {
    return {
      kind: "tool",
      tool: attributes["ai.toolCall.name"],
      id: attributes["ai.toolCall.id"],
      args: attributes["ai.toolCall.args"] ?? attributes["ai.toolCall.input"],
      result: readResult(structured(attributes["ai.toolCall.result"] ?? attributes["ai.toolCall.output"])),
    };
  }
  const operation = attributes["ai.operationId"];
  if (operation === "ai.generateText" || operation === "ai.streamText") return { kind: "agent" };
  if (operation !== "ai.generateText.doGenerate" && operation !== "ai.streamText.doStream") return undefined;
  const content = listIn(attributes["ai.response.toolCalls"]).map((call): unknown => ({
    ...fieldsOf(call),
    type: "tool-call",
  }));
  if (attributes["ai.response.text"]) content.unshift(attributes["ai.response.text"]);
  const response = { role: "assistant", content, finish_reason: attributes["ai.response.finishReason"] };
  return {
    kind: "model",
    input: listIn(attributes["ai.prompt.messages"]),
    output: content.length > 0 ? [response] : [],
  };
}

function listIn(attribute: unknown): unknown[] {
  const list = structured(attribute);
  return Array.isArray(list) ? list : [];
}
