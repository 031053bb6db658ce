package main_test

import (
	"fmt"
	"math/rand/v2"
	"strconv"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/evalspec/evalspec/engine/enginetest"
)

func TestResumeAfterAKillRunsOnlyWhatIsMissing(t *testing.T) {
	var mended atomic.Bool
	release := make(chan struct{})
	model := enginetest.NewModel(t, func(request enginetest.Request) enginetest.Reply {
		switch n, _ := strconv.Atoi(request.Prompt()); {
		case mended.Load():
		case request.Number > 40:
			<-release
		case n < 3:
			return enginetest.Reply{Status: 400}
		case n < 8:
			return enginetest.Reply{Text: "wrong"}
		}
		return enginetest.Echo(request)
	})
	p := echoProject(t, model, 100, "  cache: false\n  concurrency: 1\n")
	running := p.start("run", "eval.yaml")
	require.Eventually(t, func() bool {
		listed := p.start("runs", "--format", "json").wait()
		return model.Count() == 41 && listed.field("records") == int64(40)
	}, time.Minute, 20*time.Millisecond)
	require.NoError(t, running.Process.Kill())
	running.wait()
	mended.Store(true)
	close(release)
	assert.Equal(t, "incomplete", p.run(0, "show", "--format", "json").field("verdict"))

	// The run has its own spec and data.
	p.write("eval.yaml", "broken")
	p.write("data.jsonl", "")
	resumed := p.run(0, "resume", "--format", "json")
	assert.Equal(t, 41+63, model.Count())
	assert.Equal(t, int64(100), resumed.field("records"))
	assert.Equal(t, int64(5), resumed.field("evaluators.same.failed"))
}

// disturbedSpec has a task, a judge, generations and a run evaluator, so that there is every stage to be killed in.
const disturbedSpec = `
evalspec: 1
dataset: data.jsonl
num_generations: 2
upload: {project: Tests, batch_size: 4}
task:
  chat: {model: openai/m, messages: [user: "${{ input.text }} ${{ generation.index }}"]}
  concurrency: 3
evaluators:
  sum: {scorer: 'mean(numbers(output))', dimensions: {parity: input.id % 2}, statistics: [p90], goal: {gte: 1}}
  judged: {judge: {model: openai/m, prompt: "${{ output }}?"}, concurrency: 3}
run_evaluators:
  longest: math.greatest(records.map(r, size(r.generations[1].output)))
`

const (
	disturbedRecords = 12
	disturbedCalls   = disturbedRecords * 2 * 2
	// callsInFlight counts those that are answered and not yet stored: both of each of the records under way.
	callsInFlight = 5 * 2
)

func steadyReply(request enginetest.Request) enginetest.Reply {
	if request.Body()["response_format"] == nil {
		return enginetest.Echo(request)
	}
	return enginetest.Verdict("Because.", []string{"yes", "no"}[len(request.Prompt())%2])
}

// substance is what two runs of one spec must agree on.
func substance(o outcome) []any {
	return []any{o.field("verdict"), o.field("records"), o.field("goals"), o.field("run_scores"),
		o.field("evaluators.sum"), o.field("evaluators.judged.statistics"), o.field("evaluators.judged.scored")}
}

func undisturbed(t *testing.T, spec string, code int) []any {
	t.Helper()
	p := echoProject(t, enginetest.NewModel(t, steadyReply), disturbedRecords, "")
	p.write("eval.yaml", spec)
	return substance(p.run(code, "run", "eval.yaml", "--local", "--format", "json"))
}

func TestResumeAfterAKillAtAnyPointGivesTheUndisturbedResult(t *testing.T) {
	want := undisturbed(t, disturbedSpec, 0)
	for seed := range uint64(50) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			t.Parallel()
			random := rand.New(rand.NewPCG(seed, 0))
			// The kill comes a moment after one of the requests that the model or the API hears.
			fatal, delay := 1+random.Int64N(disturbedCalls+12), time.Duration(random.IntN(1500))*time.Microsecond
			var heard atomic.Int64
			started := make(chan *process, 1)
			hear := func() {
				if heard.Add(1) == fatal {
					victim := <-started
					time.AfterFunc(delay, func() { _ = victim.Process.Kill() })
				}
			}
			model := enginetest.NewModel(t, func(request enginetest.Request) enginetest.Reply { hear(); return steadyReply(request) })
			api := enginetest.NewAPI(t, func(enginetest.APICall) enginetest.Fault { return enginetest.Fault{Store: true, Hook: hear} })
			p := echoProject(t, model, disturbedRecords, "")
			p.write("eval.yaml", disturbedSpec)
			running := p.start("run", "eval.yaml", "--upload", api.URL)
			started <- running
			running.wait()

			assert.Equal(t, want, substance(p.run(0, "resume", "--format", "json")))
			requireWhole(t, api, disturbedRecords)
			assert.LessOrEqual(t, model.Count(), disturbedCalls+callsInFlight)
		})
	}
}
