import { Agent, type AgentInputItem, assistant, Runner, tool, Usage, user } from "@openai/agents";
import { assistantMessage, functionCall, modelResponder, ScriptedModel } from "@openai/agents/testing";
import { ToolFailure } from "toolrail";
import { guardConversation, TurnFailedError } from "toolrail/openai-agents";
import { OpenAIChatCompletionsScript } from "../support/agents-setup.ts";
import { describeConformance } from "./describe-conformance.ts";
import type { Host, Stage } from "./host.ts";

const textOf = (content) =>
  [content ?? []]
    .flat()
    .map((part) => part.text ?? part)
    .join("\n");

function agentFor(stage: Stage) {
  const respond = async ({ request: { input, tools, modelSettings, systemInstructions } }) => {
    const { toolChoice = "auto" } = modelSettings;
    const results = input
      .filter(({ type }) => type === "function_call_result")
      .map(({ callId, output }) => ({ id: callId, text: textOf(output) }));
    const step = await stage.model({
      offered: toolChoice === "none" ? [] : tools.map(({ name }) => name),
      forced: toolChoice === "required" ? tools[0].name : ["auto", "none"].includes(toolChoice) ? null : toolChoice,
      results,
      text: [systemInstructions, ...input.map((item) => textOf(item.content ?? item.output))].join("\n"),
    });
    const output = [
      ...(step.text ? [assistantMessage(step.text)] : []),
      ...step.calls.map(({ id, tool, args }) => functionCall(tool, args, { callId: id })),
      ...(step.malformed ? [functionCall(stage.tools[0], '{"query": ', { callId: "broken" })] : []),
    ];
    return { output, usage: new Usage(), providerData: { status: step.truncated ? "incomplete" : "completed" } };
  };
  const tools = stage.tools.map((name) =>
    tool({
      name,
      description: name,
      parameters: { type: "object", properties: {}, required: [], additionalProperties: true },
      strict: false,
      execute: (args) => {
        const { kind, text } = stage.execute(name, args);
        if (kind === "returns") return text;
        if (kind === "errors") return { content: [{ type: "text", text }], isError: true };
        throw kind === "fails" ? new ToolFailure(text) : new Error(text);
      },
      errorFunction: (_, error) => {
        if (error instanceof ToolFailure) throw error;
        return error.message;
      },
    }),
  );
  // Only OpenAI's own models get a lookup's result inside the refusal.
  const Model = stage.policySource?.readOnly ? OpenAIChatCompletionsScript : ScriptedModel;
  const model = new Model(Array.from({ length: 200 }, () => modelResponder(respond)));
  return new Agent({ name: "Agent", model, tools });
}

/** As in a server: each request guards the conversation anew, and a run that waits is kept as text. */
function host(stream: boolean): Host {
  return {
    name: `OpenAI Agents ${stream ? "stream" : "run"}`,
    start(stage) {
      let agent = agentFor(stage);
      let histories: Record<string, AgentInputItem[]> = {};
      const runner = new Runner({ tracingDisabled: true });
      const holdAnswers = stage.policySource?.finish ? true : undefined;
      return {
        restart() {
          agent = agentFor(stage);
          histories = JSON.parse(JSON.stringify(histories));
        },
        async run({ conversation: id, context, message }) {
          const open = () => guardConversation(stage.policy, { ...stage.options, id, runner, holdAnswers });
          // Kept step by step, since a run that is left gives no result.
          const callModelInputFilter = ({ modelData }) => {
            histories[id] = modelData.input;
            return modelData;
          };
          const history = histories[id] ?? [];
          // A run with a user's message last is a new turn.
          const filler = history.at(-1)?.role === "user" ? [assistant("...")] : [];
          let input = [...history, ...(message === undefined ? filler : [user(message)])];
          for (;;) {
            const chat = open();
            try {
              const result = await chat.run(agent, input, { context, stream, maxTurns: 200, callModelInputFilter });
              await result.completed;
              histories[id] = result.history;
              if (chat.outcome.status !== "waiting") return chat.outcome;
              input = await open().restore(agent, result.state.toString());
            } catch (error) {
              if (error instanceof TurnFailedError) return chat.outcome;
              throw error;
            }
            for (const request of input.getInterruptions()) {
              if (stage.approve(request.name, JSON.parse(request.arguments))) input.approve(request);
              else input.reject(request);
            }
          }
        },
      };
    },
  };
}

describeConformance(host(false));
describeConformance(host(true));
