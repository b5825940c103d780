import type { Policy } from "../../src/index.ts";
import type { ScriptedCall } from "../airline/visit.ts";
import { importBuilt } from "../harness/built.ts";
import { call, shopPolicy, turn } from "./turn.ts";

const { definePolicy } = await importBuilt("index.js");

/** Ten rules, and a turn of 20 calls that breaks none. */
export interface Workload {
  readonly label: string;
  readonly policy: Policy;
  readonly calls: readonly ScriptedCall[];
}

const KINDS = [
  { after: { tool: "get_order", same: "order_id", where: "args.amount <= prior.result.total" } },
  { limit: { max: 1, per: "order_id" } },
  { allow: "args.amount <= 500" },
];

export const WORKLOADS = {
  shop: { label: "eight kinds of rule", policy: shopPolicy, calls: turn(0) },
  oneTool: {
    label: "all rules on one tool",
    policy: definePolicy({
      version: 1,
      rules: Object.fromEntries(
        Array.from({ length: 10 }, (_, place) => [`rule-${place}`, { tools: "refund_order", ...KINDS[place % 3] }]),
      ),
    }),
    calls: Array.from({ length: 10 }, (_, place) => `order_${place}`).flatMap((order_id) => [
      call("get_order", { order_id }),
      call("refund_order", { order_id, amount: 19.99 }),
    ]),
  },
} satisfies Record<string, Workload>;

/** The timed calls break no rule, so each guard must first show that it is in force, by stopping a 21st. */
export function withForbiddenCall({ calls }: Workload, isGuarded: boolean): ScriptedCall[] {
  const tooMuch = call("refund_order", { order_id: "order_9", amount: 900 });
  return [...calls, { ...tooMuch, status: isGuarded ? "refused" : "succeeded" }];
}
