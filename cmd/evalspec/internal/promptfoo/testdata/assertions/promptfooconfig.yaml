# The test model repeats what follows "say: ". Each description starts with the test's verdict.
description: Every assertion
prompts: ["say: {{out}}"]
providers:
  - id: openai:chat:gpt-4o-mini
    config: {inputCost: 0.001, outputCost: 0.002}
tests:
  - {description: pass contains, vars: {out: It is Paris.}, assert: [{type: contains, value: Paris}]}
  - {description: fail contains by case, vars: {out: It is paris.}, assert: [{type: contains, value: Paris}]}
  - {description: pass contains a number, vars: {out: costs 1.1 now}, assert: [{type: contains, value: 1.10}]}
  - {description: pass contains zero, vars: {out: "0"}, assert: [{type: contains, value: 0}]}
  - {description: pass contains hex, vars: {out: "31"}, assert: [{type: contains, value: 0x1F}]}
  - {description: pass contains quotes, vars: {out: 'a "b" \c'}, assert: [{type: contains, value: '"b" \c'}]}
  - {description: pass not-contains, vars: {out: Lyon}, assert: [{type: not-contains, value: Paris}]}
  - {description: fail not-contains, vars: {out: Paris}, assert: [{type: not-contains, value: Paris}]}
  - {description: pass templated, vars: {out: It is Rome, city: Rome}, assert: [{type: contains, value: "is {{ city }}"}]}
  - {description: fail templated, vars: {out: It is Rome, city: Oslo}, assert: [{type: contains, value: "is {{city}}"}]}
  - {description: pass icontains, vars: {out: L'ÉCOLE}, assert: [{type: icontains, value: École}]}
  - {description: fail icontains with no folding, vars: {out: STRASSE}, assert: [{type: icontains, value: straße}]}
  - {description: pass not-icontains, vars: {out: Lyon}, assert: [{type: not-icontains, value: PARIS}]}
  - {description: fail not-icontains, vars: {out: paris}, assert: [{type: not-icontains, value: PARIS}]}
  - {description: pass contains-any, vars: {out: red 7}, assert: [{type: contains-any, value: [blue, 7]}]}
  - {description: fail contains-any, vars: {out: Red}, assert: [{type: contains-any, value: [blue, red]}]}
  - {description: pass contains-any as text, vars: {out: "a, b"}, assert: [{type: contains-any, value: 'x, "a, b"'}]}
  - {description: fail contains-any as text, vars: {out: a b}, assert: [{type: contains-any, value: 'x, "a, b"'}]}
  - {description: pass not-contains-any, vars: {out: green}, assert: [{type: not-contains-any, value: [blue, red]}]}
  - {description: fail not-contains-any, vars: {out: red}, assert: [{type: not-contains-any, value: [blue, red]}]}
  - {description: pass contains-all, vars: {out: red blue, city: blue}, assert: [{type: contains-all, value: ["{{city}}", red]}]}
  - {description: fail contains-all, vars: {out: red}, assert: [{type: contains-all, value: [blue, red]}]}
  - {description: pass not-contains-all, vars: {out: red}, assert: [{type: not-contains-all, value: [blue, red]}]}
  - {description: fail not-contains-all, vars: {out: blue red}, assert: [{type: not-contains-all, value: [blue, red]}]}
  - {description: pass icontains-any, vars: {out: RED}, assert: [{type: icontains-any, value: [blue, Red]}]}
  - {description: fail icontains-all, vars: {out: RED}, assert: [{type: icontains-all, value: [blue, Red]}]}
  - {description: pass equals, vars: {out: "Yes"}, assert: [{type: equals, value: "Yes"}]}
  - {description: fail equals by a space, vars: {out: "Yes "}, assert: [{type: equals, value: "Yes"}]}
  - {description: pass equals without the last newline, vars: {out: "Yes\n"}, assert: [{type: equals, value: "Yes"}]}
  - {description: pass equals a number, vars: {out: 4.0}, assert: [{type: equals, value: 4}]}
  - {description: fail equals a number, vars: {out: "4.0"}, assert: [{type: equals, value: 4.0}]}
  - {description: pass equals a boolean, vars: {out: "true"}, assert: [{type: equals, value: True}]}
  - {description: pass equals JSON, vars: {out: '{"b": [1.0, null], "a": "x"}'}, assert: [{type: equals, value: {a: x, b: [1, null]}}]}
  - {description: fail equals JSON, vars: {out: '{"a": "x", "c": 1}'}, assert: [{type: equals, value: {a: x}}]}
  - {description: fail equals JSON with prose, vars: {out: no JSON}, assert: [{type: equals, value: {a: x}}]}
  - {description: fail equals JSON in a string, vars: {out: '{"a": 1}'}, assert: [{type: equals, value: '{"a":1}'}]}
  - {description: pass not-equals, vars: {out: "No"}, assert: [{type: not-equals, value: "Yes"}]}
  - {description: fail not-equals, vars: {out: "Yes"}, assert: [{type: not-equals, value: "Yes"}]}
  - {description: pass not-equals JSON of another kind, vars: {out: "7"}, assert: [{type: not-equals, value: {a: 1}}]}
  - {description: pass not-equals JSON with prose, vars: {out: prose}, assert: [{type: not-equals, value: [1]}]}
  - {description: fail not-equals JSON, vars: {out: "[1.0]"}, assert: [{type: not-equals, value: [1]}]}
  - {description: pass starts-with, vars: {out: Dear Sir}, assert: [{type: starts-with, value: Dear}]}
  - {description: fail starts-with, vars: {out: " Dear Sir"}, assert: [{type: starts-with, value: Dear}]}
  - {description: pass not-starts-with, vars: {out: Hi}, assert: [{type: not-starts-with, value: Dear}]}
  - {description: fail not-starts-with, vars: {out: Dear}, assert: [{type: not-starts-with, value: Dear}]}
  - {description: pass regex, vars: {out: on 2024-05}, assert: [{type: regex, value: '\d{4}-\d\d$'}]}
  - {description: fail regex on a later line, vars: {out: "a\nb"}, assert: [{type: regex, value: ^b}]}
  - {description: pass regex with a no-break space, vars: {out: "5\u00a0kg"}, assert: [{type: regex, value: '5\skg'}]}
  - {description: fail regex with a return, vars: {out: "a\rb"}, assert: [{type: regex, value: a.b}]}
  - {description: pass regex with escapes, vars: {out: "é/\n"}, assert: [{type: regex, value: '^\u00e9\/[^]?'}]}
  - {description: pass not-regex, vars: {out: abc}, assert: [{type: not-regex, value: '\d'}]}
  - {description: fail not-regex, vars: {out: a1}, assert: [{type: not-regex, value: '\d'}]}
  - {description: pass is-json, vars: {out: " 7 "}, assert: [{type: is-json}]}
  - {description: fail is-json in a fence, vars: {out: "```json\n{}\n```"}, assert: [{type: is-json}]}
  - {description: pass not-is-json, vars: {out: prose}, assert: [{type: not-is-json}]}
  - {description: fail not-is-json, vars: {out: "[]"}, assert: [{type: not-is-json}]}
  - description: pass is-json with a schema
    vars: {out: '{"day": "2024-02-29"}'}
    assert: [{type: is-json, value: &dated {type: object, required: [day], properties: {day: {type: string, format: date}}}}]
  - {description: fail is-json by format, vars: {out: '{"day": "soon"}'}, assert: [{type: is-json, value: *dated}]}
  - {description: pass not-is-json with a schema, vars: {out: "{}"}, assert: [{type: not-is-json, value: *dated}]}
  - {description: pass not-is-json with a schema and prose, vars: {out: prose}, assert: [{type: not-is-json, value: *dated}]}
  - {description: fail is-json for a bare string, vars: {out: prose}, assert: [{type: is-json, value: "type: string"}]}
  - {description: pass is-json for a string, vars: {out: '"prose"'}, assert: [{type: is-json, value: {type: string}}]}
  - {description: fail not-is-json for a string, vars: {out: '"prose"'}, assert: [{type: not-is-json, value: {type: string}}]}
  # The test judge gives the mark that the output holds, and passes one from 0.5 up.
  - {description: pass llm-rubric, vars: {out: mark 0.9}, assert: [{type: llm-rubric, value: Is kind, provider: &judge "openai:chat:judge"}]}
  - {description: fail llm-rubric, vars: {out: mark 0.1}, assert: [{type: llm-rubric, value: Is kind, provider: *judge}]}
  - {description: pass not-llm-rubric, vars: {out: mark 0.1}, assert: [{type: not-llm-rubric, value: Is rude, provider: *judge}]}
  - {description: fail not-llm-rubric, vars: {out: mark 0.9}, assert: [{type: not-llm-rubric, value: Is rude, provider: *judge}]}
  - {description: pass llm-rubric at its threshold, vars: {out: mark 0.8}, assert: [{type: llm-rubric, value: Is kind, threshold: 0.8, provider: *judge}]}
  - {description: fail llm-rubric by threshold, vars: {out: mark 0.7}, assert: [{type: llm-rubric, value: Is kind, threshold: 0.8, provider: *judge}]}
  - {description: pass not-llm-rubric by threshold, vars: {out: mark 0.7}, assert: [{type: not-llm-rubric, value: Is rude, threshold: 0.8, provider: *judge}]}
  - {description: fail not-llm-rubric at its threshold, vars: {out: mark 0.8}, assert: [{type: not-llm-rubric, value: Is rude, threshold: 0.8, provider: *judge}]}
  # The cosine of a marked text and any other is the mark.
  - {description: pass similar, vars: {out: mark 0.77}, assert: [{type: similar, value: Hello}]}
  - {description: fail similar, vars: {out: mark 0.73}, assert: [{type: similar, value: Hello}]}
  - {description: pass similar by threshold, vars: {out: mark 0.6}, assert: [{type: similar, value: [Hello], threshold: 0.5}]}
  - {description: fail similar by threshold, vars: {out: mark 0.8}, assert: [{type: similar, value: Hello, threshold: 0.9}]}
  - {description: pass not-similar, vars: {out: mark 0.7}, assert: [{type: not-similar, value: Hello}]}
  - {description: fail not-similar, vars: {out: mark 0.8}, assert: [{type: not-similar, value: Hello}]}
  - {description: pass latency, vars: {out: x}, assert: [{type: latency, threshold: 600000}]}
  - {description: fail latency, vars: {out: slowly 1}, assert: [{type: latency, threshold: 10}]}
  - {description: pass not-latency, vars: {out: slowly 2}, assert: [{type: not-latency, threshold: 10}]}
  - {description: fail not-latency, vars: {out: x}, assert: [{type: not-latency, threshold: 600000}]}
  # A call has 10 tokens in and 5 out, which cost 0.02.
  - {description: pass cost, vars: {out: x}, assert: [{type: cost, threshold: 0.021}]}
  - {description: fail cost, vars: {out: x}, assert: [{type: cost, threshold: 0.019}]}
  - {description: pass not-cost, vars: {out: x}, assert: [{type: not-cost, threshold: 0.019}]}
  - {description: fail not-cost, vars: {out: x}, assert: [{type: not-cost, threshold: 0.021}]}
  - {description: pass with no weight, vars: {out: x}, assert: [{type: contains, value: y, weight: 0}]}
  - {description: fail one of two, vars: {out: x}, assert: [{type: contains, value: x, weight: 9}, {type: contains, value: y}]}
  - {description: pass with no assertion, vars: {out: x}}
