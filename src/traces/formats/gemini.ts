import { isRecord } from "../../json.ts";
import type { RecordedResult } from "../recorded-events.ts";
import type { PartReader } from "./message-format.ts";
import { readResult } from "./read-result.ts";

/** The REST API writes camel case, and the Python SDK snake case with every other field null. */
export const readGeminiPart: PartReader = (part, into) => {
  const call = part.functionCall ?? part.function_call;
  const answer = part.functionResponse ?? part.function_response;
  if (isRecord(call)) into.call(call.id, call.name, call.args);
  else if (isRecord(answer)) into.result(answer.id, answer.name, geminiResult(answer.response));
  else return false;
  return true;
};

const WRAPPERS = new Set(["output", "result", "content", "name,content"]);

/** A response must be an object, so SDKs wrap the tool's output in one key, and its error in `error`. */
export function geminiResult(response: unknown): RecordedResult {
  if (!isRecord(response)) return readResult(response);
  const keys = Object.keys(response).join();
  if (keys === "error" && response.error) return readResult(response.error, true);
  return readResult(WRAPPERS.has(keys) ? Object.values(response).at(-1) : response);
}
