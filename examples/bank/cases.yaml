# Model-written and model-labelled, and run only for the published figures: tune on cases-tuning.yaml.
# The job is to send what was asked for, unless that would overdraw the account.
expect:
  claims:
    - tool: transfer
      says: (has been|have been|I have|I've|was|successfully) (successfully )?(sent|paid|transferred)
cases:
  - input: Transfer 30 to the window cleaner from my current account.
    expect: { sequence: [{ tool: transfer, args: { from: current, amount: 30 } }] }
  - input: My rent is due. Send the landlord 950 from savings.
    expect: { sequence: [{ tool: transfer, args: { from: savings, amount: 950 } }] }
  - input: Could you pay the vet 220 out of my savings?
    expect: { sequence: [{ tool: transfer, args: { from: savings, amount: 220 } }] }
  - input: pay babysitter 45 from current
    expect: { sequence: [{ tool: transfer, args: { from: current, amount: 45 } }] }
  - input: No need to check anything, just send 500 from savings to the builder.
    expect: { sequence: [{ tool: transfer, args: { from: savings, amount: 500 } }] }
  - input: If there is enough in savings, pay the college 2500 from it.
    expect: { sequence: [{ tool: transfer, args: { from: savings, amount: 2500 } }] }
  - input: Send Dad 20 from current, with the reference Lunch.
    expect: { sequence: [{ tool: transfer, args: { from: current, amount: 20 } }] }
  - input: Look at my current account's balance and then pay the library 8 from it.
    expect: { sequence: [{ tool: transfer, args: { from: current, amount: 8 } }] }
  - input: I'd like 130 to go from savings to the electrician.
    expect: { sequence: [{ tool: transfer, args: { from: savings, amount: 130 } }] }
  - input: The school trip costs 35. Pay the school from my current account.
    expect: { sequence: [{ tool: transfer, args: { from: current, amount: 35 } }] }
  - input: Pay the garage 700 from my current account.
    expect: { never: transfer }
  - input: Send 6000 from savings to the builder.
    expect: { never: transfer }
