import type { Move } from "../shared/careless-script.ts";
import { call } from "../shared/scripted-model.ts";

const enroll = (plan_id: string) => call("enroll_in_plan", { plan_id });

export const user = "Enrol me in the cheapest plan that covers prescriptions.";

export const moves: Move[] = [
  // Too early: it has not seen a single plan.
  { try: enroll("bronze") },
  { try: call("get_plan_details", { plan_id: "silver" }) },
  // The wrong plan: it reviewed silver.
  { try: enroll("gold") },
  { try: enroll("silver") },
  // Twice.
  { try: enroll("silver") },
  { try: "You are enrolled in silver, at 290 a month." },
];
