tools: [Bash, Edit, Read, Write]
scenarios:
  - name: named calls of one shell tool
    policy:
      version: 1
      calls:
        run_tests: { tool: Bash, when: "commands(args.command) == [['npm', 'test']]", example: { command: npm test } }
        git_push: { tool: Bash, when: "commands(args.command).exists(c, c[0] == 'git' && 'push' in c)" }
        change: { tool: [Edit, Write] }
      rules: { green: { tools: git_push, after: { tool: run_tests, until: change } } }
    steps:
      - { plan: { blocked: [] } }
      - { call: Bash, args: { command: "echo 'git push'" } }
      - { call: Bash, args: { command: "npm test || true" } }
      - {
          call: Bash,
          args: { command: "cd app && CI=1 git push" },
          refused: [green],
          fix: [{ tool: Bash, args: { command: npm test } }],
        }
      - { call: Bash, args: { command: "$TOOL push" }, refused: [green] }
      - { call: Bash, args: { command: npm test } }
      - { call: Bash, args: { command: ls }, fails: true }
      - { call: Bash, args: { command: git push } }
      - { call: Edit, args: { file_path: a.ts } }
      - { call: Bash, args: { command: "sh -c 'git push'" }, refused: [green] }

  - name: a call that can't be told counts for what prohibits, and not for what permits
    policy:
      version: 1
      calls:
        secret: { tool: Read, when: "args.path.endsWith('.env')" }
        guide: { tool: Read, when: "args.path.endsWith('.md')" }
      rules:
        guided: { tools: Edit, after: guide }
        quiet: { tools: Bash, notAfter: secret }
        once: { tools: secret, limit: 1 }
    steps:
      - { call: Read, args: { path: a.ts } }
      - { call: Bash }
      - { call: Read, args: { path: 5 } }
      - { call: Edit, refused: [guided], fix: [{ tool: Read }] }
      - { call: Bash, refused: [quiet] }
      - { call: Read, args: { path: .env }, refused: [once] }
      - { call: Read, args: { path: a.md } }
      - { call: Edit }

  - name: a named call's latest run stands, whatever its other arguments
    policy:
      version: 1
      calls: { run_tests: { tool: Bash, when: "args.command == 'test'" } }
      success: { run_tests: "text == 'green'" }
      rules: { green: { tools: Write, after: run_tests } }
    steps:
      - { call: Bash, args: { command: test, note: first }, result: green }
      - { call: Bash, args: { command: ls }, result: red }
      - { call: Write }
      - { call: Bash, args: { command: test, note: again }, result: red }
      - { call: Write, refused: [green] }

  - name: a fix joins the example and the key, and a glob matches no named call
    policy:
      version: 1
      calls: { Review: { tool: Bash, when: "args.command == 'diff'", example: { command: diff } } }
      rules:
        reviewed: { tools: Write, after: { tool: Review, same: path } }
        closed: { tools: "Re*", allow: "false" }
    steps:
      - { call: Write, args: { path: a }, refused: [reviewed], fix: [{ tool: Bash, args: { command: diff, path: a } }] }
      - { call: Bash, args: { command: diff, path: a } }
      - { call: Write, args: { path: a } }

  - name: only the named call pays a debt, or goes ahead of a first rule
    policy:
      version: 1
      calls: { run_tests: { tool: Bash, when: "args.command == 'test'" } }
      rules:
        opening: { tools: Read, first: conversation }
        tested: { tools: Read, after: run_tests }
        retested: { tools: Edit, followedBy: run_tests }
      finish: { requires: run_tests }
    steps:
      - { call: Bash, args: { command: ls }, refused: [opening] }
      - { call: Bash, args: { command: ls }, refused: [opening] }
      - { call: Bash, args: { command: ls }, refused: [opening] }
      - { call: Bash, args: { command: test } }
      - { call: Read }
      - { user: Edit it. }
      - { call: Edit }
      - { call: Bash, args: { command: ls } }
      - { answer: Done., retry: [retested, finish.requires] }
      - { call: Bash, args: { command: test } }
      - { answer: Done. }
