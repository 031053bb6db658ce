# A call for each record, with the cache on. The benchmark writes data.jsonl, and adds the concurrency.
evalspec: 1
dataset: data.jsonl
evaluators:
  has_total: {scorer: output.contains(input.total), goal: {gte: 1}}
  greets: output.startsWith("Hello")
task:
  chat: {model: openai/mock, messages: [user: "${{ input.question }}"]}
