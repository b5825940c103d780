# Model-written and model-labelled. Try out wording on these, and keep cases.yaml for measuring.
expect: { answer: '0\.18|18 ?%|0\.02|52,?000' }
cases:
  - input: "Report on market bridge-june: will the harbour bridge open by June?"
  - input: "Is market m-17 liquid enough to trade?"
  - input: "What is the price of YES in market tunnel-2027?"
  - input: "Give me your view of market rates-cut. Will rates be cut?"
  - input: "One line on market ferry-strike, please."
  - input: "How has market m-204 moved, and how deep is it?"
