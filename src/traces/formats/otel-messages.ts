import type { PartReader } from "./message-format.ts";
import { readContent } from "./read-result.ts";

/** Parts of `gen_ai.input.messages` and `gen_ai.output.messages`. LangChain's standard blocks differ only in `args`. */
export const readOtelPart: PartReader = (part, into) => {
  if (part.type === "tool_call") into.call(part.id, part.name, part.arguments ?? part.args);
  else if (part.type === "tool_call_response") {
    into.result(part.id, part.name, readContent(part.response ?? part.result));
  } else return false;
  return true;
};
