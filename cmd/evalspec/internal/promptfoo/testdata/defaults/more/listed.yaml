- description: fail from YAML
  vars: {city: Paris}
  assert: [{type: equals, value: Paris}]
