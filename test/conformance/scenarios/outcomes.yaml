# How a call ended. Model-labelled.
tools: [lookup, pay, read_secret, send, run_tests, commit]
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
