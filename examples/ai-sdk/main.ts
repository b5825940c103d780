import { createOpenAI } from "@ai-sdk/openai";
import { carelessModel, refundAgent, serve } from "./agent.ts";
import { printDecision, readFlags } from "./shop.ts";

const { model, server, approve } = readFlags();
const { agent, refunded } = refundAgent(model ? createOpenAI(server).chat(model) : carelessModel());
const answer = await serve(agent, approve, { onDecision: printDecision });
console.log(`\n${answer}\nRefunds paid: ${refunded.join(", ") || "none"}`);
