import { isRecord } from "../../json.ts";
import { type PartReader, resultText } from "./message-format.ts";

/** Content blocks of the Converse API. */
export const readBedrockPart: PartReader = ({ toolUse, toolResult }, into) => {
  if (isRecord(toolUse)) into.call(toolUse.toolUseId, toolUse.name, toolUse.input);
  else if (isRecord(toolResult)) {
    into.result(toolResult.toolUseId, undefined, resultText(toolResult.content), toolResult.status === "error");
  } else return false;
  return true;
};
