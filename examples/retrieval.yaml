# Compares two retrievers side by side, from their recorded rankings. It needs no key and no network.
# The rankings are made up for this example.
evalspec: 1
name: Help search

dataset:
  records:
    - query: reset my password
      relevant: [login, security]
      found: {keywords: [login, profile, security], embeddings: [login, security, profile]}
    - query: money back
      relevant: [refunds]
      found: {keywords: [pricing, invoices, refunds], embeddings: [refunds, pricing, invoices]}
    - query: where is my parcel
      relevant: [tracking, delivery]
      found: {keywords: [returns, tracking, pricing], embeddings: [tracking, returns, delivery]}
    - query: invoice with VAT number
      relevant: [invoices]
      found: {keywords: [invoices, pricing, profile], embeddings: [pricing, invoices, refunds]}

matrix:
  retriever: [keywords, embeddings]

task:
  recorded: input.found[params.retriever]

evaluators:
  recall_at_3:
    scorer: recallAt(output, input.relevant, 3)
    goal: {gte: 0.85}
  precision_at_1: precisionAt(output, input.relevant, 1)
  mrr: mrr(output, input.relevant)
  ndcg: ndcg(output, input.relevant, 3)
