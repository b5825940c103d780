import { type ToolCall, ToolMessage } from "@langchain/core/messages";
import { Command, isCommand } from "@langchain/langgraph";
import type { Ending } from "../../engine/ending.ts";
import { isRecord } from "../../json.ts";

export type ToolResult = ToolMessage | Command;

/** What a tool returned, as the model will read it. */
export function endingOf(output: unknown, call: ToolCall): Ending {
  if (!isCommand(output) && !ToolMessage.isInstance(output)) return { output };
  const message = isCommand(output) ? resultIn(output, call) : output;
  return { output: message?.content ?? "", isError: message?.status === "error" };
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
