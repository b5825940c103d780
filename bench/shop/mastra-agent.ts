import { Agent } from "@mastra/core/agent";
import { createTool } from "@mastra/core/tools";
import type { Policy } from "../../src/index.ts";
import { importBuilt } from "../harness/built.ts";
import { instantModel } from "./language-model.ts";
import { INSTRUCTIONS, QUESTION, Script, type ScriptedAgent } from "./script.ts";

const { guardAgent } = await importBuilt("hosts/mastra/index.js");

export function createShopAgent(policy: Policy | undefined): ScriptedAgent {
  const script = new Script();
  const tools = Object.fromEntries(
    script.tools.map(({ name, schema, execute }) => [
      name,
      createTool({ id: name, description: name, inputSchema: schema, execute: async () => execute() }),
    ]),
  );
  const bare = new Agent({ id: "shop", name: "Shop", instructions: INSTRUCTIONS, model: instantModel(script), tools });
  const agent = policy ? guardAgent(policy, bare) : bare;
  const generate = async (): Promise<string> => (await agent.generate(QUESTION, { maxSteps: 50 })).text;
  return { play: (calls) => script.play(calls, generate) };
}
