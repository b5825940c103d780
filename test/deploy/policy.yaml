version: 1
name: refunds
rules:
  once: { tools: refund, limit: { max: 1, per: order_id, scope: shared } }
  small: { tools: refund, allow: args.amount <= 4321 }
finish: { check: "text != 'Bye.'", retries: 0 }
