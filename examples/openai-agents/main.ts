import { OpenAIProvider, Runner } from "@openai/agents";
import { printDecision, readFlags } from "../ai-sdk/shop.ts";
import { carelessModel, refundAgents, serve } from "./agent.ts";

const { model, server, approve } = readFlags();
const modelProvider = new OpenAIProvider({ ...server, useResponses: server.baseURL === undefined });
const runner = new Runner({ modelProvider, tracingDisabled: true });
const { agent, refunded } = refundAgents(model ?? carelessModel());
const answer = await serve(agent, runner, approve, { onDecision: printDecision });
console.log(`\n${answer}\nRefunds paid: ${refunded.join(", ") || "none"}`);
