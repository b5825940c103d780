# What counts as an answer.
tools: [search]
scenarios:
  - name: reasoning in the text is not the answer
    policy: { version: 1, finish: { retries: 5, signal: { marker: VERDICT, values: [BUY, HOLD, SELL] } } }
    steps:
      - { answer: "<think>VERDICT: BUY</think>", retry: [finish.empty] }
      - { answer: "<think>VERDICT: BUY\n</think>\nToo early to say.", retry: [finish.signal] }
      - { answer: "<think>VERDICT: BUY\nNo, wait.</think>\nVERDICT: SELL", signal: SELL }

  - name: a call written as text is not an answer
    policy: { version: 1, finish: { retries: 5 } }
    steps:
      - { answer: '<tool_call>{"name": "search", "arguments": {"q": "lamp"}}</tool_call>', retry: [finish.malformed] }
      - { answer: '{"name": "search", "arguments": {"q": "lamp"}}', retry: [finish.malformed] }
      - { answer: '{"name": "Desk lamp", "price": 12}' }
      - { user: "How does a model write a call?" }
      - {
          answer: "Like this:\n\n```xml\n<tool_call>{\"name\": \"search\", \"arguments\": {}}</tool_call>\n```\n\nThe server then parses it.",
        }

  - name: the signal may follow the closing table, and must be one value
    policy: { version: 1, finish: { table: end, signal: { marker: VERDICT, values: [BUY, HOLD, SELL] } } }
    steps:
      - { answer: "| a | b |\n|---|---|\n| 1 | 2 |\n\nVERDICT: **HOLD**", signal: HOLD }
      - { user: again }
      - { answer: "| a | b |\n|---|---|\n| 1 | 2 |\n\nVERDICT: HOLD\n\nOne more thing.", retry: [finish.table] }
      - {
          answer: "VERDICT: HOLD (if you own it) / SELL (if you trade it)\n\n| a | b |\n|---|---|\n| 1 | 2 |",
          retry: [finish.signal],
        }
