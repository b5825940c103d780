import { createAgent } from "langchain";
import type { EvalAgent } from "toolrail/evals";
import { toolrailMiddleware } from "toolrail/langchain";
import { evalModel, trialConfig, trialOptions } from "../shared/eval-model.ts";
import { call, type Replier } from "../shared/scripted-model.ts";
import { analystPolicy } from "./team.ts";
import { analystTools } from "./tools.ts";

// One analyst is measured alone: the one with two tools to use.
const { getPrices, getOrderBook } = analystTools();
export const tools = [getPrices, getOrderBook];
export const policy = analystPolicy(tools.map(({ name }) => name));
const systemPrompt = "You analyse the prices and liquidity of prediction markets. Be brief.";

/** Answers from memory, and does its research only when sent back. */
const script: Replier = ({ messages }) => {
  const last = messages.at(-1);
  if (last?.type === "tool") return "| YES price | spread |\n| --- | --- |\n| 0.18 | 0.02 |";
  const sentBack = messages.some((message) => message.type === "ai");
  return sentBack ? tools.map(({ name }) => call(name, { market_id: "bridge" })) : "It looks quiet.";
};

const start: EvalAgent = async (setup) => {
  const middleware = [toolrailMiddleware(setup.policy, trialOptions(setup))];
  const agent = createAgent({ model: await evalModel(script), tools, systemPrompt, middleware });
  return (content) => agent.invoke({ messages: [{ role: "user", content }] }, trialConfig(setup));
};
export default start;
