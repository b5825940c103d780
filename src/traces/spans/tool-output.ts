import { isRecord, outputText, parseJsonOrText } from "../../json.ts";
import { fromLangChain, isLangChainMessage } from "../formats/langchain.ts";
import { type Fields, fieldsOf } from "../formats/message-format.ts";
import { chatResult } from "../formats/openai-chat.ts";
import { readResult } from "../formats/read-result.ts";
import type { RecordedResult } from "../recorded-events.ts";

/** Only such text is worth parsing: other JSON reads the same as it stands. */
const MAY_BE_WRAPPED = /^[[{].*?"(?:content|structuredContent|type)"/s;

/** The output on a tool span. Instrumentations often record the LangChain message or the MCP result around it. */
export function toolOutput(output: unknown): RecordedResult {
  const value = typeof output === "string" && MAY_BE_WRAPPED.test(output) ? parseJsonOrText(output) : output;
  if (isRecord(value) && isLangChainMessage(value)) return chatResult(fromLangChain(value));
  const result = readResult(isRecord(value) && "isError" in value ? withMcpNames(value) : value);
  // The text as recorded keeps its spacing, and numbers too large for JavaScript.
  return typeof output === "string" && result.text === outputText(value) ? { ...result, text: output } : result;
}

/** Python's MCP SDK spells `_meta` without its underscore, and writes null for every field that is not set. */
function withMcpNames(value: Fields): Fields {
  const { meta, ...rest } = value;
  if (meta !== null || !Array.isArray(value.content)) return value;
  const content = value.content.map((block) => {
    const { meta: _, ...own } = fieldsOf(block);
    return own;
  });
  return { ...rest, content };
}

/** Structured attributes are JSON text wherever the exporter has no nested values. */
export function structured(attribute: unknown): unknown {
  return typeof attribute === "string" ? parseJsonOrText(attribute) : attribute;
}
