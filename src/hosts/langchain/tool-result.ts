import { type ToolCall, ToolMessage } from "@langchain/core/messages";
import { Command, isCommand } from "@langchain/langgraph";
import type { Ending } from "../../engine/ending.ts";
import { type Output, readMcpResult } from "../../engine/read-output.ts";
import { isRecord } from "../../json.ts";
import { isError } from "../../realm.ts";
import { type EnclosingCall, innermostCall } from "../../runtime/enclosing-call.ts";
import type { Tool } from "./tools.ts";

export type ToolResult = ToolMessage | Command;

/** What each tool's function returned, before LangChain made text of it. */
const returned = new WeakMap<EnclosingCall, { readonly value: unknown; readonly isMcp: boolean }>();

/** The same tool, telling the call around it what its function returns. */
export function noteReturn(tool: Tool): Tool {
  const enclosing = innermostCall();
  const { _call, metadata, responseFormat } = tool as Partial<Record<string, unknown>> & Tool;
  if (enclosing?.invocation?.name !== tool.name || typeof _call !== "function") return tool;
  const hasArtifact = responseFormat === "content_and_artifact";
  // Both majors of @langchain/mcp-adapters make their tools so.
  const isMcp = hasArtifact && isRecord(metadata) && "annotations" in metadata;
  const noting = async (...args: unknown[]): Promise<unknown> => {
    const value: unknown = await _call.apply(tool, args);
    const noted = { value: hasArtifact && !isMcp && Array.isArray(value) ? value[0] : value, isMcp };
    for (let call: EnclosingCall | undefined = enclosing; call?.invocation?.name === tool.name; call = call.outer)
      returned.set(call, noted);
    return value;
  };
  return new Proxy(tool, { get: (_, key) => (key === "_call" ? noting : Reflect.get(tool, key)) });
}

/** What a tool returned, as the model will read it. */
export function endingOf(output: unknown, call: ToolCall, enclosing?: EnclosingCall): Ending {
  const { value, isMcp } = (enclosing && returned.get(enclosing)) ?? {};
  if (isError(value)) return { output: value };
  if (isMcp && Array.isArray(value) && !isCommand(value[0])) return { output: readAdapted(value[0], value[1]) };
  if (!isCommand(output) && !ToolMessage.isInstance(output)) return { output };
  const message = isCommand(output) ? resultIn(output, call) : output;
  return { output: message?.content ?? "", isError: message?.status === "error" };
}

/** The adapters move embedded resources and the structured content to the artifact. */
function readAdapted(content: unknown, artifact: unknown, isError = false): Output {
  if (ToolMessage.isInstance(content))
    return readAdapted(content.content, content.artifact, content.status === "error");
  const blocks = [content, artifact].flat(2).map((block) => {
    const text = typeof block === "string" ? block : Object(block).text;
    return typeof text === "string" ? { type: "text", text } : Object(block);
  });
  const structuredContent = blocks.find(({ type }) => type === "mcp_structured_content")?.data;
  return readMcpResult({ content: blocks, structuredContent, isError });
}

/** LangChain's own words for a tool's error. */
export function errorText(error: unknown): string {
  return `${error}\n Please fix your mistakes.`;
}

/** Providers reject a history with an unanswered call, which is what a Command with no result leaves. */
export function withResult(result: ToolResult, call: ToolCall): ToolResult {
  if (!isCommand(result) || result.graph === Command.PARENT || resultIn(result, call)) return result;
  const update = updateOf(result);
  const done = new ToolMessage({ content: "Done.", name: call.name, tool_call_id: call.id ?? "", status: "success" });
  const messages = [done, ...[update.messages ?? []].flat()];
  return new Command({ update: { ...update, messages }, goto: result.goto, resume: result.resume });
}

function resultIn(command: Command, call: ToolCall): { content?: unknown; status?: unknown } | undefined {
  return [updateOf(command).messages]
    .flat()
    .filter(isRecord)
    .find((message) => message.tool_call_id === call.id);
}

function updateOf({ update }: Command): Record<string, unknown> {
  return Array.isArray(update) ? Object.fromEntries(update) : (update ?? {});
}
