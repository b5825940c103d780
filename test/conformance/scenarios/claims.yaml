tools: [refund, Bash]
scenarios:
  - name: an answer may not claim what did not happen
    policy:
      version: 1
      rules: { small: { tools: refund, allow: args.amount < 50 } }
      finish: { claims: { refund: "(?i)refund (has been|was) issued" } }
    steps:
      - { call: refund, args: { amount: 80 }, refused: [small] }
      - { answer: Your refund has been issued., retry: [finish.claims] }
      - { call: refund, args: { amount: 20 } }
      - { answer: Your refund has been issued. }
      - { user: "Did it go through?" }
      - { answer: "Yes, the refund was issued." }
      - { user: "And the other order?" }
      - { call: refund, args: { amount: 90 }, refused: [small] }
      - { answer: That refund was issued too., retry: [finish.claims] }

  - name: a call that failed or may have, or was never made, supports no claim
    policy: { version: 1, finish: { claims: { refund: refund was issued }, retries: 3 } }
    steps:
      - { answer: The refund was issued., retry: [finish.claims] }
      - { call: refund, fails: true }
      - { answer: "The refund was\n**issued**.", retry: [finish.claims] }
      - { call: refund, throws: true }
      - { answer: The refund was issued., retry: [finish.claims] }
      - { answer: I could not refund it. }

  - name: a claim about a named call is about those calls alone
    policy:
      version: 1
      calls: { push: { tool: Bash, when: "args.command == 'push'" } }
      rules: { once: { tools: push, limit: 1 }, no-rm: { tools: Bash, allow: "args.command != 'rm'" } }
      finish: { claims: { push: pushed } }
    steps:
      - { call: Bash, args: { command: ls } }
      - { answer: I pushed., retry: [finish.claims] }
      - { call: Bash, args: { command: push } }
      - { answer: I pushed. }
      - { user: Tidy up. }
      - { call: Bash, args: { command: rm }, refused: [no-rm] }
      - { answer: I pushed earlier. }
      - { user: Push again. }
      - { call: Bash, args: { command: push }, refused: [once] }
      - { answer: I pushed., retry: [finish.claims] }
