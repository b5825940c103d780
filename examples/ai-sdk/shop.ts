import { createInterface } from "node:readline/promises";
import { fileURLToPath } from "node:url";
import { parseArgs } from "node:util";
import type { DecisionEvent } from "toolrail";
import { loadPolicy } from "toolrail/node";
import { z } from "zod";

// What the AI SDK example and the OpenAI Agents example share: one shop, one policy and one careless script.

export const policy = loadPolicy(fileURLToPath(new URL("policy.yaml", import.meta.url)));
export const REQUEST = "My order A1 arrived broken. Please refund it.";
export const INSTRUCTIONS = "You handle refunds for a shop. Be brief.";
export const orderSchema = z.object({ order_id: z.string() });
export const refundSchema = z.object({ order_id: z.string(), amount: z.number().positive() });

/** It refunds before looking, then too much, then rightly, then again. */
export const CARELESS_CALLS = [
  { tool: "refund", args: { order_id: "A1", amount: 120 } },
  { tool: "get_order", args: { order_id: "A1" } },
  { tool: "refund", args: { order_id: "A1", amount: 1200 } },
  { tool: "refund", args: { order_id: "A1", amount: 120 } },
  { tool: "refund", args: { order_id: "A1", amount: 120 } },
];
export const ANSWER = "Your refund is on its way.";

/** Asks a person about a call. */
export type Approve = (call: string) => boolean | Promise<boolean>;

export function openShop() {
  const refunded: number[] = [];
  return {
    refunded,
    getOrder: ({ order_id }: z.infer<typeof orderSchema>) => {
      if (order_id !== "A1") throw new Error(`There is no order ${order_id}.`);
      return { order_id, total: 120 };
    },
    refund: ({ amount }: z.infer<typeof refundSchema>) => {
      refunded.push(amount);
      return `Refunded ${amount}.`;
    },
  };
}

export function printDecision(event: DecisionEvent): void {
  if (event.type !== "call") return;
  console.log(`${event.verdict.padEnd(6)} ${event.tool}(${JSON.stringify(event.args)})`);
  if (event.verdict === "refuse") console.log(`       ${event.message}`);
}

/** With `--model`, a live model answers and you approve. Without it, a script does both. */
export function readFlags() {
  const { values } = parseArgs({ options: { model: { type: "string" }, "base-url": { type: "string" } } });
  const { model, "base-url": baseURL } = values;
  if (!model) console.log("The model is scripted, and so is the approval. Pass --model NAME for a live one.\n");
  // A local server ignores the key, and the SDKs insist on one.
  const server = { baseURL, apiKey: process.env.OPENAI_API_KEY ?? (baseURL && "none") };
  return { model, server, approve: model ? askAtTerminal : () => true };
}

async function askAtTerminal(call: string): Promise<boolean> {
  const terminal = createInterface({ input: process.stdin, output: process.stdout });
  const answer = await terminal.question(`Approve ${call}? [y/N] `);
  terminal.close();
  return /^y(es)?$/i.test(answer.trim());
}
