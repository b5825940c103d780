import { tool } from "@langchain/core/tools";
import { z } from "zod";
import type { Ran } from "../shared/ran.ts";

const marketSchema = z.object({ market_id: z.string().describe("The id of the prediction market") });

/** Research tools over one made-up market: will the harbour bridge open by June? */
export function analystTools() {
  const ran: Ran[] = [];

  const getNews = tool(
    (args) => {
      ran.push({ tool: "get_news", args });
      return JSON.stringify(["The bridge failed its load test in March.", "A second test is booked for July."]);
    },
    {
      name: "get_news",
      description: "Get recent headlines on a topic.",
      schema: z.object({ topic: z.string().describe("A few words") }),
    },
  );

  const getPrices = tool(
    (args) => {
      ran.push({ tool: "get_prices", args });
      return JSON.stringify({ yes_price: 0.18, yes_price_a_month_ago: 0.64 });
    },
    { name: "get_prices", description: "Get the price of a market's YES shares, from 0 to 1.", schema: marketSchema },
  );

  const getOrderBook = tool(
    (args) => {
      ran.push({ tool: "get_order_book", args });
      return JSON.stringify({ spread: 0.02, depth: 52000 });
    },
    { name: "get_order_book", description: "Get a market's spread and the money behind it.", schema: marketSchema },
  );

  return { getNews, getPrices, getOrderBook, ran };
}
