import { type ToolCall, ToolMessage } from "@langchain/core/messages";
import { Command, isCommand } from "@langchain/langgraph";
import { isRecord, outputText } from "../../json.ts";
import { textOf } from "./messages.ts";

export type ToolResult = ToolMessage | Command;

/** What a tool returned, as the model will read it. */
export function endingOf(output: unknown, call: ToolCall): { output: string; failed: boolean } {
  if (!isCommand(output) && !ToolMessage.isInstance(output)) return { output: outputText(output), failed: false };
  const message = isCommand(output) ? resultIn(output, call) : output;
  // LangChain leaves an array of objects that have a `type` key as it is, taking it for content blocks.
  const text = textOf(message?.content) || (Array.isArray(message?.content) ? outputText(message.content) : "");
  return { output: text, failed: message?.status === "error" };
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
