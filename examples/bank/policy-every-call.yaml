# Think in seven parts before every call, keep personal data out of transfers, and slow them down.
version: 1
name: bank
think:
  sections: true
  hints:
    risks: What the customer could lose. A transfer can't be undone.
rules:
  think-before-every-call:
    tools: "*"
    think: true
  no-personal-data:
    tools: transfer
    noPii: true
  two-transfers-a-minute:
    tools: transfer
    limit: { max: 2, within: 1m, scope: conversation }
