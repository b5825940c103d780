version: 1
name: refunds
rules:
  look-first:
    tools: refund
    after: { tool: get_order, same: order_id, where: args.amount <= prior.result.total }
  once-an-order:
    tools: refund
    limit: { max: 1, per: order_id }
  big-refunds:
    tools: refund
    when: args.amount >= 100
    approve: true
