import { isStepCount, simulateReadableStream, tool } from "ai";
import { MockLanguageModelV4 } from "ai/test";
import { guardConversation } from "toolrail/ai-sdk";
import { loadPolicy } from "toolrail/node";
import { postgresStore } from "toolrail/postgres";
import { sqliteStore } from "toolrail/sqlite";
import { z } from "zod";

const policy = loadPolicy("policy.yaml");
const stores = {};
const open = { sqlite: () => sqliteStore("toolrail.db"), postgres: () => postgresStore(process.env.DATABASE_URL) };

const refund = tool({
  inputSchema: z.object({ order_id: z.string(), amount: z.number() }),
  execute: ({ order_id }) => `Refunded ${order_id}.`,
});

/** It asks for one refund, and then says `answer`. */
function scriptedModel(args, answer) {
  const usage = { inputTokens: {}, outputTokens: {} };
  const finish = (unified) => ({ type: "finish", finishReason: { unified }, usage });
  const responses = [
    [{ type: "tool-call", toolCallId: "1", toolName: "refund", input: JSON.stringify(args) }, finish("tool-calls")],
    [...["start", "delta", "end"].map((part) => ({ type: `text-${part}`, id: "t", delta: answer })), finish("stop")],
  ];
  return new MockLanguageModelV4({
    doStream: async () => ({ stream: simulateReadableStream({ chunks: responses.shift() }) }),
  });
}

export function reply({ store, args, answer = "Done." }) {
  stores[store] ??= open[store]();
  const chat = guardConversation(policy, { store: stores[store], id: crypto.randomUUID() });
  const settings = { tools: { refund }, prompt: "Refund it.", stopWhen: isStepCount(5), onError: () => {} };
  return chat.streamText({ ...settings, model: scriptedModel(args, answer) }).toUIMessageStreamResponse();
}
