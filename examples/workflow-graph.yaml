# Scores a support workflow node by node, from recorded traces. It needs no key and no network.
# The traces are made up for this example.
evalspec: 1
name: Support workflow

dataset: data/support-traces.jsonl

task:
  recorded: input.trace

evaluators:
  # One evaluator for all nodes. It walks what should have run, so a node that never ran is a miss.
  node_accuracy:
    for_each: input.expected
    as: want
    dimensions:
      node: want.key
    scorer: output.nodes.exists(n, n.name == want.key && n.result == want.value)
    goal: {gte: 0.9}
    statistics:
      - avg: {name: every_node, per: node, min_count: 3, goal: {gte: 0.7}}

  # This one walks what did run, once for each visit.
  node_latency:
    for_each: output.nodes
    max_items: 10
    dimensions:
      node: item.name
    scorer: item.ms
    direction: minimize
    min_value: 0
    display: {unit: ms, decimals: 0}
    statistics:
      - p95: {goal: {lte: 900}}
