import { type AIMessage, SystemMessage } from "@langchain/core/messages";
import { Command, isCommand, StateSchema } from "@langchain/langgraph";
import { type AgentMiddleware, createMiddleware } from "langchain";
import langchain from "langchain/package.json" with { type: "json" };
import type { Policy } from "../../policy/policy.ts";
import { checkPeer } from "../../runtime/peers.ts";
import { LangChainAgent } from "./agent.ts";
import type { ModelOutput } from "./ask-model.ts";
import { foldingModel } from "./fold-at-model.ts";
import { writeChannels } from "./internals.ts";
import { modelStep } from "./model-step.ts";
import type { ToolrailOptions } from "./options.ts";
import { type Summary, summaryField } from "./outcome.ts";
import { savedField } from "./saved-state.ts";
import { callerOf, runForCaller } from "./subagent.ts";
import { brandToolError, throwingCopies } from "./tool-error.ts";
import { toolStep } from "./tool-step.ts";
import { isTool, isToolDefinition } from "./tools.ts";
import { markTurn } from "./turn-marker.ts";

// A key that starts with an underscore is checkpointed, and closed to the caller's input.
const stateSchema = new StateSchema({ _toolrail: savedField, toolrail: summaryField });

/** Enforces a policy on a `createAgent` agent. List it after your other middleware. */
export function toolrailMiddleware(
  policy: Policy,
  options: ToolrailOptions = {},
): AgentMiddleware<typeof stateSchema, undefined, unknown> {
  checkPeer("langchain", langchain);
  const agent = new LangChainAgent(policy, options, "toolrailMiddleware");
  return createMiddleware({
    name: "toolrail",
    stateSchema,
    tools: agent.thinkTool ? [agent.thinkTool] : [],

    beforeAgent({ _toolrail, toolrail, messages }) {
      // The hook's whole state is written back, so leaving the messages out spares reducing them again.
      const summary = { thoughts: _toolrail === undefined ? undefined : toolrail?.thoughts };
      return { _toolrail: markTurn(_toolrail, messages), toolrail: summary, messages: [] };
    },

    async wrapModelCall(request, handler) {
      const { state, runtime, model, tools, toolChoice, modelSettings, responseFormat } = request;
      const caller = callerOf(policy, options.mode, runtime);
      if (caller) {
        const rules = caller.boundPolicy.promptFor(
          (tools as object[]).filter(isToolDefinition).map(({ name }) => name),
        );
        return handler({ ...request, systemMessage: withPrompt(request.systemMessage, rules) });
      }
      let last: ModelOutput | undefined;
      const { response, saved, summary } = await modelStep<ModelOutput>(
        agent,
        {
          saved: state._toolrail,
          messages: state.messages,
          prompted: request.messages,
          config: runtime,
          model,
          tools,
          toolChoice,
          settings: modelSettings,
          structured: responseFormat !== undefined,
        },
        async ({ messages, prompt, tools, toolChoice, settings }, fold) => {
          const systemMessage = withPrompt(request.systemMessage, prompt);
          const steered = { ...request, messages, systemMessage, tools, toolChoice, modelSettings: settings };
          if (fold) steered.model = foldingModel(model, fold);
          last = await handler(steered as typeof request);
          return last;
        },
      );
      // A Command leaves the model's last message in place. Any other response must be returned itself.
      if (response === last && !("structuredResponse" in response))
        return new Command({ update: update(saved, summary) });
      writeChannels(runtime, update(saved, summary));
      return response as AIMessage;
    },

    async wrapToolCall(request, handler) {
      const { state, runtime, toolCall: call } = request;
      const tool = isTool(request.tool) ? request.tool : undefined;
      if (callerOf(policy, options.mode, runtime))
        return runForCaller(call, tool, (gated) => handler({ ...request, tool: gated as typeof request.tool }));
      const { result, saved, summary, feedback, thrown } = await toolStep(
        agent,
        { saved: state._toolrail, messages: state.messages, config: runtime, call, tool, hasMiddleware: true },
        async (gated) => handler({ ...request, tool: (gated && throwingCopies(gated)) as typeof request.tool }),
      );
      // A task that has written counts as done, so one that ends the run with an error must not write.
      if (thrown && !brandToolError(thrown.error, call, isCommand(result) ? "" : result.text)) throw thrown.error;
      writeChannels(runtime, update(saved, summary));
      if (thrown) throw thrown.error;
      return feedback ? new Command({ update: { messages: [result, feedback] } }) : result;
    },
  });
}

function update(saved: string, summary: Summary | undefined): { _toolrail: string; toolrail?: Summary } {
  return summary ? { _toolrail: saved, toolrail: summary } : { _toolrail: saved };
}

function withPrompt(system: SystemMessage, prompt: string): SystemMessage {
  if (prompt === "") return system;
  if (system.text === "") return new SystemMessage(prompt);
  return system.concat(`\n\n${prompt}`);
}
