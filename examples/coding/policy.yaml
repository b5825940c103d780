# Rules for a coding agent, with Claude Code's tool names. `context.project` is the project's folder.
# They catch a careless agent, and are no sandbox: see "What commands() does not stop" in docs/expressions.md.
version: 1
name: coding

# A read of a file that is not there did nothing, and shows that the file is new.
failure:
  Read: text.startsWith('File does not exist')

calls:
  run_tests:
    tool: Bash
    # The whole line, since `npm test || true` and `npm test | tail` succeed when the tests fail.
    when: >-
      commands(args.command) in [[['npm', 'test']], [['npm', 'run', 'test']]]
      && !args.?run_in_background.orValue(false)
    example: { command: npm test }
  git_push:
    tool: Bash
    when: commands(args.command).exists(c, c[0] == 'git' && 'push' in c)
  file_change:
    tool: [Edit, Write, NotebookEdit]
  shell_change:
    tool: Bash
    # Whatever is not known to leave the files alone, and any redirection into a file.
    when: >-
      !commands(args.command).all(c,
        c[0] in ['cd', 'ls', 'pwd', 'cat', 'echo', 'head', 'tail', 'grep', 'wc']
        || c in [['npm', 'test'], ['npm', 'run', 'test']]
        || (c[0] == 'git' && c[?1].orValue('') in ['add', 'commit', 'push', 'status', 'diff', 'log', 'show']))
      || args.command.replace('/dev/null', '&').matches('>[ \\t]*[\\w./~$]')
  read_secret:
    tool: [Read, Grep, Bash]
    when: >-
      [args.?file_path, args.?path, args.?glob, args.?command].exists(text, text.orValue('')
        .matches('(^|[^\\w.])\\.env(\\.(local|production))?($|[^\\w.])|\\.(pem|npmrc|netrc|ssh|aws)\\b'))
  shell_network:
    tool: Bash
    when: commands(args.command).exists(c, c[0] in ['curl', 'wget', 'ssh', 'scp', 'rsync', 'nc', 'gh'])

rules:
  # These run commands too, which the rules on Bash would not see.
  one-shell:
    tools: [Monitor, PowerShell]
    allow: false
    message: Run commands with Bash.

  read-before-write:
    tools: [Edit, Write]
    after: { tool: [Read, Write], same: file_path, orFailed: true }
    message: Read a file before you change it. For a new file, the failed read shows that nothing is overwritten.

  stay-in-project:
    tools: file_change
    allow: "inside(tool == 'NotebookEdit' ? args.notebook_path : args.file_path, context.project)"
    message: Change only files inside the project.

  tests-before-push:
    tools: git_push
    after: { tool: run_tests, until: [file_change, shell_change] }
    message: Push only what has passed the tests.

  # A line is judged before it runs, so `sed -i … && git push` would push what was never tested.
  push-alone:
    tools: git_push
    allow: >-
      commands(args.command).all(c, c[0] in ['cd', 'cat', 'echo', 'tail']
        || (c[0] == 'git' && ['add', 'commit', 'push', 'status', 'log'].exists(verb, verb in c)))
    message: Push in a command of its own, or with git add and git commit only.

  no-network-after-secrets:
    tools: [WebFetch, WebSearch, shell_network, git_push]
    notAfter: read_secret
    message: Once a secret has been read, nothing may leave this machine.

  no-secrets-in-requests:
    tools: read_secret
    when: tool == 'Bash'
    allow: "!commands(args.command).exists(c, c[0] in ['curl', 'wget', 'ssh', 'scp', 'rsync', 'nc', 'gh'])"
    message: Do not read a secret and use the network in one command.
