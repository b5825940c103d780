import type { RunnableConfig } from "@langchain/core/runnables";
import { END, MessagesValue, START, StateGraph, StateSchema } from "@langchain/langgraph";
import { definePolicy } from "toolrail";
import { readOutcome, reportNode, stopOnSignal, ToolrailValue } from "toolrail/langgraph";
import { z } from "zod";
import { analysts, type Findings, type Market, type TeamSetup } from "./team.ts";

const State = new StateSchema({
  messages: MessagesValue,
  date: z.string(),
  marketId: z.string(),
  question: z.string(),
  newsReport: z.string().optional(),
  priceReport: z.string().optional(),
  liquidityReport: z.string().optional(),
  toolrail: ToolrailValue,
});

const briefing = "Today is {date}, and the market is {marketId}. Your tools are {tool_names}.";
const prompt = `Report on this question, and build on your colleagues' reports: {question}

{format_instructions}`;

const noRules = () => definePolicy({ version: 1 });

/** The team as three report nodes. Each hears those before it, and any of them can end the run with the stop signal. */
export function analystGraph({ model, policyFor = noRules, options }: TeamSetup) {
  const { team, ran } = analysts();
  const node = (analyst: (typeof team)[keyof typeof team]) =>
    reportNode(policyFor(analyst.tools.map(({ name }) => name)), {
      ...options,
      ...analyst,
      model,
      role: `${analyst.role} ${briefing}`,
      prompt,
      readMessages: true,
      appendReport: true,
      // Two reports are better than none.
      onFailure: "continue",
    });

  const graph = new StateGraph(State)
    .addNode("news", node(team.news))
    .addNode("prices", node(team.prices))
    .addNode("liquidity", node(team.liquidity))
    .addEdge(START, "news")
    .addConditionalEdges("news", stopOnSignal("prices"), ["prices", END])
    .addConditionalEdges("prices", stopOnSignal("liquidity"), ["liquidity", END])
    .addEdge("liquidity", END)
    .compile();

  async function research(market: Market, config?: RunnableConfig): Promise<Findings> {
    const result = await graph.invoke(market, config);
    const outcomes = Object.keys(team).map((name) => readOutcome(result, name));
    const [prediction] = outcomes.flatMap((outcome) => (outcome.status === "final" && outcome.signal) || []);
    const { newsReport, priceReport, liquidityReport } = result;
    return { newsReport, priceReport, liquidityReport, prediction };
  }

  return { research, ran };
}
