package main_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/evalspec/evalspec/engine/enginetest"
	"github.com/evalspec/evalspec/schemas"
	"github.com/evalspec/evalspec/spec/shape"
)

// searchSpec has a task that is right on the records whose level is below the param. Nothing is cached.
const searchSpec = `evalspec: 1
name: Levels
dataset: data.jsonl
system:
  params:
    level: 2  # of 10
task:
  chat: {model: openai/task, messages: [user: "${{ input.id % 10 }} ${{ params.level }}"]}
  cache: false
  concurrency: 1
evaluators:
  right: {scorer: output == "true", goal: {gte: 0.7}}
optimize:
  tune: [level: {bounds: [0, 10]}]
  model: openai/mutator
  seed: 7
`

// levelModel answers as searchSpec's task, and proposes one of the levels for each turn.
func levelModel(levels ...int) func(enginetest.Request) enginetest.Reply {
	return func(request enginetest.Request) enginetest.Reply {
		if body := request.Body(); body["model"] == "mutator" {
			var seed int
			_, _ = fmt.Sscan(fmt.Sprint(body["seed"]), &seed)
			return enginetest.Reply{Text: fmt.Sprintf(`{"hypothesis": "Aim \u001b[31m higher.", "params": {"level": %d}}`, levels[(seed-7)%len(levels)])}
		}
		var difficulty, level int
		_, _ = fmt.Sscan(request.Prompt(), &difficulty, &level)
		return enginetest.Reply{Text: fmt.Sprint(difficulty < level)}
	}
}

func searchProject(t *testing.T, model *enginetest.Model, spec string) *project {
	p := newProject(t, map[string]string{"eval.yaml": spec, "data.jsonl": jsonLines(50, func(i int) map[string]any { return map[string]any{"id": i} })})
	p.env = []string{"OPENAI_BASE_URL=" + model.URL}
	return p
}

// searchSubstance is a search's JSON without its ids.
func searchSubstance(o outcome) any {
	whole, _ := o.lines()[0].(map[string]any)
	delete(whole, "optimization_id")
	for _, candidate := range whole["candidates"].([]any) {
		for _, run := range candidate.(map[string]any)["runs"].([]any) {
			delete(run.(map[string]any), "run_id")
		}
	}
	return whole
}

func TestOptimizeShowsItsWorkAndWritesTheWinner(t *testing.T) {
	p := searchProject(t, enginetest.NewModel(t, levelModel(1, 6, 10)), searchSpec)
	shown := p.run(0, "optimize", "eval.yaml", "--write").stdout
	for _, part := range []string{"rejected (no better than #0 on a minibatch)", "  -2\n  +10\n", "95% interval", "\nsuccess\n", "Wrote eval.yaml"} {
		assert.Contains(t, shown, part)
	}
	assert.NotContains(t, shown, "\x1b")
	assert.Equal(t, strings.Replace(searchSpec, "level: 2 ", "level: 10 ", 1), p.read("eval.yaml"))
	p.run(0, "run", "eval.yaml")
}

func TestTheExitOfOptimizeFollowsTheParamsThatAreLeft(t *testing.T) {
	schema, err := shape.CompileSchema(schemas.Output("optimize"))
	require.NoError(t, err)
	for _, c := range []struct {
		goal, more, verdict string
		level, code         int
	}{
		{"0.7", "", "success", 10, 0},
		{"0.7", "", "no_change", 1, 1},
		{"0.01", "", "no_change", 1, 0},
		{"0.99", "", "best_attempt", 7, 1},
		{"0.7", "budget: {calls: 30}\n", "incomplete", 10, 3},
	} {
		p := searchProject(t, enginetest.NewModel(t, levelModel(c.level)), strings.Replace(searchSpec, "0.7", c.goal, 1)+c.more)
		ran := p.run(c.code, "optimize", "eval.yaml", "--format", "json")
		assert.Equal(t, c.verdict, ran.field("verdict"))
		assert.NoError(t, schema.Check(ran.lines()[0]))
	}

	model := enginetest.NewModel(t, levelModel(10))
	p := searchProject(t, model, searchSpec+"matrix: {other: [1, 2]}\n")
	assert.Contains(t, p.run(2, "optimize", "eval.yaml").stderr, "pick it with --set")
	assert.Contains(t, p.run(2, "optimize", "eval.yaml", "--set", "other=1", "--limit", "9").stderr, "the holdout has 3 of the 9 records")
	assert.Contains(t, p.run(2, "optimize", "eval.yaml", "--set", "other=1", "--set", "level=3", "--write").stderr, "is set by a flag")
	refusing := enginetest.NewAPI(t, func(enginetest.APICall) enginetest.Fault { return enginetest.Fault{Status: 422} })
	assert.Contains(t, p.run(4, "optimize", "eval.yaml", "--set", "other=1", "--upload", refusing.URL).stdout, "The upload failed")
	assert.Zero(t, model.Count())
}

func TestAKilledSearchResumesToTheSameResult(t *testing.T) { killAndResumeSearch(t, 5) }

// killAndResumeSearch holds a search with more arguments, which is killed so many times, to one that runs here undisturbed.
func killAndResumeSearch(t *testing.T, kills int, more ...string) (lastRunID string) {
	reply := levelModel(1, 6, 10)
	steady := enginetest.NewModel(t, reply)
	want := searchSubstance(searchProject(t, steady, searchSpec).run(0, "optimize", "eval.yaml", "--format", "json"))

	// Each process is killed while it waits for a reply, further on than the last.
	const stride = 24
	waiting, killed := make(chan struct{}), make(chan struct{})
	model := enginetest.NewModel(t, func(request enginetest.Request) enginetest.Reply {
		if request.Number%stride == 0 && request.Number <= stride*kills {
			waiting <- struct{}{}
			<-killed
		}
		return reply(request)
	})
	p := searchProject(t, model, searchSpec)
	require.Greater(t, steady.Count(), stride*kills)
	for args := append([]string{"optimize", "eval.yaml"}, more...); model.Count() < stride*kills; args = []string{"resume"} {
		running := p.start(args...)
		select {
		case <-waiting:
		case <-time.After(time.Minute):
			require.FailNow(t, "the search ended early", running.wait().stderr)
		}
		assert.Contains(t, p.run(2, "resume").stderr, "still going on") // which also lets the last reply reach the store
		require.NoError(t, running.Process.Kill())
		running.wait()
		killed <- struct{}{}
		p.write("eval.yaml", "broken")
		p.write("data.jsonl", "")
	}
	resumed := p.run(0, "resume", "--format", "json")
	assert.Equal(t, want, searchSubstance(resumed))
	assert.Equal(t, steady.Count()+kills, model.Count(), "only the calls in flight are made again")
	return fmt.Sprint(resumed.field("candidates.3.runs.2.run_id"))
}
