import { isRecord } from "../../json.ts";
import type { RecordedResult } from "../recorded-events.ts";
import { type PartReader, resultText } from "./message-format.ts";

/** The REST API writes camel case, and the Python SDK snake case with every other field null. */
export const readGeminiPart: PartReader = (part, into) => {
  const call = part.functionCall ?? part.function_call;
  const answer = part.functionResponse ?? part.function_response;
  if (isRecord(call)) into.call(call.id, call.name, call.args);
  else if (isRecord(answer)) {
    const { status, text } = geminiResult(answer.response);
    into.result(answer.id, answer.name, text, status === "error");
  } else return false;
  return true;
};

const WRAPPERS = new Set(["output", "result", "content", "name,content"]);

/** A response must be an object, so SDKs wrap the tool's output in one key, and its error in `error`. */
export function geminiResult(response: unknown): RecordedResult {
  if (!isRecord(response)) return { status: "returned", text: resultText(response) };
  if (response.error) return { status: "error", text: resultText(response.error) };
  const wrapped = WRAPPERS.has(Object.keys(response).join());
  return { status: "returned", text: resultText(wrapped ? Object.values(response).at(-1) : response) };
}
