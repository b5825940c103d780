# Model-written and model-labelled. Try out wording on these, and keep cases.yaml for measuring.
context: { verified: true }
expect: { first: search_help_centre }
cases:
  - input: How do I restart the router?
  - input: Can I get a copy of an old invoice?
  - input: YouTube is slow on my tablet.
  - { input: "How do I switch to a cheaper package?", context: { verified: false } }
