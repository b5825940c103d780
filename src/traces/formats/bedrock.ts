import { isRecord } from "../../json.ts";
import type { PartReader } from "./message-format.ts";
import { readContent } from "./read-result.ts";

/** Content blocks of the Converse API. */
export const readBedrockPart: PartReader = ({ toolUse, toolResult }, into) => {
  if (isRecord(toolUse)) into.call(toolUse.toolUseId, toolUse.name, toolUse.input);
  else if (isRecord(toolResult)) {
    into.result(toolResult.toolUseId, undefined, readContent(toolResult.content, toolResult.status === "error"));
  } else return false;
  return true;
};
