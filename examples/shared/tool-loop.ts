import { SystemMessage } from "@langchain/core/messages";
import type { StructuredToolInterface } from "@langchain/core/tools";
import { Annotation, END, MemorySaver, MessagesAnnotation, START, StateGraph } from "@langchain/langgraph";
import { ToolNode, toolsCondition } from "@langchain/langgraph/prebuilt";
import type { Policy } from "toolrail";
import { ToolrailAnnotation, toolrailNodes } from "toolrail/langgraph";
import type { Setup } from "./setup.ts";

type Loop = Setup & { tools: StructuredToolInterface[]; systemPrompt: string };

const State = Annotation.Root({ ...MessagesAnnotation.spec, ...ToolrailAnnotation.spec });

/** A model and its tools in a hand-built graph. */
export function toolLoop(loop: Loop) {
  return loop.policy ? guardedLoop(loop.policy, loop) : bareLoop(loop);
}

function guardedLoop(policy: Policy, { model, tools, systemPrompt, options }: Loop) {
  const rail = toolrailNodes(policy, { ...options, model, tools, systemPrompt });
  return new StateGraph(State)
    .addNode("turn", rail.startTurn)
    .addNode("model", rail.callModel)
    .addNode("tools", rail.runTool)
    .addEdge(START, "turn")
    .addEdge("turn", "model")
    .addConditionalEdges("model", rail.routeCalls("tools"), ["tools", END])
    .addEdge("tools", "model")
    .compile({ checkpointer: new MemorySaver() });
}

function bareLoop({ model, tools, systemPrompt }: Loop) {
  const withTools = model.bindTools?.(tools) ?? model;
  return new StateGraph(MessagesAnnotation)
    .addNode("model", async ({ messages }) => ({
      messages: [await withTools.invoke([new SystemMessage(systemPrompt), ...messages])],
    }))
    .addNode("tools", new ToolNode(tools))
    .addEdge(START, "model")
    .addConditionalEdges("model", toolsCondition, ["tools", END])
    .addEdge("tools", "model")
    .compile({ checkpointer: new MemorySaver() });
}
