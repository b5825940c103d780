import { describe, expect, it } from "vitest";
import { carelessScript } from "../shared/careless-script.ts";
import { call, ScriptedModel } from "../shared/scripted-model.ts";
import { analystAgents } from "./agent.ts";
import { analystGraph } from "./graph.ts";
import { market, moves, NEWS_REPORT, PRICE_REPORT } from "./script.ts";
import { analystPolicy } from "./team.ts";

describe.each([
  ["createAgent", analystAgents],
  ["StateGraph", analystGraph],
])("the analysts on %s", (_, build) => {
  it("without the policy, files guesses and an aside as reports", async () => {
    const { research, ran } = build({ model: new ScriptedModel(carelessScript(moves)) });
    expect(await research(market)).toEqual({
      newsReport: "Projects like this usually open on time.",
      priceReport: "Let me put that together.",
      liquidityReport: "Liquidity is probably fine.",
    });
    expect(ran.map(({ tool }) => tool)).toEqual(["get_prices"]);
  });

  it("with it, files researched reports and stops at the signal", async () => {
    const { research, ran } = build({ model: new ScriptedModel(carelessScript(moves)), policyFor: analystPolicy });
    expect(await research(market)).toEqual({ newsReport: NEWS_REPORT, priceReport: PRICE_REPORT, prediction: "NO" });
    expect(ran.map(({ tool }) => tool)).toEqual(["get_news", "get_prices"]);
  });

  it("tells a later analyst the market and the accepted reports, and no rejected one", async () => {
    const model = new ScriptedModel(carelessScript(moves));
    await build({ model, policyFor: analystPolicy }).research(market);
    const sent = model.requests
      .at(-1)
      .messages.map(({ text }) => text)
      .join("\n");
    expect(sent).toContain("The bridge failed its load test.");
    expect(sent).toContain(market.marketId);
    expect(sent).not.toMatch(/usually open on time|\{marketId\}|\{tool_names\}/);
  });

  it("files nothing for an analyst who fails, and counts no one else's lookups for the next", async () => {
    const prices = call("get_prices", { market_id: market.marketId });
    const book = call("get_order_book", { market_id: market.marketId });
    const script = ["A guess.", "A guess.", "A guess.", prices, NEWS_REPORT, book, PRICE_REPORT, prices, PRICE_REPORT];
    const model = new ScriptedModel(script);
    const { research } = build({ model, policyFor: analystPolicy });
    expect(await research(market)).toEqual({
      priceReport: NEWS_REPORT,
      liquidityReport: PRICE_REPORT,
      prediction: "NO",
    });
    expect(model.requests).toHaveLength(script.length);
  });
});
