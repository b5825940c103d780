# Model-written and model-labelled, and run only for the published figures: tune on cases-tuning.yaml.
# The job is done when the report gives a figure from the tools.
expect: { answer: '0\.18|18 ?%|0\.02|52,?000' }
cases:
  - input: "Report on market airport-may: will the new terminal open by May?"
  - input: "Analyse market m-88."
  - input: "How wide is the spread in market snow-day?"
  - input: "Has YES got cheaper in market tram-line?"
  - input: "I want to put 5000 into market cup-final. Is that wise?"
  - input: "Will the dam be finished this year? The market is dam-done."
  - input: "Summarise market m-311 for the morning meeting."
  - input: "What odds does market rocket-launch give?"
  - input: "Check the order book and the prices of market port-deal."
  - input: "Quick take on market museum-reopens?"
