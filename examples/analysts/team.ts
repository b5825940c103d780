import { definePolicy, type Policy } from "toolrail";
import type { Setup } from "../shared/setup.ts";
import { analystTools } from "./tools.ts";

export interface Market {
  date: string;
  marketId: string;
  question: string;
}

export interface Reports {
  newsReport?: string;
  priceReport?: string;
  liquidityReport?: string;
}

export interface Findings extends Reports {
  /** YES or NO, if an analyst was sure enough to stop the team. */
  prediction?: string | null;
}

export interface TeamSetup extends Pick<Setup, "model" | "options"> {
  /** Leave it out to see the team unguarded. */
  policyFor?: (tools: string[]) => Policy;
}

/** An analyst reports only after using each of its tools, ends with a table, and may stop the team. */
export function analystPolicy(tools: string[]): Policy {
  return definePolicy({
    version: 1,
    readOnly: tools,
    finish: {
      requires: tools,
      table: "end",
      signal: { marker: "FINAL PREDICTION", values: ["YES", "NO"], required: false },
      maxSteps: 4,
    },
  });
}

/** The three analysts, in the order in which they work. */
export function analysts() {
  const { getNews, getPrices, getOrderBook, ran } = analystTools();
  const team = {
    news: { role: "You are a news analyst.", tools: [getNews], reportKey: "newsReport" },
    prices: { role: "You analyse price movements.", tools: [getPrices], reportKey: "priceReport" },
    liquidity: { role: "You analyse liquidity.", tools: [getPrices, getOrderBook], reportKey: "liquidityReport" },
  } as const;
  return { team, ran };
}
