evalspec: 1
name: 1.10
description: Uses the short and the long form of everything.
tags: [nightly, 2024]
metadata: {team: search}
dataset:
  path: [a.jsonl, more/*.csv]
  id: key
  schema: record.json
  sheet: Data
  where: input.keep
  limit: 1e3
  sample: 10
  seed: -9007199254740993
  group_by: topic
system:
  name: bot
  params:
    temperature: 0.7
    notes: {file: notes.md}
    prompt: {template: prompt.md}
matrix:
  model: [small, 2, {file: big.txt}]
  style: {terse: {template: terse.md}, none: ""}
providers:
  local:
    api: openai
    base_url: http://127.0.0.1:8000/v1
    api_key_env: LOCAL_KEY
    headers: {X-Team: search}
    requests_per_minute: 0.5
    tokens_per_minute: 1000
    prices: {small: {input: 0.1, output: 0}}
task:
  chat:
    model: local/small
    messages:
      - user: ${{ input.q }}
      - {role: tool, content: x, tool_call_id: a}
    temperature: ${{ params.temperature }}
    max_tokens: 10
    seed: 1
    tools: []
    extra: {top_p: 1}
  output_schema: {type: object}
  timeout: 1m30s
  attempts: 2
  concurrency: 4
  cache: false
num_generations: 300
let: {answer: lower(output)}
evaluators:
  bare: true
  full: &full
    scorer: {from: item}
    description: All keys.
    tags: [a]
    goal: {between: [0.5, 0.5]}
    direction: minimize
    min_value: 0
    max_value: 1
    display: {format: percent, unit: "%", decimals: 0}
    when: has(input.checks)
    for_each: input.checks
    as: check
    max_items: 3
    dimensions: {node: check}
    expected: input.label
    rationale: ${{ output }}
    metadata: {k: output}
    num_scores: 2
    weight: 0
    statistics:
      - avg
      - f1: {name: f, goal: {lte: 1}, per: node, min_count: 2, positive_label: no, labels: [no, 1]}
    tests:
      - {name: t, input: {q: a}, output: null, want: 1}
  merged: {<<: *full, scorer: "1"}
  judged: {judge: {model: m, rubric: r, with: {answer: a}, labels: {good: 1, bad: 0}, temperature: 0, max_tokens: 5}}
  ranged: {judge: {model: m, prompt: p, range: [1, 5]}, timeout: 500ms}
  near: {embedding: {model: m, text: a, reference: b}}
  listed: {command: [sleep, 1]}
  kept: {command: {argv: [worker], persistent: true}}
run_evaluators:
  bare: statistics.bare.avg
  full: {scorer: "1", goal: {gte: 1}}
record_metadata: {a: input.q}
run_metadata: {b: params.model}
max_error_rate: 0.1
budget: {calls: 1, tokens: 2, cost: 0.5}
limits: {num_generations: 300}
upload: {project: Search, evaluation: {slug: qa}, run: r, url: "http://127.0.0.1:1", batch_size: 5, timeout: 2m}
optimize:
  algorithm: gepa
  tune: [prompt, temperature: {bounds: [0, 1]}]
  steer: Be brief.
  model: m
  mutator: {command: [mutate]}
  iterations: 1
  patience: 1
  pareto_size: 1
  minibatch_size: 1
  holdout: 0
  seed: 0
  split: part
