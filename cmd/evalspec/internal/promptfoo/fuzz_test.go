package promptfoo_test

import (
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"gopkg.in/yaml.v3"

	"github.com/evalspec/evalspec/cmd/evalspec/internal/promptfoo"
	"github.com/evalspec/evalspec/engine"
	"github.com/evalspec/evalspec/spec"
)

const settingsConfig = `description: Settings
tags: {team: search}
prompts: [{raw: "a {{q}}", label: one}, '[{"role": "user", "content": "{{q}}"}]']
providers:
  - {id: "openai:a", label: first, config: {apiBaseUrl: "http://127.0.0.1:1", apiKeyEnvar: K, headers: {X-A: b}, cost: 0.1, temperature: 1, passthrough: {a: b}}}
  - {id: "mistral:b", config: {max_tokens: 5, apiHost: example.com, response_format: {type: json_object}}}
evaluateOptions: {repeat: 2, maxConcurrency: 2}
defaultTest:
  threshold: 0.5
  assert:
    - {type: equals, value: "{{q}}", metric: same, weight: 2}
    - {type: not-llm-rubric, value: "b {{q}}", threshold: 0.5, provider: {id: "openai:j", config: {temperature: 0, max_tokens: 9}}}
    - {type: similar, value: c, threshold: 0.5}
tests:
  - {description: d, metadata: {a: b}, vars: {q: [a, b], r: 1}, assert: [{type: is-json, value: {type: object}}, {type: regex, value: a}]}
  - {vars: {q: c, r: d}, assert: [{type: contains-any, value: [a, b]}, {type: equals, value: {a: 1}}, {type: latency, threshold: 5}]}
`

func seedConfigs(t testing.TB) []string {
	configs := []string{settingsConfig, unconvertible}
	for _, name := range []string{"endpoint", "matrix"} {
		config, err := os.ReadFile(filepath.Join("testdata", name, configName))
		require.NoError(t, err)
		configs = append(configs, string(config))
	}
	return configs
}

// mistakesAfterImport converts a config that names no files, and returns what the compiler says of the spec.
func mistakesAfterImport(t *testing.T, e *engine.Engine, config string) spec.Diagnostics {
	converted := promptfoo.Convert(spec.SourcesOf(map[string]string{configName: config}), configName, ".")
	if converted.Spec == "" {
		require.True(t, converted.Findings.HasErrors())
		return nil
	}
	require.Equal(t, converted.Findings.HasErrors(), strings.Contains(converted.Spec, "\n  # NOT CONVERTED: "), converted.Spec)
	found := e.Draft("eval.yaml").Check(t.Context(), spec.SourcesOf(map[string]string{"eval.yaml": converted.Spec}))
	// A test whose vars cannot go into a request is wrong in the config too.
	return slices.DeleteFunc(found, func(d spec.Diagnostic) bool { return strings.Contains(d.Message, "holds a line break") })
}

func newEngine(t testing.TB) *engine.Engine {
	e, err := engine.New(engine.Options{})
	require.NoError(t, err)
	return e
}

func TestAnOddValueAnywhereGivesAValidSpec(t *testing.T) {
	var odd yaml.Node
	require.NoError(t, yaml.Unmarshal([]byte(`[null, "", " ", 0, -1, 0.5, 1e30, 1e-9, 99999999999999999999, true, "True", "1.10", [], {}, [[]], [null], {a: {b: [1]}},
  "a\nb\n", "\ta #b: c", "${{ x }}", "$", "{{q}}", "{{r}}{{env.A}}", "{{", "}}", "\"'\\", "\u2028\0\e😀", "<<", id, checks, threshold, in, file://absent.txt]`), &odd))
	values, e, random := odd.Content[0].Content, newEngine(t), rand.New(rand.NewPCG(1, 2))
	seeds := seedConfigs(t)
	for range 400 {
		var config yaml.Node
		require.NoError(t, yaml.Unmarshal([]byte(seeds[random.IntN(len(seeds))]), &config))
		nodes := []*yaml.Node{config.Content[0]}
		for i := 0; i < len(nodes); i++ {
			nodes = append(nodes, nodes[i].Content...)
		}
		for range 2 {
			*nodes[random.IntN(len(nodes))] = *values[random.IntN(len(values))]
		}
		text, err := yaml.Marshal(&config)
		require.NoError(t, err)
		if found := mistakesAfterImport(t, e, string(text)); found.HasErrors() {
			t.Errorf("%v\n%s", found, text)
		}
	}
}

func FuzzEveryImportIsWellFormed(f *testing.F) {
	for _, config := range seedConfigs(f) {
		f.Add(config)
	}
	e := newEngine(f)
	f.Fuzz(func(t *testing.T, config string) {
		if strings.Contains(config, "**") {
			t.Skip("a glob would search the whole disk")
		}
		found := mistakesAfterImport(t, e, config)
		require.False(t, found.HasErrors(), "%v", found)
	})
}
