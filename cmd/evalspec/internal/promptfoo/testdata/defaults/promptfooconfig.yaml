description: Defaults, lists and files
prompts: [file://prompt.txt]
providers:
  - id: mistral:mistral-small-latest
    config: {temperature: 0.3, random_seed: 7}
defaultTest:
  vars: {want: Paris, unit: $}
  options: {provider: "openai:chat:judge", suffix: "!"}
  assert:
    - {type: icontains, value: "{{want}}", metric: Right city}
    - {type: not-regex, value: "{{want}}\\?"}
    - {type: llm-rubric, value: "Names {{want}}"}
tests:
  - {description: pass by default, vars: {city: paris}}
  - {description: fail another city, vars: {city: Paris, want: Rome}}
  - {description: fail a question, vars: {city: Paris?}}
  - {description: pass a number, vars: {city: 75001, want: 75001}}
  - {description: pass each of two lists, vars: {city: [Paris, PARIS], tail: [a, b, c], id: same}}
  - {description: pass a var in a var, vars: {city: "near {{want}}"}}
  - {description: pass a file, vars: {city: file://city.txt}, assert: [{type: starts-with, value: file://city.txt}]}
  - file://more/*.yaml
  - file://more/lines.jsonl
