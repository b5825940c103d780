import { Agent, type Model, Runner, setTracingDisabled, tool, Usage } from "@openai/agents-core";
import type { Policy } from "../../src/index.ts";
import { importBuilt } from "../harness/built.ts";
import { ANSWER, INSTRUCTIONS, QUESTION, Script, type ScriptedAgent } from "./script.ts";

const { guardConversation } = await importBuilt("hosts/openai-agents/index.js");

setTracingDisabled(true);

function instantModel(script: Script): Model {
  return {
    async getResponse() {
      const next = script.next();
      return {
        usage: new Usage(),
        output: [
          next
            ? { type: "function_call", callId: next.id, name: next.tool, arguments: JSON.stringify(next.args) }
            : {
                type: "message",
                role: "assistant",
                status: "completed",
                content: [{ type: "output_text", text: ANSWER }],
              },
        ],
      };
    },
    getStreamedResponse() {
      throw new Error("The benchmark does not stream.");
    },
  };
}

export function createShopAgent(policy: Policy | undefined): ScriptedAgent {
  const script = new Script();
  const tools = script.tools.map(({ name, schema, execute }) =>
    tool({ name, description: name, parameters: schema, execute }),
  );
  const agent = new Agent({ name: "Shop", instructions: INSTRUCTIONS, model: instantModel(script), tools });
  const runner = new Runner({ tracingDisabled: true });
  const run = async (): Promise<unknown> =>
    (await (policy ? guardConversation(policy, { runner }) : runner).run(agent, QUESTION, { maxTurns: 50 }))
      .finalOutput;
  return { play: (calls) => script.play(calls, run) };
}
