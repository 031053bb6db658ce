# Scores recorded translations against references, by sentence and as a corpus. It needs no key and no network.
# The sentences and their references are model-written.
evalspec: 1
name: French to English

dataset: data/translations.csv

task:
  recorded: input.translation

evaluators:
  chrf:
    scorer: chrf(output, input.reference)
    goal: {gte: 0.6}
  rouge_l: rougeL(output, input.reference)

run_evaluators:
  # A corpus score is not the mean of the sentences' scores.
  corpus_bleu:
    scorer: corpusBleu(records.map(r, r.generations[0].output), records.map(r, r.input.reference))
    goal: {gte: 0.4}
