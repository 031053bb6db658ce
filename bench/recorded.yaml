# Ten everyday checks on recorded replies. The benchmark writes data.jsonl.
evalspec: 1
dataset: data.jsonl
limits: none
task: {recorded: input.reply}
evaluators:
  has_total: {scorer: output.contains(input.total), goal: {gte: 0.1}}
  greets: output.startsWith("Hello")
  only_total: lower(output.trim()) == input.total
  thanks: lower(output).contains("thanks")
  has_date: output.matches(r"\d{4}-\d{2}-\d{2}")
  short: size(output) <= 1050
  wordy: size(words(output)) >= 210
  upbeat: '!output.contains("unfortunately")'
  has_json: isJSON(regex.extract(output, r"(?m)^\{.*$").orValue(""))
  ends_in_total: lastNumber(output) == int(input.total)
