# Has a model grade recorded answers, and measures how far it agrees with a labelled column.
# It needs MISTRAL_API_KEY, or other models: --set judge=ollama/llama3.2 --set embedder=ollama/all-minilm
# The answers are made up for this example, and `correct` is model-labelled.
evalspec: 1
name: Graded answers

dataset:
  records:
    - {question: "What is the capital of Australia?", reference: Canberra, answer: "It is Canberra, not Sydney.", correct: true}
    - {question: "How many legs has a spider?", reference: Eight, answer: Spiders have six legs., correct: false}
    - {question: "At what temperature does water boil at sea level?", reference: 100 °C, answer: At 212 °F., correct: true}
    - {question: "Which planet is closest to the Sun?", reference: Mercury, answer: Venus., correct: false}

system:
  params:
    judge: mistral/mistral-small-latest
    embedder: mistral/mistral-embed

task:
  recorded: input.answer

budget: {calls: 30}

evaluators:
  correctness:
    judge:
      model: ${{ params.judge }}
      rubric: correctness
      with:
        question: ${{ input.question }}
        reference: ${{ input.reference }}

  # The same verdicts, held against the labels. Trust a judge only as far as this is high.
  agreement:
    scorer: scores.correctness
    expected: input.correct
    statistics:
      - accuracy
      - kappa: {goal: {gte: 0.6}}

  closeness:
    embedding:
      model: ${{ params.embedder }}
      text: ${{ output }}
      reference: ${{ input.reference }}
