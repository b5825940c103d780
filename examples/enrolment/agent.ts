import { MemorySaver } from "@langchain/langgraph";
import { createAgent } from "langchain";
import { toolrailMiddleware } from "toolrail/langchain";
import type { Setup } from "../shared/setup.ts";
import { enrolmentTools } from "./tools.ts";

export const SYSTEM_PROMPT = "You help people choose a health insurance plan and enrol in it. Be brief.";

export function enrolmentAgent({ model, policy, options, systemPrompt = SYSTEM_PROMPT }: Setup) {
  const { tools, ran, enrolments } = enrolmentTools();
  const agent = createAgent({
    model,
    tools,
    systemPrompt,
    middleware: policy ? [toolrailMiddleware(policy, options)] : [],
    checkpointer: new MemorySaver(),
  });
  return { agent, ran, enrolments };
}
