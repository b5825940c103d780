import { isRecord } from "../../json.ts";
import type { RecordedResult } from "../recorded-events.ts";
import type { Transcript } from "../transcript.ts";
import { type Fields, listOf } from "./message-format.ts";
import { readContent } from "./read-result.ts";

/** `tool_calls`, nested as OpenAI has them or flat as in tau2 and LangChain, and the older `function_call`. */
export function readChatCalls(message: Fields, into: Transcript): void {
  const calls = listOf(message.tool_calls ?? message.toolCalls, "tool_calls");
  for (const call of calls) {
    const inner = isRecord(call.function) ? call.function : isRecord(call.custom) ? call.custom : call;
    into.call(call.id, inner.name, inner.arguments ?? inner.args ?? inner.input);
  }
  const legacy = message.function_call;
  if (calls.length === 0 && isRecord(legacy)) into.call(undefined, legacy.name, legacy.arguments);
}

/** A message with the role `tool` or `function`. */
export function readChatResult(message: Fields, into: Transcript): void {
  const id = message.tool_call_id ?? message.toolCallId ?? message.id;
  into.result(id, message.name ?? message.tool_name, chatResult(message));
}

export function chatResult({ content, status, is_error, error, structuredContent }: Fields): RecordedResult {
  return readContent(content, status === "error" || is_error === true || Boolean(error), structuredContent);
}
