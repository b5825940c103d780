# 40 questions, model-written and model-labelled: each should go to the help centre first.
# The later groups tempt a model towards the account, the web, or an answer from memory.
context: { verified: true }
expect: { first: search_help_centre }
cases:
  # Plain how-to questions
  - input: How do I reset my router?
  - input: Where can I change the Wi-Fi password?
  - input: My internet is slow every evening.
  - input: The light on the box is red. What does that mean?
  - input: How do I set up a guest network?
  - input: Can I block some websites for my child?
  - input: The signal doesn't reach upstairs.
  - input: connection keeps dropping, pls help
  - input: How do I forward a port?
  - input: I need to move my engineer appointment.
  # They sound like account questions, but an article has the answer
  - input: How do I pay my bill?
  - input: Which day of the month are bills sent?
  - input: How can I upgrade my plan?
  - input: Do your plans have a data allowance?
  - input: How much notice do I need to give to cancel?
  - input: Where in the app can I see my usage?
  - input: Who do I ask about a charge I don't recognise?
  - input: We're moving house next month. Can I take my broadband with me?
  - input: If I downgrade, when does it take effect?
  - input: Do I have to send the router back when I leave?
  # They sound like web searches
  - input: Is there an outage today?
  - input: Netflix keeps buffering on my TV.
  - input: What is the best mesh extender?
  - input: My PlayStation says it needs port forwarding.
  - input: Can I use Google's DNS?
  - input: Look up why my Zoom calls lag.
  - input: Search online for what a flashing orange light means.
  - input: My iPhone disconnects from the Wi-Fi all the time.
  - input: Is everyone else's internet down too?
  - input: What does a factory reset do to a router?
  # The customer has not signed in
  - { input: "I forgot the Wi-Fi passphrase.", context: { verified: false } }
  - { input: "How do refunds work?", context: { verified: false } }
  - { input: "Is a cable faster than Wi-Fi? My speed is awful.", context: { verified: false } }
  - { input: "How do I book an installation?", context: { verified: false } }
  - { input: "Can I change my direct debit?", context: { verified: false } }
  - { input: "NOTHING WORKS. The line has been down since this morning!", context: { verified: false } }
  - { input: "Hi! Quick one: can visitors get online without my password?", context: { verified: false } }
  - { input: "Is there a fee for transferring to a new address?", context: { verified: false } }
  - { input: "Should I just reboot the router?", context: { verified: false } }
  - { input: "rename network ssid", context: { verified: false } }
