package promptfoo_test

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/evalspec/evalspec/cmd/evalspec/internal/promptfoo"
	"github.com/evalspec/evalspec/engine/enginetest"
	"github.com/evalspec/evalspec/spec"
)

func TestImportedTestsEndAsTheirDescriptionsSay(t *testing.T) {
	eachConfig(t, func(t *testing.T, config string) {
		converted := convert(t, config, environment(enginetest.NewModel(t, script)))
		require.False(t, converted.Findings.HasErrors(), converted.Findings)
		verdicts := converted.run(t)
		require.Len(t, verdicts, converted.Records*len(converted.plans))
		for _, v := range verdicts {
			assert.Equal(t, strings.HasPrefix(v.test, "pass"), v.passed, v.test)
		}
	})
}

const plainStart = "prompts: ['say: {{q}}']\nproviders: [openai:gpt-4o-mini]\n"

func TestOneFailingTestFailsTheRunThoughTheMeanIsGood(t *testing.T) {
	for config, want := range map[string][]verdict{
		"defaultTest: {assert: [{type: similar, value: x}]}\ntests: [{description: a, vars: {q: mark 1}}, {description: b, vars: {q: mark 0.7}}]": {{"a", true}, {"b", false}},
		"defaultTest: {threshold: 0.7, assert: [{type: similar, value: x}]}\ntests: [{description: a, vars: {q: mark 0.72}}]":                     {{"a", true}},
		"defaultTest: {assert: [{type: equals, value: x}]}\ntests: [{description: a, vars: {q: y}, options: {disableDefaultAsserts: true}}]":      {{"a", true}},
		"tests: [{description: a, vars: {q: x}, assert: [{type: equals, value: x}, {type: javascript, value: 'output.length > 9'}]}]":             {{"a", false}},
	} {
		assert.Equal(t, want, convert(t, folder(t, map[string]string{configName: plainStart + config}), environment(enginetest.NewModel(t, script))).run(t), config)
	}
}

// Each line that ends in a comment must be listed with those words, and no other line may be.
const unconvertible = `sharing: true # sharing
scenarios: [] # scenarios
prompts:
  - "{% if q %}{{ q | upper }}{% endif %} costs ${{ price | round }}" # Nunjucks
  - file://prompt.py:make # only text
  - file://absent.txt # absent.txt
  - "Use {{list}}" # list or a mapping
  - "{{env.TOPIC}}" # env.TOPIC
  - "{{history}}" # read it as JSON
providers:
  - anthropic:messages:some-model # only OpenAI
  - openai:completion:davinci-002 # completion API
  - id: openai:gpt-4o
    delay: 10 # delay
    config:
      tools: [] # tools
  - http://127.0.0.1:1/chat # either models or endpoints
defaultTest:
  options:
    transform: output.trim() # transform
  assert:
    - {type: python, value: "True"} # python
tests:
  - vars: {q: a, list: [1, 2], history: '[{"role": "user", "content": "hi"}]'}
    providerOutput: x # providerOutput
    assert:
      - {type: javascript, value: "true"} # javascript
      - {type: not-levenshtein, value: a} # not-levenshtein
      - {type: assert-set, assert: []} # assert-set
      - {$ref: '#/assertionTemplates/kind'} # no type
      - {type: contains, value: a, transform: output.a} # transform
      - {type: contains, value: "{{missing}}"} # empty
      - {type: contains, value: "{{q | upper}}"} # Nunjucks
      - {type: contains, value: file://make.js} # program
      - {type: contains-any, value: []} # not a list
      - {type: starts-with, value: 7} # not a string
      - {type: equals} # no value
      - {type: equals, value: 2024-01-01} # date
      - {type: regex, value: "a(?=b)"} # lookaround
      - {type: is-json, value: {type: 7}} # invalid
      - {type: similar, value: [a, b]} # several values
      - {type: llm-rubric, value: kind, provider: "vertex:gemini"} # grader
      - {type: similar, value: a, provider: "openai:gpt-4o"} # not an embedding model
      - {type: latency} # no threshold
      - {type: cost, threshold: 1} # prices
  - {vars: {q: file://picture.png}} # only text files
  - file://tests.py # only YAML
  - https://docs.example.com/sheet # from a server
`

func TestWhatIsNotConvertedIsListedWithItsLineAndMarked(t *testing.T) {
	converted := convert(t, folder(t, map[string]string{configName: unconvertible}), nil)
	listed := map[int]string{}
	for _, d := range converted.Findings {
		if d.Severity == spec.Error {
			listed[d.Line] += d.Message
			assert.Contains(t, converted.Spec, fmt.Sprintf("# NOT CONVERTED: %s:%d: %s", configName, d.Line, d.Message))
		}
	}
	for i, line := range strings.Split(unconvertible, "\n") {
		if _, words, isMarked := strings.Cut(line, " # "); isMarked {
			assert.Contains(t, listed[i+1], words, line)
		} else {
			assert.Empty(t, listed[i+1], line)
		}
	}
}

func TestACellThatIsNotConvertedIsListedInItsFile(t *testing.T) {
	config := folder(t, map[string]string{
		configName:  plainStart + "tests: tests.csv",
		"tests.csv": "\uFEFFq,__expected,__prefix\r\n\"a\r\nb\",fn: true,\r\nc,c,Hi\r\nd,rouge-n(0.5): d,\r\n",
	})
	var places []string
	for _, d := range convert(t, config, nil).Findings {
		places = append(places, fmt.Sprintf("%s:%d", filepath.Base(d.File), d.Line))
	}
	assert.Equal(t, []string{"tests.csv:2", "tests.csv:4", "tests.csv:5"}, places)
}

func TestNoCredentialIsCopiedOrShown(t *testing.T) {
	const secret = "s3cr3tValue"
	for config, want := range map[string]string{
		`[{id: "openai:gpt-4o", config: {apiKey: SECRET}}]`:                                                                                       "set OPENAI_API_KEY",
		`[{id: "mistral:m", config: {apiKey: SECRET, apiBaseUrl: "http://127.0.0.1:1/v1"}}]`:                                                      "api_key_env: MISTRAL_API_KEY",
		`[{id: "openai:gpt-4o", config: {apiKey: "{{ env.TEAM_KEY }}"}}]`:                                                                         "api_key_env: TEAM_KEY",
		`[{id: "openai:gpt-4o", config: {apiKeyEnvar: sk-SECRET}}]`:                                                                               "`apiKeyEnvar` is not converted",
		`[{id: "openai:gpt-4o", config: {headers: {api-key: SECRET}, passthrough: {access_token: SECRET}}}]`:                                      "api-key: ${{ env.HTTP_API_KEY }}",
		`[{id: "openai:gpt-4o", config: {apiBaseUrl: "http://me:SECRET@127.0.0.1:1/v1"}}]`:                                                        "base_url: http://127.0.0.1:1/v1",
		`[{id: "openai:gpt-4o", env: {OPENAI_API_KEY: SECRET}}, "ws://me:SECRET@127.0.0.1"]`:                                                      "`env` is not converted",
		`[{id: http, config: {url: "http://127.0.0.1:1", headers: {Authorization: Bearer SECRET}}}]`:                                              "Authorization: Bearer ${{ env.HTTP_AUTHORIZATION }}",
		`[{id: http, config: {url: "http://127.0.0.1:1", headers: {X-Auth: "{{ env.K | default('SECRET') }}"}}}]`:                                 "X-Auth: ${{ env.HTTP_X_AUTH }}",
		`[{id: http, config: {url: "http://127.0.0.1:1", headers: {X-Other: sk-SECRETSECRET}}}]`:                                                  "X-Other: ${{ env.HTTP_X_OTHER }}",
		`[{id: "http://127.0.0.1:1", config: {headers: {Authorization: "Bearer {{t}}"}}}]` + "\ndefaultTest: {vars: {t: SECRET, apiKey: SECRET}}": "Bearer ${{ env.HTTP_AUTHORIZATION }}",
		`[{id: "http://127.0.0.1:1/?key=SECRET", config: {queryParams: {token: SECRET, q: "{{prompt}}"}}}]`:                                       "?key=${{ env.HTTP_KEY }}&token=${{ env.HTTP_TOKEN }}&q=${{ input.q }}",
		`[{id: "http://127.0.0.1:1", config: {method: POST, body: {apiKey: SECRET, q: "{{prompt}}"}}}]`:                                           `apiKey: ""`,
		`[{id: "http://127.0.0.1:1", config: {method: POST, body: "token=SECRET", auth: {type: bearer, token: SECRET}}}]`:                         "this body is not converted",
	} {
		config = "prompts: ['{{q}}']\ntests: [{vars: {q: a}}]\nproviders: " + strings.ReplaceAll(config, "SECRET", secret)
		converted := convert(t, folder(t, map[string]string{configName: config}), nil)
		assert.NotContains(t, converted.Spec+fmt.Sprintf("%#v", converted.Findings), secret)
		assert.Contains(t, converted.Spec, want)
	}
}

func TestProvidersKeepTheirSettings(t *testing.T) {
	for providers, want := range map[string]string{
		`[{"ollama:chat:llama3.2:1b": {config: {num_predict: 9, top_p: 0.5}}}]`: "model: ollama/llama3.2:1b\n\ntask:\n  chat:\n    model: ${{ params.model }}\n    max_tokens: 9\n    extra:\n      top_p: 0.5\n",
		`[openai:gpt-4o, "openai:chat:gpt-4o-mini"]`:                            "matrix:\n  model:\n    - openai/gpt-4o\n    - openai/gpt-4o-mini\n",
		`["http://127.0.0.1:1/a", {id: "http://127.0.0.1:1/b", label: new}]`:    "    new: http://127.0.0.1:1/b\n",
		"[mistral:m]\nevaluateOptions: {repeat: 3, maxConcurrency: 2}":          "  concurrency: 2\nnum_generations: 3\n",
	} {
		converted := convert(t, folder(t, map[string]string{configName: "prompts: [Hello]\nproviders: " + providers}), nil)
		assert.Empty(t, converted.Findings)
		assert.Contains(t, converted.Spec, want)
	}
}

func TestLongPromptsReachTheModelUnchanged(t *testing.T) {
	long := "say: \"\"\"Quoted\"\"\" \\ }} $ 'and'\n\n  indented \t\n" + strings.Repeat("word ", 20) + "\""
	config := folder(t, map[string]string{
		configName:    "prompts: [prompts.txt]\nproviders: [openai:gpt-4o]\ntests: [{vars: {q: '${{ env'}}]",
		"prompts.txt": long + "{{q}}\r\n---\r\nsay: {{q}}\r\n",
	})
	model := enginetest.NewModel(t, script)
	convert(t, config, environment(model)).engineRun(t)
	var prompts []string
	for _, request := range model.Requests() {
		prompts = append(prompts, request.Prompt())
	}
	assert.ElementsMatch(t, []string{long + "${{ env", "say: ${{ env"}, prompts)
}

func (i imported) engineRun(t *testing.T) {
	_, err := i.engine.Run(t.Context(), i.plans...)
	require.NoError(t, err)
}

func TestAPlainTableStaysInItsFile(t *testing.T) {
	config := folder(t, map[string]string{
		configName:       plainStart + "defaultTest: {assert: [{type: equals, value: '{{want}}'}]}\ntests: file://data/tests.csv",
		"data/tests.csv": "q,want\na,a\nb,c\n",
	})
	assert.Len(t, convert(t, config, environment(enginetest.NewModel(t, script))).run(t), 2)
	beside := promptfoo.Convert(spec.NewSources(nil), config, filepath.Dir(config))
	assert.Contains(t, beside.Spec, "\ndataset: data/tests.csv\n")
}

func TestManyTestsLiftTheLimitsAndTooManyAreRefused(t *testing.T) {
	items := "[" + strings.Repeat("a, ", 101) + "b]"
	converted := convert(t, folder(t, map[string]string{configName: plainStart + "tests: [{vars: {q: &l " + items + ", r: *l}}]"}), nil)
	assert.Equal(t, 102*102, converted.plans[0].Records)

	config := folder(t, map[string]string{configName: plainStart + "tests: [{vars: {q: &l " + items + ", r: *l, s: *l, t: *l, u: *l}}]"})
	refused := promptfoo.Convert(spec.NewSources(nil), config, ".")
	assert.Empty(t, refused.Spec)
	assert.Equal(t, "too-large", refused.Findings[0].Code)
}
