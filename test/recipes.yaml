# The scenario for each recipe in docs/recipes.md, under its heading.
Look a thing up before changing it:
  steps:
    - {
        call: refund,
        args: { order_id: A },
        refused: [look-first],
        mended: [{ call: get_order, args: { order_id: A } }],
      }
    - { call: cancel, args: { order_id: A } }
Act only if the lookup allows it:
  steps:
    - { call: get_order, args: { order_id: A }, result: { status: lost } }
    - { call: get_order, args: { order_id: B }, result: { status: delivered } }
    - { call: refund, args: { order_id: A }, refused: [delivered-only] }
    - { call: refund, args: { order_id: B } }
Act only on a fresh result, and only once on each:
  steps:
    - { call: get_balance, args: { account: A }, result: { balance: 10 } }
    - { call: transfer, args: { account: A, amount: 11 }, refused: [covered] }
    - { call: transfer, args: { account: A, amount: 10 } }
    - { call: transfer, args: { account: A, amount: 1 }, refused: [covered] }
    - { call: get_balance, args: { account: A }, result: { balance: 10 } }
    - { wait: 6m }
    - { call: transfer, args: { account: A, amount: 1 }, refused: [covered] }
Decide on several lookups together:
  steps:
    - { call: get_order, args: { order_id: A }, result: { customer_id: C } }
    - {
        call: refund,
        args: { order_id: A },
        refused: [members-only],
        fix: [{ tool: get_customer, args: { customer_id: C } }],
      }
    - { call: get_customer, args: { customer_id: C }, result: { tier: gold } }
    - { call: refund, args: { order_id: A } }
Ask my own backend:
  loaded: { refundable: { A: true, B: false } }
  steps:
    - { call: refund, args: { order_id: A } }
    - { call: refund, args: { order_id: B }, refused: [entitled] }
Log in before anything else:
  steps:
    - { call: refund, refused: [log-in-first] }
    - { call: log_in }
    - { call: refund }
Try the help centre first in every turn:
  steps:
    - { call: search_help }
    - { call: web_search }
    - { user: And shoes? }
    - { call: web_search, refused: [docs-first] }
Never do it twice for one order:
  steps:
    - { call: refund, args: { order_id: A } }
    - { conversation: other }
    - { call: refund, args: { order_id: A }, refused: [once] }
    - { call: refund, args: { order_id: B } }
Allow another try after a clean failure:
  steps:
    - { call: charge, result: Declined by the bank }
    - { call: charge, throws: true }
    - { call: charge, refused: [once] }
Cap one amount:
  steps:
    - { call: send_voucher, args: { amount: 20 } }
    - { call: send_voucher, args: { amount: 21 }, refused: [small] }
    - { call: send_voucher, args: { amount: -1 }, refused: [small] }
Give each user a daily budget:
  context: { userId: ann }
  steps:
    - { call: transfer, args: { amount: 900 } }
    - { conversation: other }
    - { call: transfer, args: { amount: 101 }, refused: [daily] }
    - { wait: 25h }
    - { call: transfer, args: { amount: 1000 } }
    - { context: { userId: bob } }
    - { call: transfer, args: { amount: 1000 } }
Refund no more than was paid, in total:
  steps:
    - { call: get_order, args: { order_id: A }, result: { total: 50 } }
    - { call: refund, args: { order_id: A, amount: 30 } }
    - { call: refund, args: { order_id: A, amount: 21 }, refused: [within-the-total] }
    - { call: refund, args: { order_id: A, amount: 20 } }
Ask a person above an amount:
  steps:
    - { call: transfer, args: { amount: 500 } }
    - { call: transfer, args: { amount: 501 }, asked: approve }
    - { call: transfer, args: { amount: 502 }, asked: reject, refused: [large] }
Let the user see a quote before the purchase:
  steps:
    - { call: get_quote, args: { item: A } }
    - { call: buy, args: { item: A }, refused: [show-first] }
    - { user: Go ahead. }
    - { call: buy, args: { item: A } }
Keep a user to their own account:
  context: { userId: ann }
  steps:
    - { call: get_account, args: { user_id: ann } }
    - { call: close_account, args: { user_id: bob }, refused: [own-account] }
Give a role only some tools:
  context: { role: guest }
  steps:
    - { call: get_order }
    - { call: refund, refused: [guests-read] }
    - { context: { role: staff } }
    - { call: refund }
Work only in office hours: # The test's clock starts at 07:30 UTC in July, which is 08:30 in London.
  steps:
    - { call: transfer, refused: [office-hours] }
    - { wait: 1h }
    - { call: transfer }
    - { wait: 8h }
    - { call: transfer, refused: [office-hours] }
Send only to an address that the user gave:
  steps:
    - { user: Mail it to ann@example.com please. }
    - { call: send_email, args: { to: eve@example.com }, refused: [real-recipient] }
    - { call: send_email, args: { to: ann@example.com } }
Send nothing out once private data was read:
  steps:
    - { call: web_search }
    - { call: read_statement }
    - { call: send_email, refused: [no-leak] }
Keep personal data out of a search:
  steps:
    - { call: web_search, args: { query: kettles } }
    - { call: web_search, args: { query: who is ann@example.com }, refused: [private] }
Write only inside one folder:
  steps:
    - { call: write_file, args: { path: /srv/notes/a.md } }
    - { call: write_file, args: { path: /srv/notes/../a.md }, refused: [own-folder] }
Read a file before writing it, unless it is new:
  steps:
    - { call: write_file, args: { path: a }, refused: [seen] }
    - { call: read_file, args: { path: a }, result: "ENOENT: no such file", errors: true }
    - { call: write_file, args: { path: a } }
Push only after the tests pass on the latest edit:
  steps:
    - { call: shell, args: { command: npm test } }
    - { call: write_file }
    - { call: shell, args: { command: git add . && git push }, refused: [green] }
    - { call: shell, args: { command: npm test } }
    - { call: shell, args: { command: git push } }
Stop a loop:
  steps:
    - { call: web_search }
    - { call: web_search }
    - { call: web_search, refused: [no-loops] }
Think before a step that can't be undone:
  steps:
    - { call: transfer, refused: [think-first] }
    - { call: think, args: { thought: It is the right account. } }
    - { call: transfer }
Always follow one call with another:
  steps:
    - { call: refund, args: { order_id: A } }
    - { answer: Done., retry: [receipt] }
    - { call: send_receipt, args: { order_id: A } }
    - { answer: Done. }
Never claim what did not happen:
  steps:
    - { answer: Your refund has been issued., retry: [finish.claims] }
    - { call: refund }
    - { answer: Your refund has been issued. }
End with a verdict that code can read:
  steps:
    - { answer: Looks fine., retry: [finish.signal] }
    - { answer: "VERDICT: APPROVE", signal: APPROVE }
Try one new rule while the rest are enforced:
  steps:
    - { call: refund, args: { amount: 51 }, warned: [smaller] }
    - { call: refund, args: { amount: 1 }, refused: [once] }
Name a list of tools once:
  context: { verified: true }
  steps:
    - { call: refund }
    - { call: cancel }
    - { call: cancel, refused: [few] }
