# A selector picks groups once a turn. Tools outside its pick are blocked.
version: 1
name: support
select:
  always: [search_help_centre]
  groups:
    account: { about: "this customer's plan, bills and usage", tools: [get_account] }
    outside: { about: "other companies' devices and services", tools: [web_search] }
rules:
  verified-only:
    tools: get_account
    allow: context.verified
