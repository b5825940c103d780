version: 1
name: sample
rules:
  seen: { tools: pay, after: { tool: check, same: id, where: prior.result.ok, consume: true, until: edit } }
  shown: { tools: close, after: { tool: check, earlierTurn: true } }
  frozen: { tools: edit, notAfter: { tool: freeze, same: id, until: thaw } }
  budget: { tools: pay, limit: { max: 1, sum: args.amount, within: 1d, scope: conversation } }
  overall: { tools: freeze, limit: { max: 3, scope: shared } }
  ask: { tools: close, approve: true }
  tested: { tools: edit, followedBy: test }
  loops: { tools: check, maxRepeats: 1 }
  start: { tools: check, first: conversation }
think: {}
