import type { RecordedResult } from "../recorded-events.ts";
import { type Fields, fieldsOf, type PartReader } from "./message-format.ts";
import { neverStarted, readContent, readResult } from "./read-result.ts";

/** Parts of a `ModelMessage`. Version 4 of the SDK has `args`, `result` and `isError`. */
export const readAiSdkModelPart: PartReader = (part, into) => {
  switch (part.type) {
    case "tool-call":
      into.call(part.toolCallId, part.toolName, part.input ?? part.args);
      return true;
    case "tool-result":
      into.result(part.toolCallId, part.toolName, resultOf(part));
      return true;
    case "tool-error":
      into.result(part.toolCallId, part.toolName, readResult(part.error, true));
      return true;
    default:
      return part.type === "tool-approval-request" || part.type === "tool-approval-response";
  }
};

function resultOf(part: Fields): RecordedResult {
  const { type, value, reason } = fieldsOf(part.output);
  const isFlagged = part.isError === true;
  if (type === "execution-denied") return neverStarted(reason);
  if (type === "error-text" || type === "error-json") return readResult(value, true);
  if (value === undefined) return readResult(part.output ?? part.result, isFlagged);
  if (type === "content") return readContent(value, isFlagged);
  return readResult(type === "text" || type === "json" ? value : part.output, isFlagged);
}
