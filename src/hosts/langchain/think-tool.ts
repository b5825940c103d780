import { type StructuredToolInterface, tool } from "@langchain/core/tools";
import { createThinkTool, type ThinkTool, type ThinkToolOptions } from "../../policy/think-tool.ts";

/** The think tool by itself, for an agent with no policy. A policy that needs one supplies its own. */
export function thinkTool(options: ThinkToolOptions = {}): StructuredToolInterface {
  return toLangChainTool(createThinkTool(options));
}

export function toLangChainTool(think: ThinkTool): StructuredToolInterface {
  const { name, description, parameters } = think;
  return tool((args) => think.reply(args as Record<string, unknown>), { name, description, schema: parameters });
}
