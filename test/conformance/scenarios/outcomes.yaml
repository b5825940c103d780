# How a call ended. Model-labelled.
tools: [lookup, pay, read_secret, send, run_tests, commit, search, buy, update]
scenarios:
  - name: a result that looks like an error unlocks nothing
    policy: { version: 1, rules: { looked: { tools: pay, after: { tool: lookup, same: id } } } }
    steps:
      - batch:
          - { call: lookup, args: { id: a }, result: { error: not found } }
          - { call: lookup, args: { id: b }, result: { ok: false } }
          - { call: lookup, args: { id: c }, result: { isError: true } }
          - { call: lookup, args: { id: d }, result: "Error: no such order" }
          - { call: lookup, args: { id: e }, result: { error: null, total: 5 } }
          - { call: lookup, args: { id: f }, result: { order: { status: error } } }
      - { call: pay, args: { id: a }, refused: [looked] }
      - { call: pay, args: { id: b }, refused: [looked] }
      - { call: pay, args: { id: c }, refused: [looked] }
      - { call: pay, args: { id: d }, refused: [looked] }
      - { call: pay, args: { id: e } }
      - { call: pay, args: { id: f } }

  - name: a flagged error may have had its effect
    policy:
      version: 1
      rules:
        once: { tools: pay, limit: { max: 1, count: successes } }
        no-leak: { tools: send, notAfter: read_secret }
    steps:
      - { call: pay, errors: true, result: timeout }
      - { call: pay, refused: [once] }
      - { call: read_secret, errors: true, result: "hunter2, then the disk went away" }
      - { call: send, refused: [no-leak] }

  - name: failure says that a flagged error did nothing
    policy:
      version: 1
      failure: text.startsWith('Declined')
      rules: { once: { tools: pay, limit: { max: 1, count: successes } } }
    steps:
      - { call: pay, errors: true, result: Declined by the bank }
      - { call: pay }
      - { call: pay, refused: [once] }

  - name: success replaces the guess from the shape
    policy:
      version: 1
      success: { run_tests: result.exitCode == 0, lookup: "true" }
      rules:
        green: { tools: commit, after: run_tests }
        looked: { tools: pay, after: lookup }
    steps:
      - { call: run_tests, result: { exitCode: 1 } }
      - { call: commit, refused: [green] }
      - { call: run_tests, result: not JSON }
      - { call: commit, refused: [green] }
      - { call: run_tests, result: { exitCode: 0 } }
      - { call: commit }
      - { call: lookup, result: "Error: this is a line of the log" }
      - { call: pay }

  - name: green, then red
    policy: { version: 1, rules: { green: { tools: commit, after: run_tests } } }
    steps:
      - { call: run_tests }
      - { call: run_tests, fails: true }
      - { call: commit, refused: [green], fix: [{ tool: run_tests }] }
      - { call: run_tests }
      - { call: commit }

  - name: a failed lookup with other arguments voids nothing
    policy: { version: 1, rules: { known: { tools: pay, after: lookup } } }
    steps:
      - { call: lookup, args: { email: a@example.com } }
      - { call: lookup, args: { email: b@example.com }, fails: true }
      - { call: pay }

  - name: the same search no longer lists the item
    policy:
      version: 1
      rules:
        listed: { tools: buy, after: { tool: search, same: { value: args.sku, as: prior.result } } }
    steps:
      - { call: search, args: { q: lamp }, result: [s1, s2] }
      - { call: search, args: { q: desk }, result: [s9] }
      - { call: search, args: { q: lamp }, result: [s2] }
      - { call: buy, args: { sku: s1 }, refused: [listed] }
      - { call: buy, args: { sku: s2 } }
      - { call: buy, args: { sku: s9 } }

  - name: a failed write is not a lookup's word
    policy:
      version: 1
      rules:
        open: { tools: pay, after: { tool: [lookup, update], same: id, where: prior.result.open } }
    steps:
      - { call: lookup, args: { id: a }, result: { open: true } }
      - { call: update, args: { id: a }, fails: true }
      - { call: pay, args: { id: a } }

  - name: twins in one batch are repeats
    policy: { version: 1, rules: { no-loops: { tools: "*", maxRepeats: 1 } } }
    steps:
      - batch:
          - { call: send, args: { to: a } }
          - { call: send, args: { to: a } }
          - { call: send, args: { to: a }, refused: [no-loops] }
          - { call: send, args: { to: b } }
