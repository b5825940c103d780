# Think before what can't be undone.
version: 1
name: bank
readOnly: get_balance
rules:
  balance-first:
    tools: transfer
    after:
      tool: get_balance
      same: { value: args.from, as: prior.args.account }
      consume: true
  think-before-transfer:
    tools: transfer
    think: true
