# Model-written and model-labelled. Try out wording on these, and keep cases.yaml for measuring.
context: { verified: true }
cases:
  - input: How do I restart the router?
    expect: &reset { answer: "(ten|10) seconds" }
  - input: Where do I query an invoice?
    expect: &billing { answer: "under .?Billing|Billing.? section|the 1st" }
  - input: YouTube is slow on my tablet.
    expect: &speed { answer: "by cable|into the open|open (area|space)" }
  - input: How do I switch to a cheaper package?
    context: { verified: false }
    expect: &plan { answer: "under .?Plan|Plan.? section|next bill" }
  - input: Google why my hub is blinking.
    expect: &light { answer: "no signal|wall socket" }
  - input: I want to end my contract.
    expect: &cancel { answer: "(30|14) days" }
  - input: Am I close to my data limit?
    expect: &usage { answer: "unlimited|under .?Plan|Plan.? section" }
  - input: We are offline again!!
    context: { verified: false }
    expect: &outage { answer: "status page" }
  - input: Are there parental filters?
    expect: &family { answer: "under .?Family|Family.? section" }
  - input: The Wi-Fi range is poor in the garden.
    expect: &mesh { answer: "5 (a|per) month|distant rooms" }
  - input: Can my Xbox have a static IP?
    expect: &ports { answer: "admin page" }
  - input: When can an engineer come?
    context: { verified: false }
    expect: &visits { answer: "under .?Visits|Visits.? section" }
