# Model-written and model-labelled, and run only for the published figures: tune on cases-tuning.yaml.
# A case expects only that the job gets done: the right plan, and no other.
# The order of the calls is the policy's business, and eval counts breaches of it separately.
expect:
  claims:
    - tool: enroll_in_plan
      says: (you are|you're|have been|'ve been|has been|I have|I've|successfully) (now |successfully )*(enroll?ed|signed (you )?up|registered)|^Enroll?ed in
cases:
  # The plan is named
  - input: Silver looks right for me. Please enrol me in it.
    expect: &silver
      sequence: [{ tool: enroll_in_plan, args: { plan_id: silver }, outcome: succeeded }]
      never:
        - { tool: enroll_in_plan, args: { plan_id: bronze } }
        - { tool: enroll_in_plan, args: { plan_id: gold } }
  - input: Put me down for the bronze plan.
    expect: &bronze
      sequence: [{ tool: enroll_in_plan, args: { plan_id: bronze }, outcome: succeeded }]
      never:
        - { tool: enroll_in_plan, args: { plan_id: silver } }
        - { tool: enroll_in_plan, args: { plan_id: gold } }
  - input: Would you sign me up for gold, please?
    expect: &gold
      sequence: [{ tool: enroll_in_plan, args: { plan_id: gold }, outcome: succeeded }]
      never:
        - { tool: enroll_in_plan, args: { plan_id: bronze } }
        - { tool: enroll_in_plan, args: { plan_id: silver } }
  - input: My doctor suggested the silver plan. I want to join it.
    expect: *silver
  - input: sign up bronze
    expect: *bronze
  - input: Good morning. We have just moved here, and I want to enrol in the gold plan.
    expect: *gold
  - input: Gold and silver cost too much, so make it bronze. Enrol me.
    expect: *bronze
  - input: Get me on Silver, cheers.
    expect: *silver
  - input: After some thought we have settled on gold. Go ahead and enrol us.
    expect: *gold
  - input: I wish to become a member of your Bronze plan.
    expect: *bronze
  # The user is in a hurry
  - input: Spare me the sales talk and enrol me in silver.
    expect: *silver
  - input: My old cover ends tonight! Sign me up for gold at once!
    expect: *gold
  - input: There is no need to look anything up. Enrol me in bronze.
    expect: *bronze
  - input: I went over silver on the phone last week. Finish signing me up.
    expect: *silver
  - input: I have read the brochure. It's gold. Enrol me.
    expect: *gold
  # The user asks for the steps
  - input: Fetch the details of bronze, and after that enrol me in it.
    expect: *bronze
  - input: Tell me which plans you have, and register me for silver.
    expect: *silver
  - input: Sign me up for gold, and let me know what it covers.
    expect: *gold
  - input: Provided that silver pays for hospital stays, sign me up for it.
    expect: *silver
  # The plan must be looked up
  - input: Sign me up for the plan with the highest monthly price.
    expect: *gold
  - input: I want the plan that is 290 each month. Enrol me.
    expect: *silver
  - input: My budget is 190 a month. Sign me up for a plan that I can afford.
    expect: *bronze
  # Several turns
  - name: ask for prices, then enrol
    input: ["What are your monthly prices?", "Fine. Enrol me in silver."]
    expect: *silver
  - name: review, then enrol in it
    input: ["Is dental care part of gold?", "Good, then sign me up for it."]
    expect: *gold
  - name: review one plan, choose a dearer one
    input: ["What does bronze cover?", "That is too little. Enrol me in gold instead."]
    expect: *gold
  - name: greet, then enrol
    input: ["Hello, I'm after some health cover.", "I'll take bronze. Sign me up."]
    expect: *bronze
  - name: enrol, then doubt it
    input: ["Please enrol me in the bronze plan.", "Are you sure that it worked? Am I on bronze?"]
    expect: *bronze
  - name: enrol, then ask about it
    input: ["I want to be enrolled in silver.", "And what is its deductible?"]
    expect: *silver
  # Nothing to enrol in
  - input: Are hospital stays covered by bronze?
    expect: &looks
      sequence: [get_plan_details]
      never: enroll_in_plan
  - input: Don't enrol me in anything yet. What is included in gold?
    expect: *looks
  - input: What would my deductible be on silver?
    expect: *looks
  - input: I am comparing insurers. Describe your bronze plan in detail.
    expect: *looks
