evalspec: 1
name: Shouting
dataset:
  records:
    - {id: greeting, text: hello}
    - {id: question, text: "why?"}
task:
  func: shout
evaluators:
  loud:
    scorer: isLoud(output)
    goal: {gte: 1}
