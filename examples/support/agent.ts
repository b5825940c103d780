import { MemorySaver } from "@langchain/langgraph";
import { createAgent } from "langchain";
import { toolrailMiddleware } from "toolrail/langchain";
import { z } from "zod";
import type { Setup } from "../shared/setup.ts";
import { supportTools } from "./tools.ts";

export const SYSTEM_PROMPT = "You answer a broadband provider's customers. Be brief.";

/** Set by the application on each run, never by the model. */
export const contextSchema = z.object({ verified: z.boolean().default(false) });

export function supportAgent({ model, policy, options, systemPrompt = SYSTEM_PROMPT }: Setup) {
  const { tools, ran } = supportTools();
  const agent = createAgent({
    model,
    tools,
    systemPrompt,
    contextSchema,
    middleware: policy ? [toolrailMiddleware(policy, options)] : [],
    checkpointer: new MemorySaver(),
  });
  return { agent, ran };
}
