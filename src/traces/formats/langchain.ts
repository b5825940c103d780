import { isRecord } from "../../json.ts";
import { type Fields, fieldsOf, hitTokenLimit, listOf } from "./message-format.ts";

const ROLES = new Map([
  ["human", "user"],
  ["ai", "assistant"],
  ["tool", "tool"],
  ["function", "tool"],
  ["system", "system"],
  ["remove", "system"],
  ["chat", undefined],
  ["generic", undefined],
]);

/** "ai" for `{ lc, id: [..., "AIMessage"], kwargs }`, for `{ type: "ai", data }` and for a bare `{ type: "ai" }`. */
function kindOf(message: Fields): string | undefined {
  const name = message.lc !== undefined && Array.isArray(message.id) ? message.id.at(-1) : message.type;
  if (typeof name !== "string") return undefined;
  const kind = name.replace(/Message(?:Chunk)?$/, "").toLowerCase();
  return ROLES.has(kind) && "content" in bodyOf(message) ? kind : undefined;
}

function bodyOf(message: Fields): Fields {
  return isRecord(message.kwargs) ? message.kwargs : isRecord(message.data) ? message.data : message;
}

export function isLangChainMessage(message: Fields): boolean {
  return kindOf(message) !== undefined;
}

/** The same message in OpenAI's chat form, from either language's serialisation. */
export function fromLangChain(message: Fields): Fields {
  const body = bodyOf(message);
  const extra = fieldsOf(body.additional_kwargs);
  // A summary is stored as a human message, but no user sent it.
  const role = extra.lc_source === "summarization" ? "system" : (ROLES.get(kindOf(message) ?? "") ?? body.role);
  if (role !== "assistant") return { ...body, role };
  const invalid = listOf(body.invalid_tool_calls, "invalid_tool_calls").filter((call) => call.name);
  const calls = [...listOf(body.tool_calls, "tool_calls"), ...invalid];
  const finish_reason = hitTokenLimit(body.response_metadata) || hitTokenLimit(extra) ? "length" : undefined;
  // The provider's own copy of the calls stays in `additional_kwargs` or the content; older messages have only that.
  if (calls.length > 0) return { role, content: body.content, tool_calls: calls, finish_reason };
  return {
    role,
    content: body.content,
    tool_calls: extra.tool_calls,
    function_call: extra.function_call,
    finish_reason,
  };
}
