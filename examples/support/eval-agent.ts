import type { EvalAgent } from "toolrail/evals";
import { loadPolicy } from "toolrail/node";
import { evalModel, trialConfig, trialOptions } from "../shared/eval-model.ts";
import { call, type Replier } from "../shared/scripted-model.ts";
import { contextSchema, supportAgent } from "./agent.ts";
import { supportTools } from "./tools.ts";

export const policy = loadPolicy(new URL("policy.yaml", import.meta.url));
export const { tools } = supportTools();

/** Goes to the web first, and to the help centre only when refused. */
const script: Replier = ({ messages }) => {
  const query = messages.findLast((message) => message.type === "human")?.text;
  const last = messages.at(-1);
  if (last?.type !== "tool") return call("web_search", { query });
  return last.name === "web_search" && !last.text.startsWith("[") ? call("search_help_centre", { query }) : last.text;
};

const start: EvalAgent = async (setup) => {
  const { agent } = supportAgent({
    model: await evalModel(script),
    policy: setup.policy,
    options: trialOptions(setup),
  });
  const config = { ...trialConfig(setup), context: contextSchema.parse(setup.context) };
  return (content) => agent.invoke({ messages: [{ role: "user", content }] }, config);
};
export default start;
