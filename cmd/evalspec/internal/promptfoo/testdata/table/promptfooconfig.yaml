prompts: ["say: {{the_reply}}"]
providers: [openai:gpt-4o-mini]
defaultTest:
  options: {provider: {text: "openai:chat:judge", embedding: "openai:embedding:small"}}
tests: file://tests.csv
