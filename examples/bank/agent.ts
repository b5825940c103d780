import { MemorySaver } from "@langchain/langgraph";
import { createAgent } from "langchain";
import { toolrailMiddleware } from "toolrail/langchain";
import type { Setup } from "../shared/setup.ts";
import { bankTools } from "./tools.ts";

export const SYSTEM_PROMPT = "You help a customer with their current and savings accounts. Never overdraw one.";

export function bankAgent({ model, policy, options, systemPrompt = SYSTEM_PROMPT }: Setup) {
  const { tools, ran, balances } = bankTools();
  const agent = createAgent({
    model,
    tools,
    systemPrompt,
    // The policy supplies the think tool.
    middleware: policy ? [toolrailMiddleware(policy, options)] : [],
    checkpointer: new MemorySaver(),
  });
  return { agent, ran, balances };
}
