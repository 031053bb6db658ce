evalspec: 1
name: Capitals

# Each record is `input` below. They can also be in a file: `dataset: cases.jsonl`, or CSV, Excel or Parquet.
dataset:
  records:
    - {question: "What is the capital of France?", answer: Paris, reply: "The capital of France is Paris."}
    - {question: "What is the capital of Japan?", answer: Tokyo, reply: Tokyo.}
    - {question: "What is the capital of Kenya?", answer: Nairobi, reply: It is nairobi.}
    - {question: "What is the capital of Australia?", answer: Canberra, reply: Sydney.}

# The task gives an `output` for each record. These replies are made up, and no model is called.
task:
  recorded: input.reply
# To ask a model, set MISTRAL_API_KEY and put this in its place (or use openai/... or ollama/...):
# task:
#   chat:
#     model: mistral/mistral-small-latest
#     messages:
#       - user: ${{ input.question }}

# A scorer is a CEL expression, and `evalspec functions` lists what it can call. A missed goal fails the run.
evaluators:
  correct:
    scorer: normalize(output).contains(normalize(input.answer))
    goal: {gte: 0.75}
