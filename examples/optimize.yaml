# Searches for a spam filter's list of words. It needs Python 3, and no key or network.
#   evalspec optimize examples/optimize.yaml
# The messages are made up for this example, and model-labelled.
evalspec: 1
name: Spam words

dataset: optimize-messages.jsonl

system:
  params:
    blocked: lottery

task:
  recorded: words(lower(input.text)).exists(word, word in words(params.blocked))

evaluators:
  accuracy:
    scorer: output == input.spam
    goal: {gte: 0.8}

optimize:
  tune: [blocked]
  # Without `mutator`, name a model to propose changes: `model: mistral/mistral-large-latest`.
  mutator:
    command: [python3, optimize_mutator.py]
  iterations: 8
