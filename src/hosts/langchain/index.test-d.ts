import { tool } from "@langchain/core/tools";
import { createAgent } from "langchain";
import { expectTypeOf } from "vitest";
import { z } from "zod";
import type { Policy } from "../../policy/policy.ts";
import { answerApprovals, guardTools, readOutcome, toolrailMiddleware } from "./index.ts";

declare const policy: Policy;
const pay = tool(({ id }) => id, { name: "pay", schema: z.object({ id: z.string() }) });
const tools = guardTools(policy, [pay]);
expectTypeOf(tools[0]).toEqualTypeOf<typeof pay>();

const agent = createAgent({
  model: "openai:gpt-4o",
  tools,
  middleware: [toolrailMiddleware(policy)],
  contextSchema: z.object({ verified: z.boolean() }),
  responseFormat: z.object({ total: z.number() }),
});
const config = { context: { verified: true } };
const result = await agent.invoke({ messages: "Pay." }, config);
expectTypeOf(result.structuredResponse.total).toBeNumber();
await agent.invoke(answerApprovals(result, []), config);
// @ts-expect-error The middleware leaves the agent's context typed.
await agent.invoke({ messages: "Pay." }, { context: { verified: "yes" } });

const outcome = readOutcome(result);
// @ts-expect-error Only a final outcome has a report.
outcome.report;
if (outcome.status === "final") expectTypeOf(outcome.report).toBeString();
readOutcome(await agent.graph.getState({ configurable: { thread_id: "t" } }));
