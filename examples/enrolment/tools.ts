import { tool } from "@langchain/core/tools";
import { z } from "zod";
import type { Ran } from "../shared/ran.ts";

const PLANS = [
  { plan_id: "bronze", monthly: 180, deductible: 6000, covers: "hospital stays" },
  { plan_id: "silver", monthly: 290, deductible: 3000, covers: "hospital stays, prescriptions" },
  { plan_id: "gold", monthly: 420, deductible: 500, covers: "hospital stays, prescriptions, dental" },
];

const planSchema = z.object({
  plan_id: z.string().trim().toLowerCase().describe("The id of the plan, such as silver"),
});
const findPlan = (id: string) => PLANS.find((plan) => plan.plan_id === id);

/** An insurer's tools. They know nothing of the policy. */
export function enrolmentTools() {
  const ran: Ran[] = [];
  const enrolments: string[] = [];

  const listPlans = tool(
    (args) => {
      ran.push({ tool: "list_insurance_plans", args });
      return JSON.stringify(PLANS.map(({ plan_id, monthly }) => ({ plan_id, monthly })));
    },
    {
      name: "list_insurance_plans",
      description: "List the insurance plans on offer, with their ids and monthly prices.",
      schema: z.object({}),
    },
  );

  const planDetails = tool(
    (args) => {
      ran.push({ tool: "get_plan_details", args });
      const plan = findPlan(args.plan_id);
      return plan ? JSON.stringify(plan) : `No plan has the id ${args.plan_id}.`;
    },
    { name: "get_plan_details", description: "Get the deductible and the cover of one plan.", schema: planSchema },
  );

  const enroll = tool(
    (args) => {
      ran.push({ tool: "enroll_in_plan", args });
      if (!findPlan(args.plan_id)) return `No plan has the id ${args.plan_id}.`;
      enrolments.push(args.plan_id);
      return `Enrolled in ${args.plan_id}.`;
    },
    { name: "enroll_in_plan", description: "Enrol the user in one plan. This starts billing.", schema: planSchema },
  );

  return { tools: [listPlans, planDetails, enroll], ran, enrolments };
}
