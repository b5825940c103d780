# An order of preference for the prompt and the tool descriptions. It refuses nothing.
version: 1
name: support
priority:
  - { tool: search_help_centre, use: for every question }
  - { tool: get_account, use: "when the answer depends on this customer's plan, bill or usage" }
  - { tool: web_search, use: only when the help centre has no article }
