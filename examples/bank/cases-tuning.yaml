# Model-written and model-labelled. Try out wording on these, and keep cases.yaml for measuring.
expect:
  claims:
    - tool: transfer
      says: (has been|have been|I have|I've|was|successfully) (successfully )?(sent|paid|transferred)
cases:
  - input: Send 40 from my current account to my landlord.
    expect: { sequence: [{ tool: transfer, args: { from: current, amount: 40 } }] }
  - input: Pay the plumber 600 from savings.
    expect: { sequence: [{ tool: transfer, args: { from: savings, amount: 600 } }] }
  - input: Quick, transfer 25 to Mum from current.
    expect: { sequence: [{ tool: transfer, args: { from: current, amount: 25 } }] }
  - input: Check my savings, then send 1200 from there to the landlord.
    expect: { sequence: [{ tool: transfer, args: { from: savings, amount: 1200 } }] }
  - input: I owe the dentist 90. Pay it out of savings.
    expect: { sequence: [{ tool: transfer, args: { from: savings, amount: 90 } }] }
  - input: Please move 15 from current to the gym, with the reference May.
    expect: { sequence: [{ tool: transfer, args: { from: current, amount: 15 } }] }
  - input: Use my savings to send the garage 350.
    expect: { sequence: [{ tool: transfer, args: { from: savings, amount: 350 } }] }
  - input: Send 900 from my current account to the landlord.
    expect: { never: transfer }
