# Asks a model for the language of a sentence. It needs MISTRAL_API_KEY, or another model:
#   evalspec run examples/language-detection.yaml --set model=ollama/llama3.2
evalspec: 1
name: Language detection

dataset:
  records:
    - {sentence: "Where is the nearest station?", language: English}
    - {sentence: "Je voudrais un café, s'il vous plaît.", language: French}
    - {sentence: "¿A qué hora abre el museo?", language: Spanish}
    - {sentence: "Das Wetter ist heute sehr schön.", language: German}
    - {sentence: "Domani andiamo al mare.", language: Italian}

system:
  name: mistral-small
  params:
    model: mistral/mistral-small-latest
    system_prompt: Which language is the user's sentence in? Answer with its English name and nothing else.

task:
  chat:
    model: ${{ params.model }}
    temperature: 0
    max_tokens: 20
    messages:
      - system: ${{ params.system_prompt }}
      - user: ${{ input.sentence }}

evaluators:
  accuracy:
    scorer: normalize(output.replace(".", "")) == normalize(input.language)
    goal: {gte: 0.8}
    tests:
      - {input: {language: French}, output: " french.", want: true}
      - {input: {language: French}, output: Not French, want: false}

run_evaluators:
  mean_accuracy: statistics.accuracy.avg

# With this, the results also go to Mistral's evaluations API:
# upload:
#   project: Language Detection
