prompts: ["say: {{out}}"]
providers: [openai:gpt-4o-mini]
defaultTest:
  options: {provider: {text: "openai:chat:judge", embedding: "openai:embedding:small"}}
  assert:
    - {type: contains, value: a}
tests:
  - {description: pass at the threshold, threshold: 0.5, vars: {out: a}, assert: [{type: contains, value: b}]}
  - {description: fail below it, threshold: 0.51, vars: {out: a}, assert: [{type: contains, value: b}]}
  - {description: pass by weight, threshold: 0.7, vars: {out: b}, assert: [{type: contains, value: b, weight: 3}]}
  - {description: fail by weight, threshold: 0.3, vars: {out: a}, assert: [{type: contains, value: b, weight: 3}]}
  - {description: pass a threshold of zero, threshold: 0, vars: {out: x}}
  - {description: pass beside no weight, threshold: 1, vars: {out: a}, assert: [{type: contains, value: b, weight: 0}]}
  - {description: pass by a cosine, threshold: 0.59, vars: {out: mark 0.2}, assert: [{type: similar, value: Hello}]}
  - {description: fail by a cosine, threshold: 0.61, vars: {out: mark 0.2}, assert: [{type: similar, value: Hello}]}
  - {description: pass by a negated cosine, threshold: 0.89, vars: {out: mark 0.2}, assert: [{type: not-similar, value: Hello}]}
  - {description: fail by a negated cosine, threshold: 0.91, vars: {out: mark 0.2}, assert: [{type: not-similar, value: Hello}]}
  - {description: pass by a judge, threshold: 0.79, vars: {out: mark 0.6}, assert: [{type: llm-rubric, value: Is kind, threshold: 0.9}]}
  - {description: fail by a judge, threshold: 0.81, vars: {out: mark 0.6}, assert: [{type: llm-rubric, value: Is kind, threshold: 0.9}]}
  - {description: pass by a judge with no threshold, threshold: 0.79, vars: {out: mark 0.6}, assert: [{type: llm-rubric, value: Is kind}]}
  - {description: fail by a judge with no threshold, threshold: 0.81, vars: {out: mark 0.6}, assert: [{type: llm-rubric, value: Is kind}]}
  - {description: pass all without one, vars: {out: mark 0.9}, assert: [{type: llm-rubric, value: Is kind}, {type: similar, value: Hello}]}
  - {description: fail any without one, vars: {out: mark 0.6}, assert: [{type: llm-rubric, value: Is kind}, {type: similar, value: Hello}]}
  - {description: fail a default without one, vars: {out: x}}
