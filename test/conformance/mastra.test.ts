import { Agent } from "@mastra/core/agent";
import { Mastra } from "@mastra/core/mastra";
import { RequestContext } from "@mastra/core/request-context";
import { InMemoryStore } from "@mastra/core/storage";
import { createTool } from "@mastra/core/tools";
import { guardAgent, readOutcome, TurnFailedError } from "toolrail/mastra";
import { finished } from "../support/mastra-agent.ts";
import { describeConformance } from "./describe-conformance.ts";
import type { Host, Stage } from "./host.ts";
import { executeFor, modelFor } from "./language-model-stage.ts";

function agentFor(stage: Stage, storage: InMemoryStore, declined: Set<string>) {
  const toolNamed = (id: string) =>
    createTool({ id, description: id, inputSchema: { type: "object" }, execute: executeFor(stage, id) });
  const tools = Object.fromEntries(stage.tools.map((name) => [name, toolNamed(name)]));
  const agent = new Agent({ id: "a", name: "a", instructions: "", model: modelFor(stage, declined), tools });
  const holdAnswers = stage.policySource?.finish ? true : undefined;
  guardAgent(stage.policy, agent, { ...stage.options, holdAnswers, streamExpressions: true });
  return new Mastra({ agents: { agent }, storage, logger: false }).getAgent("agent");
}

/**
 * As in a server whose clients bring the messages. A restart leaves only Mastra's storage and toolrail's store.
 * `generate` takes the same path through toolrail, and has its tests beside the host.
 */
const host: Host = {
  name: "Mastra",
  start(stage) {
    const storage = new InMemoryStore();
    // Mastra sends the model a rejection as plain text.
    const declined = new Set<string>();
    let agent = agentFor(stage, storage, declined);
    const threads = new Map();
    return {
      restart() {
        agent = agentFor(stage, storage, declined);
      },
      async run({ conversation: thread, context, message }) {
        const messages = [...(threads.get(thread) ?? [])];
        if (message !== undefined) messages.push({ role: "user", content: message });
        // A run with a user's message last is a new turn.
        else if (messages.at(-1)?.role === "user") messages.push({ role: "assistant", content: "..." });
        let list: { get };
        const options = () => ({
          memory: { thread, resource: "ann" },
          requestContext: new RequestContext(Object.entries(context)),
          maxSteps: 200,
          modelSettings: { maxRetries: 0 },
          maxProcessorRetries: 0,
          // Kept step by step, since a run that is left gives no result.
          prepareStep: ({ messageList }) => {
            list = messageList;
          },
        });
        try {
          let { result, asked } = await finished(agent.stream(messages, options()));
          while (readOutcome(result).status === "waiting") {
            const answer = stage.approve(asked.toolName, asked.args) ? "approve" : "decline";
            if (answer === "decline") declined.add(asked.toolCallId);
            const resumed = agent[`${answer}ToolCall`]({ ...options(), runId: result.runId });
            ({ result, asked } = await finished(resumed));
          }
          return readOutcome(result);
        } catch (error) {
          if (error instanceof TurnFailedError) return { status: "failed", reasons: error.reasons, calls: error.calls };
          throw error;
        } finally {
          threads.set(thread, JSON.parse(JSON.stringify(list?.get.all.aiV5.model() ?? messages)));
        }
      },
    };
  },
};

describeConformance(host);
