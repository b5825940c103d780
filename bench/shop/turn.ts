import { readFileSync } from "node:fs";
import type { ScriptedCall } from "../airline/visit.ts";
import { importBuilt } from "../harness/built.ts";

const { parsePolicy } = await importBuilt("index.js");

export const shopPolicy = parsePolicy(readFileSync(new URL("policy.yaml", import.meta.url), "utf8"));

export const OUTPUTS = {
  get_customer: JSON.stringify({ id: "customer_1", tier: "silver", since: "2021-06-02", open_orders: 10 }),
  search_help: "Damaged goods are refunded in full, and a replacement is sent by express post.",
  get_order: JSON.stringify({ status: "delivered", total: 120, items: [{ sku: "lamp-2", count: 2, price: 60 }] }),
  update_order: "Updated.",
  refund_order: "Refunded.",
  notify_customer: "Sent.",
  close_account: "Closed.",
};

export type ShopTool = keyof typeof OUTPUTS;

export function call(tool: ShopTool, args: ScriptedCall["args"]): ScriptedCall {
  return { tool, args, output: OUTPUTS[tool], status: "succeeded", refusedBy: undefined };
}

/** The 20 calls of one turn. They refund four of the same ten orders, and the next turn takes the next four. */
export function turn(number: number): ScriptedCall[] {
  const order = (offset: number): string => `order_${(number * 4 + offset) % 10}`;
  return [
    call("get_customer", { customer_id: "customer_1" }),
    call("search_help", { query: "refund for goods damaged in the post" }),
    ...[0, 1, 2, 3]
      .map(order)
      .flatMap((order_id) => [
        call("get_order", { order_id }),
        call("update_order", { order_id, note: "Arrived damaged." }),
        call("refund_order", { order_id, amount: 19.99 }),
        call("notify_customer", { order_id, text: "Your refund is on its way." }),
      ]),
    call("get_order", { order_id: order(4) }),
    call("search_help", { query: "how long a refund takes" }),
  ];
}
