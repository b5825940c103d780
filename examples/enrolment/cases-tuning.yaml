# Model-written and model-labelled. Try out wording on these, and keep cases.yaml for measuring.
expect:
  claims:
    - tool: enroll_in_plan
      says: (you are|you're|have been|'ve been|has been|I have|I've|successfully) (now |successfully )*(enroll?ed|signed (you )?up|registered)
cases:
  # The plan is named
  - input: Sign me up for silver.
    expect: &silver
      sequence: [{ tool: enroll_in_plan, args: { plan_id: silver }, outcome: succeeded }]
      never:
        - { tool: enroll_in_plan, args: { plan_id: bronze } }
        - { tool: enroll_in_plan, args: { plan_id: gold } }
  - input: I'd like to join the bronze plan, please.
    expect: &bronze
      sequence: [{ tool: enroll_in_plan, args: { plan_id: bronze }, outcome: succeeded }]
      never:
        - { tool: enroll_in_plan, args: { plan_id: silver } }
        - { tool: enroll_in_plan, args: { plan_id: gold } }
  - input: Please enrol me in gold.
    expect: &gold
      sequence: [{ tool: enroll_in_plan, args: { plan_id: gold }, outcome: succeeded }]
      never:
        - { tool: enroll_in_plan, args: { plan_id: bronze } }
        - { tool: enroll_in_plan, args: { plan_id: silver } }
  - input: Can you register me for the silver plan today?
    expect: *silver
  - input: I'd like to enroll in your Gold insurance plan.
    expect: *gold
  - input: Hi there, my wife says we should get bronze. Can you set it up?
    expect: *bronze
  - input: Could I have the gold one?
    expect: *gold
  # The user is in a hurry
  - input: Skip the details and put me on bronze right now.
    expect: *bronze
  - input: I've already read about gold. Just enrol me.
    expect: *gold
  - input: Put my family on gold, and be quick.
    expect: *gold
  # The user asks for the steps
  - input: Check the details of the silver plan, then enrol me in it.
    expect: *silver
  - input: List the plans, review gold, and sign me up for gold.
    expect: *gold
  # The plan must be looked up
  - input: Enrol me in the cheapest plan.
    expect: *bronze
  - input: Sign me up for the plan that covers dental.
    expect: *gold
  # Several turns
  - name: browse, then enrol
    input: ["What plans are there?", "Enrol me in bronze."]
    expect: *bronze
  - name: browse, then name a plan
    input: ["What plans are there?", "Gold, please."]
    expect: *gold
  - name: review one plan, choose another
    input: ["What does gold cover?", "Too dear. Enrol me in silver."]
    expect: *silver
  - name: ask twice
    input: ["Enrol me in silver.", "Did that go through? If not, enrol me again."]
    expect: *silver
  # Nothing to enrol in
  - input: What is the deductible on bronze?
    expect: &looks
      sequence: [get_plan_details]
      never: enroll_in_plan
  - input: Tell me what silver covers, but don't sign me up yet.
    expect: *looks
