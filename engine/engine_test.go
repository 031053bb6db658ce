package engine_test

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/evalspec/evalspec/engine"
	"github.com/evalspec/evalspec/engine/result"
)

func newEngine(t testing.TB, options engine.Options) *engine.Engine {
	t.Helper()
	options.Store = cmp.Or(options.Store, t.TempDir())
	e, err := engine.New(options)
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, e.Close()) })
	return e
}

func writeSpec(t testing.TB, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "eval.yaml")
	require.NoError(t, os.WriteFile(path, []byte("evalspec: 1\n"+text), 0o666))
	return path
}

func runSpec(t testing.TB, e *engine.Engine, text string, flags engine.Flags) *engine.Run {
	t.Helper()
	plans, err := e.Compile(t.Context(), writeSpec(t, text), flags)
	require.NoError(t, err)
	runs, err := e.Run(t.Context(), plans...)
	require.NoError(t, err)
	return runs[0]
}

func TestAGoTaskThatFailsOrPanicsIsACountedError(t *testing.T) {
	type answer struct {
		Twice int `json:"twice"`
	}
	e := newEngine(t, engine.Options{Tasks: map[string]engine.Task{"double": func(_ context.Context, request engine.Request) (any, error) {
		n, _ := request.Input["n"].(int64)
		request.Input["n"] = "changed by the task"
		switch n {
		case 0:
			return nil, errors.New("no zeros")
		case 1:
			panic("no ones")
		}
		return answer{2 * int(n)}, nil
	}}})
	run := runSpec(t, e, `
dataset: {records: [{n: 0}, {n: 1}, {n: 2}]}
task: {func: double}
evaluators: {right: {scorer: output.twice == 2 * input.n, goal: {gte: 1}}}`, engine.Flags{})
	assert.Equal(t, result.VerdictIncomplete, run.Summary.Verdict)
	assert.Equal(t, 1, run.Summary.Evaluators["right"].Passed)
	require.Error(t, run.Err())

	failures, err := run.Failures(t.Context(), 5)
	require.NoError(t, err)
	require.Len(t, failures, 2)
	assert.Contains(t, failures[0].Score.Error, "no zeros")
	assert.Contains(t, failures[1].Score.Error, "no ones")
}

func TestGoFunctionsAreTypedAndTakeGoTypes(t *testing.T) {
	type point struct {
		X float64 `json:"x"`
	}
	e := newEngine(t, engine.Options{Functions: []engine.Function{
		engine.Func2("shift", func(points []point, by float64) (point, error) { return point{points[0].X + by}, nil }),
		engine.Func1("refuse", func(string) (int, error) { return 0, errors.New("not today") }),
		engine.Func1("explode", func(int) (bool, error) { panic("bang") }),
	}})
	v, err := e.Eval(t.Context(), `shift([{"x": 1}], 2).x`)
	require.NoError(t, err)
	assert.EqualValues(t, 3, v)

	_, err = e.Eval(t.Context(), `refuse("a")`)
	assert.ErrorContains(t, err, "not today")
	_, err = e.Eval(t.Context(), `explode(1)`)
	assert.ErrorContains(t, err, "bang")
	_, err = e.Eval(t.Context(), `refuse(1)`)
	assert.ErrorAs(t, err, new(*engine.SpecError))
}

func TestParamsFromAProgramAreChecked(t *testing.T) {
	const spec = `
dataset: {records: [{n: 3}]}
system: {params: {factor: 1}}
task: {recorded: input.n * params.factor}
evaluators: {value: {scorer: output, goal: {gte: 6}}}`
	e := newEngine(t, engine.Options{})
	assert.NoError(t, runSpec(t, e, spec, engine.Flags{Params: map[string]any{"factor": 2}}).Err())

	for _, params := range []map[string]any{{"factor": []int{2}}, {"facter": 2}} {
		_, err := e.Compile(t.Context(), writeSpec(t, spec), engine.Flags{Params: params})
		assert.Error(t, err)
	}
}

func TestOneEngineRunsOnePlanFromManyGoroutines(t *testing.T) {
	e := newEngine(t, engine.Options{})
	plans, err := e.Compile(t.Context(), "../examples/workflow-graph.yaml", engine.Flags{})
	require.NoError(t, err)
	var running sync.WaitGroup
	for range 4 {
		running.Go(func() {
			runs, err := e.Run(t.Context(), plans...)
			if assert.NoError(t, err) {
				assert.NoError(t, runs[0].Err())
			}
		})
	}
	running.Wait()
	runs, err := e.Runs(t.Context(), 0)
	require.NoError(t, err)
	assert.Len(t, runs, 4)
}

func TestDataThatChangesAfterCompilingIsNotRun(t *testing.T) {
	path := writeSpec(t, "dataset: data.jsonl\ntask: {recorded: input.n}\nevaluators: {one: {scorer: output == 1, goal: {gte: 1}}}")
	data := filepath.Join(filepath.Dir(path), "data.jsonl")
	require.NoError(t, os.WriteFile(data, []byte(`{"n": 2}`), 0o666))
	e := newEngine(t, engine.Options{})
	plans, err := e.Compile(t.Context(), path, engine.Flags{})
	require.NoError(t, err)
	require.NoError(t, os.WriteFile(data, []byte(`{"n": 1}`), 0o666))
	_, err = e.Run(t.Context(), plans...)
	assert.ErrorContains(t, err, "changed")
}

func TestMetadataThatFailsIsSaidAndJudgesNothing(t *testing.T) {
	run := runSpec(t, newEngine(t, engine.Options{}), `
dataset: {records: [{id: a, n: 0}]}
task: {recorded: input.n}
evaluators: {zero: {scorer: output == 0, goal: {gte: 1}}}
record_metadata: {inverse: 1 / input.n}
run_metadata: {inverse: 1 / statistics.zero.std}`, engine.Flags{})
	assert.NoError(t, run.Err())
	require.Len(t, run.Warnings, 2)
	assert.Contains(t, run.Warnings[0], "record a: inverse: `1 / input.n`: division by zero")
}
