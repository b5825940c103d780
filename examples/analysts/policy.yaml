version: 1
name: analysts
rules:
  research-first:
    tools: "*"
    first: turn
  three-lookups:
    tools: "*"
    limit: { max: 3, scope: turn }
finish:
  signal: { marker: FINAL PREDICTION, values: ["YES", "NO"], required: false }
  table: end
  maxSteps: 4
