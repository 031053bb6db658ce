//go:build integration

package main_test

import (
	"bytes"
	"io"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/evalspec/evalspec/engine/enginetest"
	"github.com/evalspec/evalspec/engine/temporal/temporaltest"
)

func TestTheOptimizeExampleRunsThroughPython(t *testing.T) {
	p := examplesProject(t)
	p.env = []string{"PATH=" + filepath.Dir(enginetest.Need(t, enginetest.Python))}
	p.run(1, "run", "examples/optimize.yaml")
	assert.Equal(t, "success", p.run(0, "optimize", "examples/optimize.yaml", "--write", "--format", "json").field("verdict"))
	p.run(0, "run", "examples/optimize.yaml")

	p.write("examples/optimize_mutator.py", "raise SystemExit('no idea')")
	assert.Contains(t, p.run(3, "optimize", "examples/optimize.yaml", "--set", "blocked=none").stdout, "no idea")
}

func TestASearchOnTemporalAgreesWithALocalOne(t *testing.T) {
	server := temporaltest.Start(t)
	search := func(more ...string) any {
		p := searchProject(t, enginetest.NewModel(t, levelModel(1, 6, 10)), searchSpec)
		return searchSubstance(p.run(0, append([]string{"optimize", "eval.yaml", "--format", "json"}, more...)...))
	}
	assert.Equal(t, search(), search("--temporal", server.Address))
	lastRunID := killAndResumeSearch(t, 2, "--temporal", server.Address)
	assert.NotEmpty(t, server.History("evalspec-"+lastRunID).GetEvents(), "a resumed search stays on Temporal")
}

const capitalsSpec = `evalspec: 1
dataset: data.jsonl
system:
  params:
    prompt: Answer the question.
task:
  chat:
    model: openai/local
    messages: [system: "${{ params.prompt }}", user: "What is the capital of ${{ input.country }}?"]
    max_tokens: 4
    temperature: 0
  concurrency: 2
evaluators:
  right: {scorer: output.contains(input.capital), goal: {gte: 0.8}}
optimize:
  tune: [prompt]
  steer: The answer is cut off after four tokens, so it must start with the city.
  iterations: 1
  pareto_size: 3
  minibatch_size: 2
`

// A small model's answers vary from run to run, so this asks only that each is judged: tried as a candidate, or refused for a reason.
func TestARealModelIsBothTaskAndMutator(t *testing.T) {
	pairs := strings.Fields(`France:Paris Italy:Rome Spain:Madrid Japan:Tokyo Egypt:Cairo Peru:Lima Norway:Oslo Kenya:Nairobi
		Greece:Athens Cuba:Havana Austria:Vienna Poland:Warsaw China:Beijing Germany:Berlin Ireland:Dublin`)
	p := newProject(t, map[string]string{"eval.yaml": capitalsSpec, "data.jsonl": jsonLines(len(pairs), func(i int) map[string]any {
		country, capital, _ := strings.Cut(pairs[i], ":")
		return map[string]any{"country": country, "capital": capital}
	})})
	p.env = []string{"OPENAI_BASE_URL=" + withShortReplies(t, enginetest.Need(t, enginetest.ModelURL))}
	ran := p.start("optimize", "eval.yaml", "--format", "json").wait()
	t.Log(ran.stdout)
	assert.Equal(t, int64(0), ran.field("candidates.0.runs.0.errors"))
	if ran.field("verdict") == "incomplete" {
		assert.Regexp(t, "no usable proposal in 3 attempts; of the last, the (reply was too long|params are unchanged)", ran.field("notes.0"))
		return
	}
	assert.NotEqual(t, "Answer the question.", ran.field("candidates.1.params.prompt"))
	assert.Equal(t, int64(0), ran.field("candidates.1.runs.0.errors"))
}

// withShortReplies stands before a model and cuts its replies off early, as a small one may repeat itself for minutes.
func withShortReplies(t *testing.T, modelURL string) string {
	target, err := url.Parse(modelURL)
	require.NoError(t, err)
	generous := regexp.MustCompile(`"max_tokens":\d{3,}`)
	proxy := httptest.NewServer(&httputil.ReverseProxy{Rewrite: func(r *httputil.ProxyRequest) {
		body, _ := io.ReadAll(r.In.Body)
		body = generous.ReplaceAll(body, []byte(`"max_tokens":80`))
		r.Out.Body, r.Out.ContentLength = io.NopCloser(bytes.NewReader(body)), int64(len(body))
		r.SetURL(target)
	}})
	t.Cleanup(proxy.Close)
	return proxy.URL
}
