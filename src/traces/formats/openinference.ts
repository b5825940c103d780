import type { RawSpan, SpanContent } from "../spans/span.ts";
import { toolOutput } from "../spans/tool-output.ts";
import { unflatten } from "../spans/unflatten.ts";
import type { Fields } from "./message-format.ts";

export function readOpenInferenceSpan({ attributes, name }: RawSpan): SpanContent | undefined {
  switch (String(attributes["openinference.span.kind"]).toUpperCase()) {
    case "AGENT":
      return { kind: "agent" };
    case "TOOL":
      return {
        kind: "tool",
        tool: attributes["tool.name"] ?? name,
        id: attributes["tool.id"] ?? attributes["tool_call.id"],
        args: attributes["tool_call.function.arguments"] ?? attributes["input.value"],
        result: toolOutput(attributes["output.value"]),
      };
    case "LLM": {
      const input = unflatten(attributes, "llm.input_messages").map((message) => chatMessage(message, "user"));
      const output = unflatten(attributes, "llm.output_messages").map((message) => ({
        ...chatMessage(message, "assistant"),
        // The items of one response are recorded as several messages.
        type: "message",
        finish_reason: attributes["llm.finish_reason"],
      }));
      return { kind: "model", input, output };
    }
    default:
      return undefined;
  }
}

function chatMessage(message: Fields, defaultRole: string): Fields {
  const parts = unflatten(message, "message.contents").map((part) => ({
    type: part["message_content.type"],
    text: part["message_content.text"],
  }));
  const resultOf = message["message.tool_call_id"];
  const legacyCall = message["message.function_call_name"];
  return {
    role: resultOf ? "tool" : (message["message.role"] ?? defaultRole),
    content: message["message.content"] ?? parts,
    name: message["message.name"],
    tool_call_id: resultOf,
    tool_calls: unflatten(message, "message.tool_calls").map((call) => ({
      id: call["tool_call.id"],
      name: call["tool_call.function.name"],
      arguments: call["tool_call.function.arguments"],
    })),
    function_call: legacyCall && { name: legacyCall, arguments: message["message.function_call_arguments_json"] },
  };
}
