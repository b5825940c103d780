import { createOpenAI } from "@ai-sdk/openai";
import type { MastraModelConfig } from "@mastra/core/llm";
import { carelessModel } from "../ai-sdk/agent.ts";
import { printDecision, readFlags } from "../ai-sdk/shop.ts";
import { refundAgent, serve } from "./agent.ts";

process.env.MASTRA_TELEMETRY_DISABLED = "1";
const { model, server, approve } = readFlags();
const { agent, refunded } = refundAgent(
  (model ? createOpenAI(server).chat(model) : carelessModel()) as MastraModelConfig,
);
const answer = await serve(agent, approve, { onDecision: printDecision });
console.log(`\n${answer}\nRefunds paid: ${refunded.join(", ") || "none"}`);
