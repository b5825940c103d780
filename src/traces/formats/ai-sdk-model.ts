import { outputText } from "../../json.ts";
import { fieldsOf, type PartReader, resultText } from "./message-format.ts";

/** Parts of a `ModelMessage`. Version 4 of the SDK has `args`, `result` and `isError`. */
export const readAiSdkModelPart: PartReader = (part, into) => {
  switch (part.type) {
    case "tool-call":
      into.call(part.toolCallId, part.toolName, part.input ?? part.args);
      return true;
    case "tool-result": {
      const { type, value, reason } = fieldsOf(part.output);
      const failed = type === "error-text" || type === "error-json" || type === "execution-denied";
      const typed = failed || type === "text" || type === "json" || type === "content";
      const output = typed ? (value ?? reason) : (part.output ?? part.result);
      const text = type === "content" ? resultText(output) : outputText(output);
      into.result(part.toolCallId, part.toolName, text, failed || part.isError === true);
      return true;
    }
    case "tool-error":
      into.result(part.toolCallId, part.toolName, outputText(part.error), true);
      return true;
    default:
      return part.type === "tool-approval-request" || part.type === "tool-approval-response";
  }
};
