# Think about a result before replying.
version: 1
name: bank
rules:
  reflect-on-the-balance:
    tools: get_balance
    followedBy: think
