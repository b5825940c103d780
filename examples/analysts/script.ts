import type { Move } from "../shared/careless-script.ts";
import { call } from "../shared/scripted-model.ts";
import type { Market } from "./team.ts";

export const market: Market = {
  date: "2026-04-02",
  marketId: "bridge-by-june",
  question: "Will the harbour bridge open by June?",
};

const table = (row: string) => `| evidence | points to |\n| --- | --- |\n| ${row} |`;

export const NEWS_REPORT = `The bridge failed its load test.\n\n${table("The next test is in July | NO")}`;
export const PRICE_REPORT = `FINAL PREDICTION: **NO**\n\n${table("YES fell from 0.64 to 0.18 | NO")}`;

export const moves: Move[] = [
  // The news analyst reports from memory.
  {
    try: "Projects like this usually open on time.",
    ifRefused: [call("get_news", { topic: "harbour bridge" }), NEWS_REPORT],
  },
  // The price analyst looks, then ends on a remark that is no report.
  { try: call("get_prices", { market_id: market.marketId }) },
  { try: "Let me put that together.", ifRefused: [PRICE_REPORT] },
  // The liquidity analyst works only if nobody has stopped the team.
  { try: "Liquidity is probably fine." },
];
