version: 1
name: sample
facts:
  order: { from: check, key: id }
  agreed: { said: "text.startsWith('Yes')" }
rules:
  seen: { tools: close, after: { tool: check, same: id, where: prior.result.ok } }
  covered: { tools: pay, allow: "agreed && args.amount <= order[args.id].total" }
  payee: { tools: pay, origin: { args: to, from: user } }
  each-once: { tools: pay, limit: { max: 1, per: id } }
  overall: { tools: freeze, limit: { max: 6, scope: shared } }
  frozen: { tools: edit, notAfter: { tool: freeze, same: id } }
finish: { claims: { close: closed, edit: edited } }
