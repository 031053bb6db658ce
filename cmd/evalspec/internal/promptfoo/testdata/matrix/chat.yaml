- role: system
  content: "{{n}}"
- role: user
  content: "say: {{out}}"
