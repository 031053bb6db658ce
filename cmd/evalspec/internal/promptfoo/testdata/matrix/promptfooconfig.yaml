description: Prompts by providers
prompts:
  - {label: plain, raw: "say: {{out}} for {{user.name}}"}
  - file://chat.json
  - file://chat.yaml
providers:
  - id: openai:gpt-4o-mini
    config: {temperature: 0.7, top_p: 0.9, seed: 3, stop: [END]}
  - id: openai:chat:o3-mini
    label: reasoning
    config: {reasoning_effort: low, max_completion_tokens: 50, temperature: 1}
tests:
  - {description: pass, vars: {out: "a \"quote\"\nand a line", user: {name: Ann}, n: 2}, assert: [{type: contains, value: quote}]}
  - {description: fail, vars: {out: nothing, user: {name: Bob}, n: 2.5}, assert: [{type: contains, value: quote}]}
