# Ten rules of eight kinds. The script in turn.ts keeps them all.
version: 1
name: shop
rules:
  know-the-customer: { tools: get_customer, first: turn }
  read-before-changing: { tools: update_order, after: { tool: get_order, same: order_id } }
  refund-what-was-paid:
    tools: refund_order
    after: { tool: get_order, same: order_id, where: args.amount <= prior.result.total }
  small-refunds-only: { tools: refund_order, allow: args.amount <= 500 }
  one-refund-an-order: { tools: refund_order, limit: { max: 1, per: order_id, scope: turn } }
  refund-budget: { tools: refund_order, limit: { max: 10000, sum: args.amount } }
  no-changes-after-closing: { tools: update_order, notAfter: close_account }
  tell-the-customer: { tools: refund_order, followedBy: { tool: notify_customer, same: order_id } }
  no-personal-data-in-searches: { tools: search_help, noPii: true }
  no-loops: { tools: "*", maxRepeats: 2 }
