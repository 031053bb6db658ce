prompts: ["say: {{out}}", "say: {{out}}."]
providers:
  - id: https
    config:
      url: "{{env.APP_URL}}/chat/completions"
      method: post
      queryParams: {topic: "a&b {{topic}}"}
      headers: {X-Topic: "{{topic}}"}
      body:
        model: app
        n_asked: "{{n}}"
        messages: [{role: user, content: "{{prompt}}"}]
      transformResponse: json.choices[0]['message']?.content
tests:
  - {description: pass, vars: {out: 'a "b"', topic: x/y, n: 1}, assert: [{type: starts-with, value: 'a "b"'}]}
  - {description: fail, vars: {out: c, topic: z, n: 2}, assert: [{type: starts-with, value: a}]}
