import { fileURLToPath } from "node:url";
import { loadPolicy } from "toolrail/node";
import { describe, expect, it } from "vitest";
import { carelessScript } from "../shared/careless-script.ts";
import { send } from "../shared/chat.ts";
import { formatCall } from "../shared/ran.ts";
import { call, ScriptedModel } from "../shared/scripted-model.ts";
import { enrolmentAgent } from "./agent.ts";
import { enrolmentGraph } from "./graph.ts";
import { moves, user } from "./script.ts";

const policy = loadPolicy(fileURLToPath(new URL("policy.yaml", import.meta.url)));
const list = call("list_insurance_plans");
const review = (plan_id) => call("get_plan_details", { plan_id });
const enroll = (plan_id) => call("enroll_in_plan", { plan_id });

describe.each([
  ["createAgent", enrolmentAgent],
  ["StateGraph", enrolmentGraph],
])("enrolment on %s", (_, build) => {
  it("without the policy, enrols too early, in the wrong plan, and twice", async () => {
    const { agent, enrolments } = build({ model: new ScriptedModel(carelessScript(moves)) });
    await send(agent, user);
    expect(enrolments).toEqual(["bronze", "gold", "silver", "silver"]);
  });

  it("with it, enrols once, in a plan that it has reviewed", async () => {
    const model = new ScriptedModel(carelessScript(moves));
    const { agent, ran } = build({ model, policy });
    await send(agent, user);
    const expected = [list, review("bronze"), review("silver"), review("gold"), enroll("silver")];
    expect(ran.map(formatCall)).toEqual(expected.map(formatCall));
    const refusals = model.requests.at(-1).messages.filter(({ status }) => status === "error");
    expect(refusals.map(({ text }) => text)).toEqual([
      expect.stringContaining("list_insurance_plans({}) returned"),
      expect.stringContaining('get_plan_details({"plan_id":"gold"}) returned'),
      expect.not.stringContaining("get_plan_details"),
    ]);
  });

  it("does not enrol again in a later turn", async () => {
    const model = new ScriptedModel([[list, review("gold")], enroll("gold"), "Done.", enroll("gold"), "I can't."]);
    const { agent, enrolments } = build({ model, policy });
    await send(agent, "Gold, please.");
    await send(agent, "Once more.");
    expect(enrolments).toEqual(["gold"]);
  });

  it("takes no review from the same batch, or of a plan that does not exist", async () => {
    const model = new ScriptedModel([list, [review("gold"), enroll("gold")], review("tin"), enroll("tin"), "Sorry."]);
    const { agent, enrolments } = build({ model, policy });
    await send(agent, "Be quick.");
    expect([enrolments, model.requests.length]).toEqual([[], 5]);
  });

  it("matches plans as the tool's schema spells them", async () => {
    const model = new ScriptedModel([[list, review(" GOLD ")], enroll("Gold"), "Done."]);
    const { agent, enrolments } = build({ model, policy });
    await send(agent, "Gold, please.");
    expect(enrolments).toEqual(["gold"]);
  });
});
