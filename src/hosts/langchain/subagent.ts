import type { ToolCall } from "@langchain/core/messages";
import { isGraphBubbleUp } from "@langchain/langgraph";
import type { Policy } from "../../policy/policy.ts";
import { type CallHome, enclosingCall } from "../../runtime/enclosing-call.ts";
import { standsInFor } from "../../runtime/subagent-store.ts";
import { type RunConfig, threadOf } from "./place.ts";
import { brandToolError, throwingCopies } from "./tool-error.ts";
import { errorText } from "./tool-result.ts";
import { type Tool, withInvoke } from "./tools.ts";
import { invokeInside } from "./watch-tools.ts";

/** The conversation of the call that this agent runs inside, under the same policy. A thread of its own sets it apart. */
export function callerOf(policy: Policy, mode: string | undefined, config: RunConfig): CallHome | undefined {
  const home = enclosingCall((caller) => standsInFor(caller, policy, mode))?.home;
  const thread = home && threadOf(config);
  return thread === undefined || `${home?.conversation.id}/`.startsWith(`${thread}/`) ? home : undefined;
}

/** Runs a subagent's call, which its caller's conversation judges. A tool's error reaches the model, as in a bare agent. */
export async function runForCaller<Result>(
  call: ToolCall,
  tool: Tool | undefined,
  handler: (tool: Tool | undefined) => Result | Promise<Result>,
): Promise<Result> {
  const run: Tool["invoke"] = (input, config) => (tool as Tool).invoke(input, config);
  const gated: Tool | undefined =
    tool && withInvoke(tool, (input, config) => invokeInside(gated as Tool, input, config, run));
  try {
    return await handler(gated && throwingCopies(gated));
  } catch (error) {
    if (!isGraphBubbleUp(error)) brandToolError(error, call, errorText(error));
    throw error;
  }
}
