import { type BaseMessage, ToolMessage } from "@langchain/core/messages";
import type { RunnableConfig } from "@langchain/core/runnables";
import { tool } from "@langchain/core/tools";
import { MemorySaver } from "@langchain/langgraph";
import { ToolFailure } from "toolrail";
import { answerApprovals, type TurnOutcome } from "toolrail/langchain";
import { z } from "zod";
import { ScriptedModel, type SentRequest } from "../../examples/shared/scripted-model.ts";
import type { HostAgent, ModelRequest, Stage } from "./host.ts";

interface Graph {
  invoke(input: unknown, config: RunnableConfig & { context: unknown }): Promise<object>;
}

type Parts = { model: ScriptedModel; tools: ReturnType<typeof toolsOf>; checkpointer: MemorySaver };

/** Drives what `createAgent` and a compiled graph have in common. MemorySaver keeps each checkpoint as JSON. */
export function checkpointedAgent(
  stage: Stage,
  build: (parts: Parts) => Graph,
  readOutcome: (result: object) => TurnOutcome,
): HostAgent {
  const checkpointer = new MemorySaver();
  const model = new ScriptedModel(async (request) => {
    const { truncated, ...step } = await stage.model(toModelRequest(request));
    return { ...step, stop: truncated ? "length" : undefined };
  });
  const start = () => build({ model, tools: toolsOf(stage), checkpointer });
  let graph = start();
  return {
    restart() {
      graph = start();
    },
    async run({ conversation, context, message }) {
      const config = { configurable: { thread_id: conversation }, context, recursionLimit: 200 };
      let input: unknown = { messages: message === undefined ? [] : [{ role: "user", content: message }] };
      for (;;) {
        const result = await graph.invoke(input, config);
        const outcome = readOutcome(result);
        if (outcome.status === "unfinished") throw new Error("The run ended with its turn unfinished.");
        if (outcome.status !== "waiting") return outcome;
        const answers = outcome.requests.map(({ id, tool, args }) => ({ id, approved: stage.approve(tool, args) }));
        input = answerApprovals(result, answers);
      }
    },
  };
}

function toolsOf(stage: Stage) {
  return stage.tools.map((name) =>
    tool(
      (args, { toolCall }) => {
        const { kind, text } = stage.execute(name, args);
        if (kind === "throws") throw new Error(text);
        if (kind === "fails") throw new ToolFailure(text);
        if (kind === "returns") return text;
        return new ToolMessage({ content: text, name, tool_call_id: toolCall?.id ?? "", status: "error" });
      },
      { name, description: `The tool ${name}.`, schema: z.looseObject({}) },
    ),
  );
}

function toModelRequest({ messages, toolNames, toolChoice }: SentRequest): ModelRequest {
  const onlyTool = toolChoice === "any" && toolNames.length === 1 ? toolNames[0] : null;
  return {
    offered: toolChoice === "none" ? [] : toolNames,
    forced: toolNames.find((name) => name === toolChoice) ?? onlyTool ?? null,
    results: messages
      .filter((message: BaseMessage) => ToolMessage.isInstance(message))
      .map(({ tool_call_id, text, status }) => ({ id: tool_call_id, text, isError: status === "error" })),
    text: messages.map(({ text }) => text).join("\n"),
  };
}
