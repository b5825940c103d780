import { type LanguageModel, type ModelMessage, type ToolApprovalResponse, ToolLoopAgent, tool } from "ai";
import { type EnforceOptions, memoryStore } from "toolrail";
import { guardConversation } from "toolrail/ai-sdk";
import { type Reply, scriptedModel } from "./scripted-model.ts";
import {
  ANSWER,
  type Approve,
  CARELESS_CALLS,
  INSTRUCTIONS,
  openShop,
  orderSchema,
  policy,
  REQUEST,
  refundSchema,
} from "./shop.ts";

export function carelessModel(): LanguageModel {
  return scriptedModel([...CARELESS_CALLS.map((call): Reply => [call]), ANSWER]);
}

export function refundAgent(model: LanguageModel) {
  const shop = openShop();
  const tools = {
    get_order: tool({ description: "Look up an order.", inputSchema: orderSchema, execute: shop.getOrder }),
    refund: tool({ description: "Pay back money for an order.", inputSchema: refundSchema, execute: shop.refund }),
  };
  return { agent: new ToolLoopAgent({ model, instructions: INSTRUCTIONS, tools }), refunded: shop.refunded };
}

/** Each pass of the loop is one request to a server, which keeps nothing but the store. */
export async function serve(
  agent: ReturnType<typeof refundAgent>["agent"],
  approve: Approve,
  options: EnforceOptions = {},
): Promise<string> {
  const store = memoryStore();
  const messages: ModelMessage[] = [{ role: "user", content: REQUEST }];
  for (;;) {
    const chat = guardConversation(policy, { ...options, store, id: "chat-1" });
    const result = await chat.agent(agent).generate({ messages });
    if (chat.outcome.status !== "waiting") return result.text;

    const answers: ToolApprovalResponse[] = [];
    for (const part of result.content) {
      if (part.type !== "tool-approval-request" || part.isAutomatic) continue;
      const approved = await approve(`${part.toolCall.toolName}(${JSON.stringify(part.toolCall.input)})`);
      answers.push({ type: "tool-approval-response", approvalId: part.approvalId, approved });
    }
    messages.push(...result.responseMessages, { role: "tool", content: answers });
  }
}
