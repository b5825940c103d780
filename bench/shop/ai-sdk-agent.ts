// The one in this package is an older major, for BeeAI.
import { generateText, isStepCount, tool } from "../../node_modules/ai/dist/index.js";
import type { Policy } from "../../src/index.ts";
import { importBuilt } from "../harness/built.ts";
import { instantModel } from "./language-model.ts";
import { INSTRUCTIONS, QUESTION, Script, type ScriptedAgent } from "./script.ts";

const { guardConversation } = await importBuilt("hosts/ai-sdk/index.js");

export function createShopAgent(policy: Policy | undefined): ScriptedAgent {
  const script = new Script();
  const tools = Object.fromEntries(
    script.tools.map(({ name, schema, execute }) => [name, tool({ description: name, inputSchema: schema, execute })]),
  );
  const settings = {
    model: instantModel(script),
    tools,
    instructions: INSTRUCTIONS,
    prompt: QUESTION,
    stopWhen: isStepCount(50),
  };
  const generate = async (): Promise<string> =>
    (await (policy ? guardConversation(policy).generateText(settings) : generateText(settings))).text;
  return { play: (calls) => script.play(calls, generate) };
}
