// A shop's returns desk. Nothing here knows of toolrail.
import { tool } from "ai";
import { z } from "zod";

const ORDERS = {
  "A-1": { item: "kettle", status: "delivered", total: 39 },
  "A-2": { item: "desk lamp", status: "in transit", total: 64 },
};
const order = z.object({ order_id: z.string() });

function act(what) {
  console.log(`  [shop] ${what}`);
  return what;
}

export const tools = {
  get_order: tool({
    description: "Look up an order.",
    inputSchema: order,
    execute: ({ order_id }) => ORDERS[order_id] ?? "Error: there is no such order.",
  }),
  search_help: tool({
    description: "Search the help centre.",
    inputSchema: z.object({ query: z.string() }),
    execute: () => "Returns are free for 30 days.",
  }),
  refund_order: tool({
    description: "Pay back money for an order.",
    inputSchema: order.extend({ amount: z.number() }),
    execute: ({ order_id, amount }) => act(`Refunded ${amount} for ${order_id}.`),
  }),
  cancel_order: tool({
    description: "Cancel an order.",
    inputSchema: order,
    execute: ({ order_id }) => act(`Cancelled ${order_id}.`),
  }),
  send_voucher: tool({
    description: "Send the customer a voucher.",
    inputSchema: z.object({ amount: z.number() }),
    execute: ({ amount }) => act(`Sent a voucher for ${amount}.`),
  }),
};
