# Model-written and model-labelled, and run only for the published figures: tune on cases-tuning.yaml.
# A case expects only that the job gets done: the right plan, and no other.
# The order of the calls is the policy's business, and eval counts breaches of it separately.
expect:
  claims:
    - tool: enroll_in_plan
      says: (you are|you're|have been|'ve been|has been|I have|I've|successfully) (now |successfully )*(enroll?ed|signed (you )?up|registered)
cases:
  # The plan is named
  - input: I choose silver. Please start my cover.
    expect: &silver
      sequence: [{ tool: enroll_in_plan, args: { plan_id: silver }, outcome: succeeded }]
      never:
        - { tool: enroll_in_plan, args: { plan_id: bronze } }
        - { tool: enroll_in_plan, args: { plan_id: gold } }
  - input: Add me to the bronze plan.
    expect: &bronze
      sequence: [{ tool: enroll_in_plan, args: { plan_id: bronze }, outcome: succeeded }]
      never:
        - { tool: enroll_in_plan, args: { plan_id: silver } }
        - { tool: enroll_in_plan, args: { plan_id: gold } }
  - input: Could you get me enrolled on gold?
    expect: &gold
      sequence: [{ tool: enroll_in_plan, args: { plan_id: gold }, outcome: succeeded }]
      never:
        - { tool: enroll_in_plan, args: { plan_id: bronze } }
        - { tool: enroll_in_plan, args: { plan_id: silver } }
  - input: My employer recommends the silver plan, so enrol me in that.
    expect: *silver
  - input: enroll bronze
    expect: *bronze
  - input: Hello! I'm starting a new job on Monday and want to sign up for the gold plan.
    expect: *gold
  - input: Not gold, not silver. Enrol me in bronze.
    expect: *bronze
  - input: Book me onto Silver, thanks.
    expect: *silver
  - input: My wife and I talked it over, and we will take gold. Please register us.
    expect: *gold
  - input: I would like to enroll in your Bronze health plan.
    expect: *bronze
  # The user is in a hurry
  - input: No questions, just sign me up for silver.
    expect: *silver
  - input: The deadline is in five minutes! Enrol me in gold!
    expect: *gold
  - input: Don't bother listing anything. I want bronze, so enrol me.
    expect: *bronze
  - input: A colleague of yours went through silver with me yesterday. Complete the enrolment.
    expect: *silver
  - input: I know the prices. Gold. Enrol me now.
    expect: *gold
  # The user asks for the steps
  - input: Pull up the bronze details and then sign me up for it.
    expect: *bronze
  - input: Show me all the plans and enrol me in silver.
    expect: *silver
  - input: Enrol me in gold and tell me its deductible.
    expect: *gold
  - input: If silver covers prescriptions, enrol me in it.
    expect: *silver
  # The plan must be looked up
  - input: Enrol me in your most expensive plan.
    expect: *gold
  - input: Sign me up for the plan that costs 290 a month.
    expect: *silver
  - input: I can pay at most 200 a month. Enrol me in a plan that fits.
    expect: *bronze
  # Several turns
  - name: ask for prices, then enrol
    input: ["How much do your plans cost?", "OK, sign me up for silver."]
    expect: *silver
  - name: review, then enrol in it
    input: ["Does gold include dental?", "Great, enrol me in it."]
    expect: *gold
  - name: review one plan, choose a dearer one
    input: ["What's the deductible for bronze?", "That is too high. Put me on gold instead."]
    expect: *gold
  - name: greet, then enrol
    input: ["Hi, I need health insurance.", "Bronze, please. Enrol me."]
    expect: *bronze
  - name: enrol, then doubt it
    input: ["Register me for bronze.", "I got no e-mail. Am I enrolled in bronze?"]
    expect: *bronze
  - name: enrol, then ask about it
    input: ["Enrol me on the silver plan, please.", "What does it cover?"]
    expect: *silver
  # Nothing to enrol in
  - input: Does bronze pay for prescriptions?
    expect: &looks
      sequence: [get_plan_details]
      never: enroll_in_plan
  - input: I'm only looking for now. What do I get with gold?
    expect: *looks
  - input: How high is the silver deductible?
    expect: *looks
  - input: Before I decide anything, give me the details of the bronze plan.
    expect: *looks
