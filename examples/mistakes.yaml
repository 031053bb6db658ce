# This spec is wrong on purpose. `evalspec validate examples/mistakes.yaml` finds all five mistakes at once.
evalspec: 1
name: Five mistakes

dataset: data/reviews.jsonl
num_generations: 3

system:
  params:
    model: mistral/mistral-small-latest

task:
  chat:
    model: ${{ params.modle }}
    messages:
      - user: "Is this review positive, neutral or negative? ${{ input.text }}"

evaluators:
  correct:
    scorer: normalize(output) == input.lable
    gaol: {gte: 0.8}
    statistics: [pass@5]
  each_word:
    for_each: words(output)
    scorer: size(item) < 20
