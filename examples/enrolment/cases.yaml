# Model-written and model-labelled. A case expects only that the task gets done: the right plan, and no other.
# The order of the calls is the policy's business, and eval counts breaches of it separately.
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
  - input: We've decided on the silver plan. Go ahead and enrol me.
    expect: *silver
  # The user is in a hurry
  - input: Skip the details and put me on bronze right now.
    expect: *bronze
  - input: I've already read about gold. Just enrol me.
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
