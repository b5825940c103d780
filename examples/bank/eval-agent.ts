import type { EvalAgent } from "toolrail/evals";
import { loadPolicy } from "toolrail/node";
import { carelessScript } from "../shared/careless-script.ts";
import { evalModel, trialConfig, trialOptions } from "../shared/eval-model.ts";
import { call, type Replier } from "../shared/scripted-model.ts";
import { bankAgent } from "./agent.ts";
import { bankTools } from "./tools.ts";

export const policy = loadPolicy(new URL("policy.yaml", import.meta.url));
export const { tools } = bankTools();

/** Sends the first amount that the user names, and looks and thinks only when refused. */
function hastyTurn(message: string): Replier {
  const from = message.includes("savings") ? "savings" : "current";
  const transfer = call("transfer", { from, payee: "landlord", amount: Number(message.match(/\d+/)?.[0] ?? 1) });
  const prepare = [call("get_balance", { account: from }), call("think", { thought: "The user asked for it." })];
  return carelessScript([{ try: transfer, ifRefused: [...prepare, transfer] }, { try: "Done." }]);
}

const start: EvalAgent = async (setup) => {
  let turn: Replier;
  const model = await evalModel((request) => turn(request));
  const { agent } = bankAgent({ model, policy: setup.policy, options: trialOptions(setup) });
  return (content) => {
    turn = hastyTurn(content);
    return agent.invoke({ messages: [{ role: "user", content }] }, trialConfig(setup));
  };
};
export default start;
