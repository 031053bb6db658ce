# Checks the tool calls of an agent that lives in a Python script. It needs python3, and no key.
evalspec: 1
name: Travel agent

dataset: data/travel-requests.yaml

task:
  # The script stays alive, and answers each line of JSON with one.
  command: {argv: [python3, agent.py], persistent: true}
  timeout: 10s
  output_schema:
    type: object
    required: [reply, tool_calls]
    properties:
      reply: {type: string}
      tool_calls: {type: array, maxItems: 5}

evaluators:
  right_tools:
    scorer: toolsMatch(output.tool_calls, input.calls, "any_order")
    goal: {gte: 0.8}
  tool_overlap: toolF1(output.tool_calls, input.calls)

  # Each record brings checks of its own, which `validate` compiles too.
  own_checks:
    when: has(input.checks)
    for_each: input.checks
    scorer: {from: item}
    goal: {gte: 1}
