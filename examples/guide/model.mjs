// A scripted model, so that the guide needs no key. It refunds what it is asked to, without looking.
import { MockLanguageModelV4 } from "ai/test";

function respond(prompt) {
  const asked = JSON.stringify(prompt.find(({ role }) => role === "user"));
  const [, amount, order_id] = /(\d+) for order ([\w-]+)/.exec(asked) ?? [];
  if (!order_id) return { type: "text", text: 'I only know requests like "Refund 39 for order A-1."' };
  const last = prompt.at(-1);
  const result = last.role === "tool" ? JSON.stringify(last.content) : undefined;
  if (result === undefined || result.includes("Call refund_order again")) {
    const input = JSON.stringify({ order_id, amount: Number(amount) });
    return { type: "tool-call", toolCallId: `call-${prompt.length}`, toolName: "refund_order", input };
  }
  return {
    type: "text",
    text: result.includes("Refunded") ? "Your refund is on its way." : "Sorry, I can't refund that.",
  };
}

export const model = new MockLanguageModelV4({
  doGenerate: async ({ prompt }) => {
    const part = respond(prompt);
    const finishReason = { unified: part.type === "text" ? "stop" : "tool-calls" };
    return { content: [part], finishReason, usage: { inputTokens: {}, outputTokens: {} }, warnings: [] };
  },
});
