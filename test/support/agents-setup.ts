import { Agent, Runner, tool } from "@openai/agents";
import { assistantMessage, functionCall, ScriptedModel } from "@openai/agents/testing";
import { definePolicy } from "toolrail";
import { z } from "zod";

export const runner = new Runner({ tracingDisabled: true });
export const policyOf = (rules, rest = {}) => definePolicy({ version: 1, rules, ...rest });
export const parameters = z.object({ to: z.string().trim().toLowerCase() });

let ids = 0;
export const call = (name: string, args: object | string = {}) => functionCall(name, args, { callId: `call_${ids++}` });
export const look = (to = "ann") => call("look", { to });
export const pay = (to = "ann") => call("pay", { to });

/** toolrail knows OpenAI's models by the names of their classes. */
export class OpenAIChatCompletionsScript extends ScriptedModel {}

/** Each reply is an answer, or a list of calls. */
export function scripted(script: (string | object[])[], Model = ScriptedModel) {
  const model = new Model(script.map((reply) => (typeof reply === "string" ? [assistantMessage(reply)] : reply)));
  const results = () =>
    model.lastCall.request.input.filter(({ type }) => type === "function_call_result").map(({ output }) => output.text);
  const offered = () =>
    model.calls.map(({ request }) => [
      ...request.tools.map(({ name }) => name),
      ...request.handoffs.map(({ toolName }) => toolName),
    ]);
  return { model, results, offered };
}

/** An agent with the tools `look` and `pay`. The options override those of the tools and of the agent. */
export function payingAgent(script: (string | object[])[], { look = {}, pay = {}, ...config } = {}) {
  const paid: string[] = [];
  const { model, results, offered } = scripted(script);
  const tools = [
    tool({ name: "look", description: "Look", parameters, execute: () => "found", ...look }),
    tool({ name: "pay", description: "Pay", parameters, execute: ({ to }) => `paid ${paid.push(to)}`, ...pay }),
  ];
  return { agent: new Agent({ name: "Payer", model, tools, ...config }), paid, model, results, offered };
}

export async function finished(started) {
  const result = await started;
  await result.completed;
  return result;
}
