version: 1
name: payments
rules:
  look-first:
    tools: pay
    after: { tool: get_invoice, same: invoice }
  ask-if-large:
    tools: pay
    when: args.amount > 100
    approve: true
  verified:
    tools: pay
    allow: context.verified
    mode: warn
