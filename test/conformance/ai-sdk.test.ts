import { isStepCount, jsonSchema, type ModelMessage, ToolLoopAgent, tool } from "ai";
import { guardConversation, TurnFailedError } from "toolrail/ai-sdk";
import { describeConformance } from "./describe-conformance.ts";
import type { Host, Stage } from "./host.ts";
import { executeFor, modelFor } from "./language-model-stage.ts";

function toolsFor(stage: Stage) {
  const toolNamed = (name: string) =>
    tool({ inputSchema: jsonSchema({ type: "object" }), execute: executeFor(stage, name) });
  return Object.fromEntries(stage.tools.map((name) => [name, toolNamed(name)]));
}

async function drain(result) {
  for await (const part of result.fullStream) if (part.type === "error") throw part.error;
  return result;
}

const ENTRY_POINTS = {
  generateText: (chat, settings, messages) => chat.generateText({ ...settings, messages }),
  streamText: (chat, settings, messages) => drain(chat.streamText({ ...settings, messages, onError: () => {} })),
  ToolLoopAgent: (chat, settings, messages) => chat.agent(new ToolLoopAgent(settings)).generate({ messages }),
};

/** As in a server: each request guards the conversation anew, and brings its messages. */
function host(entry: keyof typeof ENTRY_POINTS, savesState: boolean): Host {
  return {
    name: `AI SDK ${entry}`,
    start(stage) {
      let threads: Record<string, { messages: ModelMessage[]; state: unknown }> = {};
      const settings = { model: modelFor(stage), tools: toolsFor(stage), stopWhen: isStepCount(200), maxRetries: 0 };
      return {
        restart() {
          threads = JSON.parse(JSON.stringify(threads));
        },
        async run({ conversation: id, context, message }) {
          threads[id] ??= { messages: [], state: null };
          const thread = threads[id];
          if (message !== undefined) thread.messages.push({ role: "user", content: message });
          // A run with a user's message last is a new turn.
          else if (thread.messages.at(-1)?.role === "user") thread.messages.push({ role: "assistant", content: "..." });
          for (;;) {
            const saved = savesState ? { state: thread.state } : {};
            const holdAnswers = stage.policySource?.finish ? true : undefined;
            const chat = guardConversation(stage.policy, {
              ...stage.options,
              ...saved,
              id,
              holdAnswers,
              streamExpressions: true,
            });
            // Kept step by step, since a run that is left gives no result.
            let seen: ModelMessage[] = [];
            const prepareStep = ({ responseMessages }) => {
              seen = responseMessages;
            };
            let content: { type: string }[];
            try {
              const result = await ENTRY_POINTS[entry](
                chat,
                { ...settings, runtimeContext: context, prepareStep },
                thread.messages,
              );
              seen = await result.responseMessages;
              content = (await result.steps).at(-1).content;
            } catch (error) {
              if (error instanceof TurnFailedError) return chat.outcome;
              throw error;
            } finally {
              thread.messages = [...thread.messages, ...seen];
              if (savesState) thread.state = chat.snapshot();
            }
            if (chat.outcome.status !== "waiting") return chat.outcome;
            const answers = content
              .filter((part) => part.type === "tool-approval-request" && !part.isAutomatic)
              .map(({ approvalId, toolCall }) => ({
                type: "tool-approval-response",
                approvalId,
                approved: stage.approve(toolCall.toolName, toolCall.input),
              }));
            thread.messages.push({ role: "tool", content: answers });
          }
        },
      };
    },
  };
}

describeConformance(host("generateText", false));
describeConformance(host("streamText", false));
describeConformance(host("ToolLoopAgent", true));
