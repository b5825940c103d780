import { isRecord, parseJsonOrText } from "../../json.ts";
import { fromLangChain, isLangChainMessage } from "../formats/langchain.ts";
import { resultText } from "../formats/message-format.ts";
import type { RecordedResult } from "../recorded-events.ts";

/** The output on a tool span. Instrumentations often record the LangChain message or the MCP result around it. */
export function toolOutput(output: unknown): RecordedResult {
  const value = typeof output === "string" && output.startsWith("{") ? parseJsonOrText(output) : output;
  if (isRecord(value) && isLangChainMessage(value)) {
    const { content, status } = fromLangChain(value);
    return { status: status === "error" ? "error" : "returned", text: resultText(content) };
  }
  if (isRecord(value) && Array.isArray(value.content) && typeof value.isError === "boolean") {
    return { status: value.isError ? "error" : "returned", text: resultText(value.content) };
  }
  return { status: "returned", text: resultText(output) };
}

/** Structured attributes are JSON text wherever the exporter has no nested values. */
export function structured(attribute: unknown): unknown {
  return typeof attribute === "string" ? parseJsonOrText(attribute) : attribute;
}
