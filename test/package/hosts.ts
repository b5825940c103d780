// Compiled once as ESM and once as CommonJS. Values are exported so that the compiler has to name their types.
import assert from "node:assert/strict";
import { Annotation, END, MemorySaver, MessagesAnnotation, START, StateGraph } from "@langchain/langgraph";
import { Agent, tool as agentsTool, type Model, setTracingDisabled, Usage } from "@openai/agents-core";
import { AIMessage, createAgent, fakeModel, tool } from "langchain";
import { definePolicy, type InputError, openConversation } from "toolrail";
import { answerApprovals, guardTools, readOutcome, toolrailMiddleware } from "toolrail/langchain";
import { reportNode, stopOnSignal, ToolrailAnnotation, toolrailNodes } from "toolrail/langgraph";
import { guardConversation } from "toolrail/openai-agents";
import { z } from "zod";

let payments = 0;
const pay = () => `Payment ${++payments}.`;
const about = { name: "pay", description: "Pay." };
const tools = [tool(pay, { ...about, schema: z.object({}) })];
const call = [{ name: "pay", args: {} }];
const paysTwice = () => fakeModel().respondWithTools(call).respondWithTools(call).respond(new AIMessage("Done."));
const input = { messages: [{ role: "user", content: "Pay twice." }] };
const thread = { configurable: { thread_id: "one" } };

const once = { tools: "pay", limit: 1 } as const;
const policy = definePolicy({ version: 1, rules: { once } }, { tools });
const asking = definePolicy({ version: 1, rules: { once, ask: { tools: "pay", approve: true } } });

export const agent = createAgent({
  model: paysTwice(),
  tools: guardTools(asking, tools),
  middleware: [toolrailMiddleware(asking)],
  checkpointer: new MemorySaver(),
});

async function onLangChain() {
  const result = await agent.invoke(input, thread);
  const outcome = readOutcome(result);
  assert(outcome.status === "waiting");
  const answers = outcome.requests.map(({ id }) => ({ id, approved: true }));
  await agent.invoke(answerApprovals(result, answers), thread);
}

export const State = Annotation.Root({ ...MessagesAnnotation.spec, ...ToolrailAnnotation.spec });
export const rail = toolrailNodes(policy, { model: paysTwice(), tools });
export const graph = new StateGraph(State)
  .addNode("turn", rail.startTurn)
  .addNode("model", rail.callModel)
  .addNode("tools", rail.runTool)
  .addEdge(START, "turn")
  .addEdge("turn", "model")
  .addConditionalEdges("model", rail.routeCalls("tools"), ["tools", END])
  .addEdge("tools", "model")
  .compile();
export const report = reportNode(policy, {
  model: paysTwice(),
  tools,
  role: "You pay.",
  prompt: "Pay.",
  reportKey: "r",
});
export const router = stopOnSignal("next");

export const chat = guardConversation(policy);

function onOpenAiAgents() {
  setTracingDisabled(true);
  let step = 0;
  const model: Model = {
    getResponse: async () => ({
      usage: new Usage(),
      output: [
        ++step <= 2
          ? { type: "function_call", callId: `call-${step}`, name: "pay", arguments: "{}" }
          : {
              type: "message",
              role: "assistant",
              status: "completed",
              content: [{ type: "output_text", text: "Done." }],
            },
      ],
    }),
    getStreamedResponse: () => assert.fail(),
  };
  const tools = [agentsTool({ ...about, parameters: z.object({}), execute: pay })];
  return chat.run(new Agent({ name: "Payer", model, tools }), "Pay twice.");
}

export const conversation = openConversation(policy, { tools });
export const onOwnLoop = () => conversation.runStep([{ tool: "pay" }, { tool: "pay" }], pay);
export const blocked = async () => (await conversation.plan()).blocked;
export const final = () => (chat.outcome.status === "final" ? chat.outcome : undefined);
export const problems = (error: InputError) => error.problems;
// @ts-expect-error: what only hosts may call is left out of the types.
conversation.changes;

async function main() {
  const onLangGraph = () => graph.invoke(input);
  for (const run of [onLangChain, onLangGraph, onOpenAiAgents, onOwnLoop]) {
    payments = 0;
    await run();
    assert.equal(payments, 1, run.name);
  }
  console.log("The hosts work.");
}

main();
