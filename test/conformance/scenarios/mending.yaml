tools: [list_plans, get_plan, get_price, enroll, save_draft]
policy:
  version: 1
  readOnly: [list_plans, "get_*"]
  rules:
    listed: { tools: enroll, after: list_plans }
    review: { tools: enroll, after: { tool: get_plan, same: plan_id, where: prior.result.open } }
    once: { tools: enroll, limit: 1 }
scenarios:
  - name: the lookups are made, and the refused call runs only when the model makes it again
    steps:
      - plan: { blocked: [] }
      - call: enroll
        args: { plan_id: gold }
        refused: [listed, review]
        mended:
          - { call: list_plans, result: "gold, silver" }
          - { call: get_plan, args: { plan_id: gold }, result: { open: true } }
      - { call: enroll, args: { plan_id: gold } }

  - name: a lookup that fails unlocks nothing, and the advice says so
    steps:
      - { call: list_plans }
      - call: enroll
        args: { plan_id: tin }
        refused: [review]
        mended: [{ call: get_plan, args: { plan_id: tin }, throws: true }]
        stillRefused: [review]
      - { call: list_plans }

  - name: a result that does not allow the call is shown with the reason
    steps:
      - { call: list_plans }
      - call: enroll
        args: { plan_id: gold }
        refused: [review]
        mended: [{ call: get_plan, args: { plan_id: gold }, result: { open: false } }]
        stillRefused: [review]
      - { call: enroll, args: { plan_id: gold }, refused: [review], fix: [] }

  - name: nothing is looked up for a call that another rule refuses for good
    steps:
      - { call: list_plans }
      - { call: get_plan, args: { plan_id: gold }, result: { open: true } }
      - { call: enroll, args: { plan_id: gold } }
      - { call: enroll, args: { plan_id: silver }, refused: [review, once] }
      - { call: list_plans }

  - name: a lookup that the batch or another refusal has made is not made again
    steps:
      - batch:
          - { call: get_plan, args: { plan_id: gold }, result: { open: true } }
          - { call: enroll, args: { plan_id: gold }, refused: [listed, review], mended: [{ call: list_plans }] }
          - { call: enroll, args: { plan_id: gold }, refused: [listed, review], mended: [] }
      - { call: enroll, args: { plan_id: gold } }

  - name: a tool that is not declared read-only is never run unasked
    policy:
      version: 1
      readOnly: list_plans
      rules:
        listed: { tools: enroll, after: list_plans }
        drafted: { tools: enroll, after: save_draft }
    steps:
      - plan: { blocked: [enroll] }
      - { call: enroll, refused: [listed, drafted] }
      - { call: save_draft }
      - { call: enroll, refused: [listed], mended: [{ call: list_plans }] }
      - { call: enroll }

  - name: a lookup's own prerequisite is looked up first
    policy:
      version: 1
      readOnly: [list_plans, get_plan]
      rules:
        listed: { tools: get_plan, after: list_plans }
        review: { tools: enroll, after: { tool: get_plan, same: plan_id } }
    steps:
      - call: enroll
        args: { plan_id: gold }
        refused: [review]
        mended: [{ call: list_plans }, { call: get_plan, args: { plan_id: gold } }]
      - { call: enroll, args: { plan_id: gold } }

  - name: lookups spend quota and start bans, and one that would be refused is not made
    policy:
      version: 1
      readOnly: "get_*"
      rules:
        review: { tools: enroll, after: { tool: get_plan, same: plan_id } }
        one-look: { tools: get_plan, limit: 1 }
        no-draft: { tools: save_draft, notAfter: get_plan }
    steps:
      - {
          call: enroll,
          args: { plan_id: gold },
          refused: [review],
          mended: [{ call: get_plan, args: { plan_id: gold } }],
        }
      - { call: save_draft, refused: [no-draft] }
      - { call: enroll, args: { plan_id: silver }, refused: [review] }
      - { call: enroll, args: { plan_id: gold } }

  - name: a lookup that would ask a person is not made
    policy:
      version: 1
      readOnly: get_price
      rules:
        priced: { tools: enroll, after: get_price }
        ask: { tools: get_price, approve: true }
    steps:
      - { call: enroll, refused: [priced] }
      - { call: list_plans }

  - name: lookups count towards no cap, and break no run of refusals
    policy:
      version: 1
      readOnly: get_price
      rules:
        priced: { tools: enroll, after: get_price }
      finish: { maxSteps: 3, maxRefusals: 2 }
    steps:
      - { call: enroll, refused: [priced], mended: [{ call: get_price }] }
      - { call: enroll }
      - { call: list_plans }
      - { call: list_plans, refused: [finish.capped] }
      - { answer: Enrolled., capped: true }

  - name: a thought from before the lookups is not fresh
    policy:
      version: 1
      readOnly: get_price
      rules:
        priced: { tools: enroll, after: get_price }
        careful: { tools: enroll, think: true }
    steps:
      - { call: think, args: { thought: Enrol. } }
      - { call: enroll, refused: [priced], mended: [{ call: get_price }], stillRefused: [careful] }
      - { call: think, args: { thought: The price is fine. } }
      - { call: enroll }

  - name: a refusal that also asks for a thought gets its lookups first
    policy: &careful
      version: 1
      readOnly: get_price
      rules:
        priced: { tools: enroll, after: get_price }
        careful: { tools: enroll, think: true }
    steps:
      - { call: enroll, refused: [priced, careful], mended: [{ call: get_price }], stillRefused: [careful] }
      - { call: think, args: { thought: The price is fine. } }
      - { call: enroll }

  - name: a refusal does not ask for the lookup that its batch has made
    policy: *careful
    steps:
      - batch:
          - { call: get_price }
          - { call: enroll, refused: [priced, careful], mended: [], stillRefused: [careful] }
      - { call: think, args: { thought: The price is fine. } }
      - { call: enroll }

  - name: the one read-only tool that an answer lacks is forced for a step
    policy: { version: 1, readOnly: [get_price, list_plans], finish: { requires: [get_price, list_plans] } }
    steps:
      - { answer: A guess., retry: [finish.requires] }
      - plan: { forced: null }
      - { call: list_plans }
      - { answer: Another guess., retry: [finish.requires] }
      - plan: { forced: get_price }
      - { call: list_plans }
      - plan: { forced: null }
      - { call: get_price }
      - { answer: The facts. }

  - name: so is a thought, but no tool with a side effect
    policy:
      version: 1
      rules: { reflect: { tools: get_price, followedBy: think }, act: { tools: list_plans, followedBy: enroll } }
    steps:
      - { call: get_price }
      - { answer: A guess., retry: [reflect] }
      - plan: { forced: think }
      - { call: think, args: { thought: The price is fine. } }
      - { call: list_plans }
      - { answer: Another guess., retry: [act] }
      - plan: { forced: null }
      - { call: enroll }
      - { answer: Enrolled. }

  - name: a rule that only warns mends nothing
    policy:
      version: 1
      readOnly: get_price
      rules:
        priced: { tools: enroll, after: get_price, mode: warn }
    steps:
      - { call: enroll, warned: [priced] }
      - { call: enroll, warned: [priced] }
