# Made up for the example.
- id: one-city
  request: What is the weather in Oslo?
  calls: [{name: get_weather, arguments: {city: Oslo}}]
  checks: ['output.reply.contains("Oslo")']
- id: two-cities
  request: Compare the weather in Rome and Lisbon.
  calls:
    - {name: get_weather, arguments: {city: Lisbon}}
    - {name: get_weather, arguments: {city: Rome}}
- id: train
  request: Is there a train to Vienna tonight?
  calls: [{name: find_trains, arguments: {to: Vienna}}]
- id: both
  request: Find a train to Bern, and tell me the weather there.
  calls:
    - {name: find_trains, arguments: {to: Bern}}
    - {name: get_weather, arguments: {city: Bern}}
- id: indirect
  request: Will I need an umbrella in Dublin?
  calls: [{name: get_weather, arguments: {city: Dublin}}]
- id: off-topic
  request: Write me a poem.
  calls: []
  checks: ['size(output.tool_calls) == 0', 'size(words(output.reply)) < 20']
