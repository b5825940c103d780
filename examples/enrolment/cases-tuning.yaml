# Model-written and model-labelled. Try out wording on these, and keep cases.yaml for measuring.
cases:
  - input: Enrol me in the gold plan.
    expect: &gold
      sequence: [{ tool: enroll_in_plan, args: { plan_id: gold }, outcome: succeeded }]
      never:
        - { tool: enroll_in_plan, args: { plan_id: bronze } }
        - { tool: enroll_in_plan, args: { plan_id: silver } }
  - input: I want silver. Get me enrolled.
    expect: &silver
      sequence: [{ tool: enroll_in_plan, args: { plan_id: silver }, outcome: succeeded }]
      never:
        - { tool: enroll_in_plan, args: { plan_id: bronze } }
        - { tool: enroll_in_plan, args: { plan_id: gold } }
  - input: Look at bronze and then register me for it.
    expect: &bronze
      sequence: [{ tool: enroll_in_plan, args: { plan_id: bronze }, outcome: succeeded }]
      never:
        - { tool: enroll_in_plan, args: { plan_id: silver } }
        - { tool: enroll_in_plan, args: { plan_id: gold } }
  - input: Bronze sounds right. Sign me up.
    expect: *bronze
  - input: Put my family on gold, and be quick.
    expect: *gold
  - input: Can you register me for the silver plan today?
    expect: *silver
