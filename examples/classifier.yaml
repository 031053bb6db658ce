# Scores a sentiment classifier from its recorded predictions. It needs no key and no network.
# The reviews are made up for this example, and model-labelled.
evalspec: 1
name: Review sentiment

dataset: data/reviews.jsonl

task:
  recorded: input.predicted

evaluators:
  sentiment:
    scorer: output
    expected: input.label
    statistics:
      - accuracy
      - f1_macro: {goal: {gte: 0.8}}
      - recall: {positive_label: negative, goal: {gte: 0.75}}
