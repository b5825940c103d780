import { fieldsOf, type PartReader } from "./message-format.ts";
import { readContent } from "./read-result.ts";

export const readAnthropicPart: PartReader = (part, into) => {
  const { type } = part;
  if (type === "tool_use" || type === "server_tool_use" || type === "mcp_tool_use") {
    into.call(part.id, part.name, part.input);
    return true;
  }
  if (typeof type !== "string" || !type.endsWith("tool_result")) return false;
  const serverError = type !== "tool_result" && String(fieldsOf(part.content).type).endsWith("_error");
  into.result(part.tool_use_id, undefined, readContent(part.content, part.is_error === true || serverError));
  return true;
};
