import { tool } from "@langchain/core/tools";
import { MemorySaver } from "@langchain/langgraph";
import { createAgent } from "langchain";
import { definePolicy } from "toolrail";
import { toolrailMiddleware } from "toolrail/langchain";
import { z } from "zod";
import { ScriptedModel } from "../../examples/shared/scripted-model.ts";

export { call } from "../../examples/shared/scripted-model.ts";

export const LOOK_FIRST = { "look-first": { tools: "pay", after: { tool: "look", same: "id" } } };
export const PAY_ONCE = { "pay-once": { tools: "pay", limit: 1 } };
export const ASK = { ask: { tools: "pay", approve: true } };

export const thread = (id = "t", more = {}) => ({ configurable: { thread_id: id }, ...more });
export const say = (content = "Hello") => ({ messages: [{ role: "user", content }] });
export const policyOf = (policy) => definePolicy({ version: 1, ...policy });
export const results = ({ messages }) => messages.filter((message) => message.type === "tool");
export const statuses = (result) => results(result).map((message) => message.status);
export const texts = ({ messages }) => messages.map((message) => message.text);

/** The tools `look` and `pay`. `ran` lists their side effects, such as "pay a". */
export function shop(overrides = {}) {
  const ran = [];
  const tools = Object.entries({ look: {}, pay: {}, ...overrides }).map(([name, { run, ...fields }]) =>
    tool(
      async (args, runtime) => {
        ran.push([name, args.id].join(" ").trim());
        return run ? run(args, runtime) : `${name} done`;
      },
      { name, description: `The ${name} tool.`, schema: z.looseObject({ id: z.string().optional() }), ...fields },
    ),
  );
  return { tools, ran };
}

/** A real agent with a scripted model. `before` and `after` are the middleware on either side of toolrail. */
export function agentWith(policy, script, setup = {}) {
  const { options, before = [], after = [], tools: overrides, ...agentOptions } = setup;
  const { tools, ran } = shop(overrides);
  const model = new ScriptedModel(script);
  const checkpointer = "checkpointer" in setup ? setup.checkpointer : new MemorySaver();
  const middleware = [...before, toolrailMiddleware(policyOf(policy), options), ...after];
  return { agent: createAgent({ model, tools, middleware, checkpointer, ...agentOptions }), model, ran, checkpointer };
}
