import { isRecord } from "../../json.ts";
import { type Fields, fieldsOf, listOf } from "./message-format.ts";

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
  if (role === "tool") return { ...body, role, ...mcpOutputOf(body) };
  if (role !== "assistant") return { ...body, role };
  const invalid = listOf(body.invalid_tool_calls, "invalid_tool_calls").filter((call) => call.name);
  const calls = [...listOf(body.tool_calls, "tool_calls"), ...invalid];
  const response = { role, content: body.content, stop_reason: body.response_metadata, finish_reason: extra };
  // The provider's own copy of the calls stays in `additional_kwargs` or the content; older messages have only that.
  if (calls.length > 0) return { ...response, tool_calls: calls };
  return { ...response, tool_calls: extra.tool_calls, function_call: extra.function_call };
}

/** Messages that toolrail adds to a history: a report node's report, and what a model is told of a rejected answer. */
export function toolrailKindOf(message: Fields): "report" | "feedback" | undefined {
  const extra = bodyOf(message).additional_kwargs;
  if (!isRecord(extra)) return undefined;
  return typeof extra.toolrail_report_of === "string"
    ? "report"
    : extra.lc_source === "toolrail"
      ? "feedback"
      : undefined;
}

/** The MCP adapters of both languages move structured content and embedded resources to the artifact. */
function mcpOutputOf({ content, artifact }: Fields): Fields {
  if (!Array.isArray(artifact)) return { structuredContent: fieldsOf(artifact).structured_content };
  const blocks = artifact.filter(isRecord);
  const resources = blocks.filter(({ type }) => type === "resource");
  const own = typeof content === "string" ? [{ type: "text", text: content }] : [content].flat();
  return {
    content: resources.length > 0 ? [...(content ? own : []), ...resources] : content,
    structuredContent: blocks.find(({ type }) => type === "mcp_structured_content")?.data,
  };
}
