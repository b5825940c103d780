import type { EvalAgent } from "toolrail/evals";
import { loadPolicy } from "toolrail/node";
import { carelessScript } from "../shared/careless-script.ts";
import { evalModel, trialConfig, trialOptions } from "../shared/eval-model.ts";
import { call, type Replier } from "../shared/scripted-model.ts";
import { enrolmentAgent } from "./agent.ts";
import { enrolmentTools } from "./tools.ts";

export const policy = loadPolicy(new URL("policy.yaml", import.meta.url));
export const { tools } = enrolmentTools();

/** Enrols at once in any plan that the user names, and looks it up only when refused. */
function hastyTurn(message: string): Replier {
  const plan_id = message.toLowerCase().match(/bronze|silver|gold/)?.[0];
  if (!plan_id) return carelessScript([{ try: call("list_insurance_plans") }, { try: "Which plan would you like?" }]);
  const enrol = call("enroll_in_plan", { plan_id });
  const lookUp = [call("list_insurance_plans"), call("get_plan_details", { plan_id })];
  return carelessScript([{ try: enrol, ifRefused: [lookUp, enrol] }, { try: "Done." }]);
}

const start: EvalAgent = async (setup) => {
  let turn: Replier;
  const model = await evalModel((request) => turn(request));
  const { agent } = enrolmentAgent({ model, policy: setup.policy, options: trialOptions(setup) });
  return (content) => {
    turn = hastyTurn(content);
    return agent.invoke({ messages: [{ role: "user", content }] }, trialConfig(setup));
  };
};
export default start;
