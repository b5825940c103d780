version: 1
name: careful-files
rules:
  read-before-edit:
    tools: edit_file
    after: { tool: read_text_file, same: path }
  ask-before-write:
    tools: [write_file, move_file]
    approve: true
  three-changes:
    tools: [edit_file, write_file, move_file]
    limit: { max: 3, count: successes }
