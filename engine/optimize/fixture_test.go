package optimize_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/evalspec/evalspec/engine"
	"github.com/evalspec/evalspec/engine/optimize"
	"github.com/evalspec/evalspec/engine/result"
)

// skillSpec has a task that is right on the records whose difficulty, from 0 to 9, is below its skill.
const skillSpec = `evalspec: 1
name: Skill
dataset: data.jsonl
system:
  params:
    skill: 2
task: {func: solve, concurrency: 1}
evaluators:
  right:
    scorer: output == input.answer
    goal: {gte: 0.7}
optimize:
  tune:
    - skill: {bounds: [0, 9]}
`

type fixture struct {
	t      *testing.T
	dir    string
	engine *engine.Engine

	mutex sync.Mutex
	// answered counts the task's calls that ran to their end, and requests has all that the mutator answered.
	answered int
	requests []optimize.Request
	// before may fail a call of the task, or of the mutator, whose record is nil.
	before func(params, record map[string]any) error
}

func newFixture(t *testing.T, spec string, records int) *fixture {
	t.Helper()
	f := &fixture{t: t, dir: t.TempDir(), before: func(_, _ map[string]any) error { return nil }}
	var data strings.Builder
	for i := range records {
		fmt.Fprintf(&data, `{"id":"r%d","difficulty":%d,"answer":"yes","part":%q}`+"\n", i, i%10, []string{"train", "validation", "test"}[i%3])
	}
	f.write("data.jsonl", data.String())
	f.write("eval.yaml", spec)
	f.openStore(f.path("store"))
	return f
}

func (f *fixture) openStore(store string) {
	var err error
	f.engine, err = engine.New(engine.Options{Store: store, Tasks: map[string]engine.Task{"solve": f.solve}, Getenv: func(name string) string {
		return map[string]string{"MISTRAL_EVAL_UPLOAD_MAX_FAILED_ATTEMPTS": "1"}[name]
	}})
	require.NoError(f.t, err)
	opened := f.engine
	f.t.Cleanup(func() { require.NoError(f.t, opened.Close()) })
}

func (f *fixture) solve(_ context.Context, r engine.Request) (any, error) {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	if err := f.before(r.Params, r.Input); err != nil {
		return nil, err
	}
	f.answered++
	if r.Input["difficulty"].(int64) < r.Params["skill"].(int64) {
		return "yes", nil
	}
	return "no", nil
}

func (f *fixture) path(name string) string { return filepath.Join(f.dir, name) }

func (f *fixture) write(name, text string) {
	require.NoError(f.t, os.WriteFile(f.path(name), []byte(text), 0o666))
}

func (f *fixture) read(name string) string {
	text, err := os.ReadFile(f.path(name))
	require.NoError(f.t, err)
	return string(text)
}

// proposing gives a mutator that offers these skills in turn, and then the last again.
func (f *fixture) proposing(values ...any) optimize.Options {
	return optimize.Options{Mutator: func(_ context.Context, request optimize.Request) (optimize.Proposal, error) {
		f.mutex.Lock()
		defer f.mutex.Unlock()
		if err := f.before(request.Params, nil); err != nil {
			return optimize.Proposal{}, err
		}
		v := values[min(len(f.requests), len(values)-1)]
		f.requests = append(f.requests, request)
		return optimize.Proposal{Params: map[string]any{"skill": v}, Hypothesis: fmt.Sprint("try ", v)}, nil
	}}
}

func (f *fixture) try(ctx context.Context, options optimize.Options) (*result.Optimization, error) {
	plans, err := f.engine.Compile(ctx, f.path("eval.yaml"), engine.Flags{})
	if err != nil {
		return nil, err
	}
	return optimize.Run(ctx, f.engine, plans[0], options)
}

func (f *fixture) run(options optimize.Options) *result.Optimization {
	f.t.Helper()
	o, err := f.try(f.t.Context(), options)
	require.NoError(f.t, err)
	return o
}

func (f *fixture) resume(id string, options optimize.Options) *result.Optimization {
	f.t.Helper()
	o, err := optimize.Resume(f.t.Context(), f.engine, id, options)
	require.NoError(f.t, err)
	return o
}

func (f *fixture) recordIDs(runID string) (ids []string) {
	runs, err := f.engine.Find(f.t.Context(), runID)
	require.NoError(f.t, err)
	for record, err := range runs[0].All(f.t.Context()) {
		require.NoError(f.t, err)
		ids = append(ids, record.ID)
	}
	return ids
}

// anonymous takes the ids and places out of a result.
func anonymous(o *result.Optimization) *result.Optimization {
	o.ID, o.Spec, o.URL = "", "", ""
	for _, c := range o.Candidates {
		for i := range c.Runs {
			c.Runs[i].RunID = ""
		}
	}
	return o
}

func lastRun(c *result.Candidate) result.Observation { return c.Runs[len(c.Runs)-1] }
