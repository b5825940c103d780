import { Agent } from "@mastra/core/agent";
import { noopLogger } from "@mastra/core/logger";
import { Mastra } from "@mastra/core/mastra";
import { InMemoryStore } from "@mastra/core/storage";
import { createTool } from "@mastra/core/tools";
import { definePolicy, memoryStore } from "toolrail";
import { guardAgent } from "toolrail/mastra";
import { z } from "zod";
import { scriptedModel } from "../../examples/ai-sdk/scripted-model.ts";

export const LOOK_FIRST = { "look-first": { tools: "pay", after: { tool: "look", same: "id" } } };
export const PAY_ONCE = { "pay-once": { tools: "pay", limit: 1 } };
export const ASK = { ask: { tools: "pay", approve: true } };

export const policyOf = (policy) => definePolicy({ version: 1, ...policy });
export const thread = (id = "t") => ({ memory: { thread: id, resource: "ann" }, maxSteps: 20 });
export const call = (tool, id = "a", more = {}) => ({ tool, args: { id, ...more } });
export const [look, pay] = [call("look"), call("pay")];

/** The tools `look` and `pay`. `ran` lists their side effects, such as "pay a". */
export function shop(overrides = {}) {
  const ran = [];
  const entries = Object.entries({ look: {}, pay: {}, ...overrides }).map(([id, { run, ...fields }]) => {
    const execute = async (args, context) => {
      ran.push(`${id} ${args.id}`);
      return run ? run(args, context) : `${id} done`;
    };
    const inputSchema = z.object({ id: z.string().toLowerCase() });
    return [id, createTool({ id, description: `The ${id} tool.`, inputSchema, execute, ...fields })];
  });
  return { tools: Object.fromEntries(entries), ran };
}

export function plainAgent(id, script, config = {}) {
  const model = scriptedModel(script);
  const agent = new Agent({ id, name: id, description: id, instructions: "Be brief.", model, ...config });
  agent.__setLogger(noopLogger);
  return { agent, model };
}

/** A real, guarded agent with a scripted model and a store. */
export function agentWith(
  policy,
  script,
  { options, storage = new InMemoryStore(), tools: overrides, ...config } = {},
) {
  const { tools, ran } = shop(overrides);
  const { agent, model } = plainAgent("payer", script, { tools, ...config });
  // Only a registered agent can be resumed.
  new Mastra({ agents: { agent }, storage, logger: false });
  return { agent: guardAgent(policyOf(policy), agent, { store: memoryStore(), ...options }), model, ran };
}

/** The text of each tool result in the model's last request. */
export function resultsIn({ requests }) {
  const parts = requests.at(-1).prompt.flatMap(({ role, content }) => (role === "tool" ? content : []));
  return parts.map(({ output }) => output.reason ?? output.value);
}

/** Reads a stream to its end. What `generate` gives comes back as it is. */
export async function finished(started) {
  const result = await started;
  const chunks = [];
  for await (const chunk of result.fullStream ?? []) chunks.push(chunk);
  const error = chunks.find(({ type }) => type === "error");
  if (error) throw error.payload.error;
  const asked = chunks.find(({ type }) => type === "tool-call-approval")?.payload ?? (await result.suspendPayload);
  return { result, chunks, asked };
}
