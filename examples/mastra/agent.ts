import { Agent } from "@mastra/core/agent";
import type { MastraModelConfig } from "@mastra/core/llm";
import { Mastra } from "@mastra/core/mastra";
import { InMemoryStore } from "@mastra/core/storage";
import { createTool } from "@mastra/core/tools";
import { type EnforceOptions, memoryStore } from "toolrail";
import { guardAgent, readOutcome } from "toolrail/mastra";
import { type Approve, INSTRUCTIONS, openShop, orderSchema, policy, REQUEST, refundSchema } from "../ai-sdk/shop.ts";

export function refundAgent(model: MastraModelConfig) {
  const shop = openShop();
  const tools = {
    get_order: createTool({
      id: "get_order",
      description: "Look up an order.",
      inputSchema: orderSchema,
      execute: async (args) => shop.getOrder(args),
    }),
    refund: createTool({
      id: "refund",
      description: "Pay back money for an order.",
      inputSchema: refundSchema,
      execute: async (args) => shop.refund(args),
    }),
  };
  const settings = { instructions: INSTRUCTIONS, model, tools, defaultOptions: { maxSteps: 10 } };
  const agent = new Agent({ id: "refunds", name: "Refunds", ...settings });
  // Mastra keeps a suspended run in its storage.
  const mastra = new Mastra({ agents: { agent }, storage: new InMemoryStore() });
  return { agent: mastra.getAgent("agent"), refunded: shop.refunded };
}

/** Guards the agent, and answers its requests for approval with Mastra's own methods. */
export async function serve(agent: Agent, approve: Approve, options: EnforceOptions = {}): Promise<string> {
  guardAgent(policy, agent, { ...options, store: memoryStore() });
  let result = await agent.generate(REQUEST);
  while (readOutcome(result).status === "waiting") {
    const { toolCallId, toolName, args } = result.suspendPayload;
    const call = { runId: String(result.runId), toolCallId };
    const approved = await approve(`${toolName}(${JSON.stringify(args)})`);
    result = await (approved ? agent.approveToolCallGenerate(call) : agent.declineToolCallGenerate(call));
  }
  return result.text;
}
