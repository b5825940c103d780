import { type ToolCall, ToolMessage } from "@langchain/core/messages";
import { isCommand, type LangGraphRunnableConfig } from "@langchain/langgraph";
import { outputText } from "../../json.ts";
import { errorResult } from "../langchain/messages.ts";
import type { ToolResult } from "../langchain/tool-result.ts";
import type { Tool } from "../langchain/tools.ts";

/** Gives the tool the same runtime as LangGraph's ToolNode does. */
export async function invokeTool(
  tool: Tool | undefined,
  call: ToolCall,
  state: object,
  config: LangGraphRunnableConfig,
): Promise<ToolResult> {
  if (!tool) return errorResult(call, `There is no tool named ${call.name}.`);
  const toolCallId = call.id ?? "";
  const runtime = { ...config, config, state, toolCallId };
  const output = await tool.invoke({ ...call, type: "tool_call" }, runtime);
  if (ToolMessage.isInstance(output) || isCommand(output)) return output;
  return new ToolMessage({ content: outputText(output), name: call.name, tool_call_id: toolCallId, status: "success" });
}
