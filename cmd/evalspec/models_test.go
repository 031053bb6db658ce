package main_test

import (
	"io"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/evalspec/evalspec/engine/enginetest"
)

// echoSpec sends each record's text to the model, and wants it back.
const echoSpec = `
evalspec: 1
name: Echo
dataset: data.jsonl
evaluators:
  same: {scorer: output == input.text, goal: {gte: 0.9}}
task:
  chat: {model: openai/m, messages: [user: "${{ input.text }}"]}
`

// echoProject has echoSpec, with more added after the task's kind, over records whose texts are their numbers.
func echoProject(t *testing.T, model *enginetest.Model, records int, more string) *project {
	t.Helper()
	p := newProject(t, map[string]string{
		"eval.yaml":  echoSpec + more,
		"data.jsonl": jsonLines(records, func(i int) map[string]any { return map[string]any{"id": i, "text": strconv.Itoa(i)} }),
	})
	p.env = []string{"OPENAI_BASE_URL=" + model.URL}
	return p
}

func TestDataIsNeverReadAsATemplate(t *testing.T) {
	const hostile = "{# {{ 7*7 }} ${{ env.HOME }}"
	model := enginetest.NewModel(t, func(request enginetest.Request) enginetest.Reply {
		if request.Body()["response_format"] != nil {
			return enginetest.Verdict("Fine.", "yes")
		}
		return enginetest.Echo(request)
	})
	p := echoProject(t, model, 1, "")
	p.write("data.jsonl", jsonLines(1, func(int) map[string]any { return map[string]any{"text": hostile} }))
	p.write("prompt.md", "${{ input.text }}")
	p.write("eval.yaml", `
evalspec: 1
dataset: data.jsonl
system: {params: {prompt: {template: prompt.md}}}
task:
  chat: {model: openai/m, messages: [user: "${{ params.prompt }}"]}
evaluators:
  own: {judge: {model: openai/m, prompt: "Grade ${{ output }}"}, goal: {gte: 1}}
  rubric: {judge: {model: openai/m, rubric: relevance, with: {question: Q}}}`)
	p.run(0, "run", "eval.yaml")
	require.Equal(t, 3, model.Count())
	assert.Equal(t, hostile, model.Requests()[0].Prompt())
	for _, request := range model.Requests()[1:] {
		assert.Contains(t, request.Prompt(), hostile)
	}
}

func TestARefusedKeyStopsTheRunAndIsNeverKept(t *testing.T) {
	const key = "sk-MARKER-4f9a17c2d8e6"
	model := enginetest.NewModel(t, func(request enginetest.Request) enginetest.Reply {
		if request.Number == 1 {
			return enginetest.Reply{Text: "You sent " + request.Header.Get("Authorization")}
		}
		return enginetest.Reply{Status: 401, Text: "Incorrect key: " + request.Header.Get("Authorization")}
	})
	api := enginetest.NewAPI(t, nil)
	p := echoProject(t, model, 200, "  concurrency: 1\n")
	p.env = append(p.env, "OPENAI_API_KEY="+key)

	ran := p.run(3, "run", "eval.yaml", "--upload", api.URL, "--report", "markdown=r.md", "--report", "json=r.json")
	assert.Equal(t, 2, model.Count())
	assert.Contains(t, ran.stdout, "401")
	assert.Contains(t, ran.stdout, "evalspec resume")
	everything := ran.stdout + ran.stderr + p.run(0, "export").stdout + p.everyFile()
	for _, call := range api.Calls() {
		everything += string(call.Body) + call.Authorization
	}
	assert.Contains(t, everything, "You sent Bearer")
	assert.NotContains(t, everything, "MARKER")
}

func TestAMissingVariableIsFoundBeforeAnyCall(t *testing.T) {
	model := enginetest.NewModel(t, enginetest.Echo)
	p := echoProject(t, model, 1, "providers: {openai: {headers: {X-Team: '${{ env.TEAM }}'}}}\n")
	assert.Contains(t, p.run(2, "run", "eval.yaml").stderr, "TEAM is not set")

	p.write("http.yaml", "evalspec: 1\ndataset: data.jsonl\nevaluators: {}\ntask: {http: {url: '${{ env.AGENT }}/${{ input.text }}'}}")
	assert.Contains(t, p.run(2, "run", "http.yaml").stderr, "AGENT is not set")
	assert.Zero(t, model.Count())
	assert.Empty(t, p.run(0, "runs").stdout)
}

func TestRetryAfterPausesEveryCallToTheProvider(t *testing.T) {
	t.Parallel()
	model := enginetest.NewModel(t, func(request enginetest.Request) enginetest.Reply {
		if request.Number == 1 {
			return enginetest.Reply{Status: 429, Header: map[string]string{"Retry-After": "2"}}
		}
		return enginetest.Reply{Text: request.Prompt(), Delay: 500 * time.Millisecond}
	})
	echoProject(t, model, 4, "  concurrency: 2\n").run(0, "run", "eval.yaml")
	requests := model.Requests()
	require.Len(t, requests, 5)
	for _, later := range requests[2:] {
		assert.GreaterOrEqual(t, later.Time.Sub(requests[0].Time), 2*time.Second)
	}
}

func TestARateLimitIsNotRetriedBeyondItsAttemptsOrWaitedOutForADay(t *testing.T) {
	for wait, attempts := range map[string]string{"1": "  attempts: 1\n", "86400": ""} {
		model := enginetest.NewModel(t, func(request enginetest.Request) enginetest.Reply {
			if request.Number == 1 {
				return enginetest.Reply{Status: 429, Header: map[string]string{"Retry-After": wait}}
			}
			return enginetest.Echo(request)
		})
		p := echoProject(t, model, 1, attempts)
		p.run(3, "run", "eval.yaml")
		assert.Equal(t, 1, model.Count())
		p.run(0, "resume")
	}
}

func TestABudgetStopsTheRunWhereItIsSpent(t *testing.T) {
	model := enginetest.NewModel(t, func(request enginetest.Request) enginetest.Reply {
		if request.Body()["response_format"] != nil {
			return enginetest.Verdict("Fine.", "yes")
		}
		return enginetest.Echo(request)
	})
	p := echoProject(t, model, 100, "num_generations: 3\nbudget: {calls: 350}\n")
	p.write("eval.yaml", strings.Replace(p.read("eval.yaml"), "evaluators:", "evaluators:\n  good: {judge: {model: openai/m, prompt: '${{ output }}?'}}", 1))

	planned := p.run(0, "plan", "eval.yaml", "--format", "json")
	assert.Equal(t, int64(600), planned.field("calls"))
	assert.Nil(t, planned.field("cost"))
	assert.Contains(t, p.run(0, "plan", "eval.yaml").stdout, "unknown")
	assert.Zero(t, model.Count())

	assert.Contains(t, p.run(3, "run", "eval.yaml").stdout, "budget")
	assert.Equal(t, 350, model.Count())
	resumed := p.run(0, "resume", "--format", "json")
	assert.Equal(t, 600, model.Count())
	assert.Equal(t, int64(300), resumed.field("evaluators.good.scored"))
}

func TestConcurrencyIsReachedAndNotPassed(t *testing.T) {
	for _, generations := range []string{"1", "5"} {
		var arrived atomic.Int64
		full := make(chan struct{})
		model := enginetest.NewModel(t, func(request enginetest.Request) enginetest.Reply {
			if arrived.Add(1) == 7 {
				close(full)
			}
			<-full
			return enginetest.Echo(request)
		})
		echoProject(t, model, 40, "num_generations: "+generations).run(0, "run", "eval.yaml", "--concurrency", "7")
		assert.Equal(t, 7, model.Peak())
	}
}

func TestValuesReachAnEndpointAsTheyAre(t *testing.T) {
	const text = "a \"quote\", a \\ and\na line & /?#"
	got := make(chan *http.Request, 1)
	endpoint := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		got <- r
		_, _ = w.Write(body)
	}))
	defer endpoint.Close()
	p := newProject(t, map[string]string{
		"data.jsonl": jsonLines(1, func(int) map[string]any { return map[string]any{"text": text, "list": []any{1, "two"}} }),
		"eval.yaml": `
evalspec: 1
dataset: data.jsonl
task:
  http:
    url: ${{ env.AGENT }}/ask?q=${{ input.text }}
    body:
      text: ${{ input.text }}
      list: ${{ input.list }}
evaluators:
  same: {scorer: output == input, goal: {gte: 1}}`,
	})
	p.env = []string{"AGENT=" + endpoint.URL}
	p.run(0, "run", "eval.yaml")
	assert.Equal(t, text, (<-got).URL.Query().Get("q"))
}
