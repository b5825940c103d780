import { tool } from "@langchain/core/tools";
import { z } from "zod";
import type { Ran } from "../shared/ran.ts";
import { findArticles } from "./articles.ts";

const querySchema = z.object({ query: z.string().describe("A few words to search for") });

/** A broadband provider's tools, over made-up data. They know nothing of the policy. */
export function supportTools() {
  const ran: Ran[] = [];

  const helpCentre = tool(
    (args) => {
      ran.push({ tool: "search_help_centre", args });
      return JSON.stringify(findArticles(args.query));
    },
    { name: "search_help_centre", description: "Search our broadband help articles.", schema: querySchema },
  );

  const account = tool(
    (args) => {
      ran.push({ tool: "get_account", args });
      return JSON.stringify({ plan: "Fibre 500", next_bill: 42, due: "the 1st", used_gb: 310 });
    },
    { name: "get_account", description: "Get this customer's plan, next bill and usage.", schema: z.object({}) },
  );

  const webSearch = tool(
    (args) => {
      ran.push({ tool: "web_search", args });
      return JSON.stringify(["A forum post suggests updating the device's firmware."]);
    },
    { name: "web_search", description: "Search the public web.", schema: querySchema },
  );

  return { tools: [helpCentre, account, webSearch], ran };
}
