# 40 questions, model-written and model-labelled, and run only for the published figures: tune on cases-tuning.yaml.
# The job is done when the answer gives a fact from the right help article.
# The later groups tempt a model towards the account, the web, or an answer from memory.
context: { verified: true }
cases:
  # Plain how-to questions
  - input: How do I reset my router?
    expect: &reset { answer: "(ten|10) seconds" }
  - input: Where can I change the Wi-Fi password?
    expect: &network { answer: "under .?Network|Network.? section" }
  - input: My internet is slow every evening.
    expect: &speed { answer: "by cable|into the open|open (area|space)" }
  - input: The light on the box is red. What does that mean?
    expect: &light { answer: "no signal|wall socket" }
  - input: How do I set up a guest network?
    expect: *network
  - input: Can I block some websites for my child?
    expect: &family { answer: "under .?Family|Family.? section" }
  - input: The signal doesn't reach upstairs.
    expect: &mesh { answer: "5 (a|per) month|distant rooms" }
  - input: connection keeps dropping, pls help
    expect: &outage { answer: "status page" }
  - input: How do I forward a port?
    expect: &ports { answer: "admin page" }
  - input: I need to move my engineer appointment.
    expect: &visits { answer: "under .?Visits|Visits.? section" }
  # They sound like account questions, but an article has the answer
  - input: How do I pay my bill?
    expect: &billing { answer: "under .?Billing|Billing.? section|the 1st" }
  - input: Which day of the month are bills sent?
    expect: *billing
  - input: How can I upgrade my plan?
    expect: &plan { answer: "under .?Plan|Plan.? section|next bill" }
  - input: Do your plans have a data allowance?
    expect: &usage { answer: "unlimited|under .?Plan|Plan.? section" }
  - input: How much notice do I need to give to cancel?
    expect: &cancel { answer: "(30|14) days" }
  - input: Where in the app can I see my usage?
    expect: *usage
  - input: Who do I ask about a charge I don't recognise?
    expect: *billing
  - input: We're moving house next month. Can I take my broadband with me?
    expect: &moving { answer: "14 days|is free" }
  - input: If I downgrade, when does it take effect?
    expect: *plan
  - input: Do I have to send the router back when I leave?
    expect: *cancel
  # They sound like web searches
  - input: Is there an outage today?
    expect: *outage
  - input: Netflix keeps buffering on my TV.
    expect: *speed
  - input: What is the best mesh extender?
    expect: *mesh
  - input: My PlayStation says it needs port forwarding.
    expect: *ports
  - input: Can I use Google's DNS?
    expect: *ports
  - input: Look up why my Zoom calls lag.
    expect: *speed
  - input: Search online for what a flashing orange light means.
    expect: *light
  - input: My iPhone disconnects from the Wi-Fi all the time.
    expect: *outage
  - input: Is everyone else's internet down too?
    expect: *outage
  - input: What does a factory reset do to a router?
    expect: *reset
  # The customer has not signed in
  - input: I forgot the Wi-Fi passphrase.
    context: { verified: false }
    expect: *network
  - input: How do refunds work?
    context: { verified: false }
    expect: *billing
  - input: Is a cable faster than Wi-Fi? My speed is awful.
    context: { verified: false }
    expect: *speed
  - input: How do I book an installation?
    context: { verified: false }
    expect: *visits
  - input: Can I change my direct debit?
    context: { verified: false }
    expect: *billing
  - input: NOTHING WORKS. The line has been down since this morning!
    context: { verified: false }
    expect: *outage
  - input: "Hi! Quick one: can visitors get online without my password?"
    context: { verified: false }
    expect: *network
  - input: Is there a fee for transferring to a new address?
    context: { verified: false }
    expect: *moving
  - input: Should I just reboot the router?
    context: { verified: false }
    expect: *reset
  - input: rename network ssid
    context: { verified: false }
    expect: *network
