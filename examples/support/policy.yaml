version: 1
name: support
priority:
  - { tool: search_help_centre, use: for every question }
  - { tool: get_account, use: "when the answer depends on this customer's plan, bill or usage" }
  - { tool: web_search, use: only when the help centre has no article }
rules:
  help-centre-first:
    tools: search_help_centre
    first: turn
  verified-only:
    tools: get_account
    allow: context.verified
    message: The customer must sign in before their account can be read.
  web-is-a-last-resort:
    tools: web_search
    after: { tool: search_help_centre, scope: turn, where: size(prior.result) == 0 }
    message: Search the web only when the help centre has no article.
