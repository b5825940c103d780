import { type PartReader, resultText } from "./message-format.ts";

/** Parts of `gen_ai.input.messages` and `gen_ai.output.messages`. LangChain's standard blocks differ only in `args`. */
export const readOtelPart: PartReader = (part, into) => {
  if (part.type === "tool_call") into.call(part.id, part.name, part.arguments ?? part.args);
  else if (part.type === "tool_call_response") {
    into.result(part.id, part.name, resultText(part.response ?? part.result), false);
  } else return false;
  return true;
};
