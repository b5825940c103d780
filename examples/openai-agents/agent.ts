import { Agent, type Model, type Runner, tool } from "@openai/agents";
import { assistantMessage, functionCall, ScriptedModel } from "@openai/agents/testing";
import { type EnforceOptions, memoryStore } from "toolrail";
import { guardConversation } from "toolrail/openai-agents";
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
} from "../ai-sdk/shop.ts";

export function carelessModel(): Model {
  const calls = [{ tool: "transfer_to_Refunds", args: {} }, ...CARELESS_CALLS];
  const replies = calls.map(({ tool, args }, index) => [functionCall(tool, args, { callId: `call_${index}` })]);
  return new ScriptedModel([...replies, [assistantMessage(ANSWER)]]);
}

/** A triage agent, which hands off to one that can refund. */
export function refundAgents(model: Model | string) {
  const shop = openShop();
  const tools = [
    tool({ name: "get_order", description: "Look up an order.", parameters: orderSchema, execute: shop.getOrder }),
    tool({
      name: "refund",
      description: "Pay back money for an order.",
      parameters: refundSchema,
      execute: shop.refund,
    }),
  ];
  const refunds = new Agent({ name: "Refunds", instructions: INSTRUCTIONS, model, tools });
  const agent = new Agent({ name: "Triage", instructions: "Hand refund requests off.", model, handoffs: [refunds] });
  return { agent, refunded: shop.refunded };
}

/** Each `open()` stands for one request to a server, which keeps nothing but the store and the run as text. */
export async function serve(
  agent: Agent,
  runner: Runner,
  approve: Approve,
  options: EnforceOptions = {},
): Promise<string | undefined> {
  const store = memoryStore();
  const open = () => guardConversation(policy, { ...options, runner, store, id: "chat-1" });
  let result = await open().run(agent, REQUEST);
  while (result.interruptions.length > 0) {
    const saved = result.state.toString();

    const chat = open();
    const state = await chat.restore(agent, saved);
    for (const request of state.getInterruptions()) {
      if (await approve(`${request.name}(${request.arguments})`)) state.approve(request);
      else state.reject(request);
    }
    result = await chat.run(agent, state);
  }
  return result.finalOutput;
}
