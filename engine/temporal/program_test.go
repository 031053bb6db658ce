//go:build integration

package temporal_test

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.temporal.io/api/temporalproto"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/worker"
	"go.temporal.io/sdk/workflow"

	"github.com/evalspec/evalspec/engine"
	"github.com/evalspec/evalspec/engine/result"
	"github.com/evalspec/evalspec/engine/temporal"
	"github.com/evalspec/evalspec/engine/temporal/temporaltest"
)

var record = flag.Bool("record", false, "write the histories that the replay test reads")

// hostNames finds the identities and sticky queues in a history.
var hostNames = regexp.MustCompile(`("identity":|"name":)"[^"]*[@:][^"]*"`)

const queue = "program"

// program is a user's Go program, with its own worker and workflows.
type program struct {
	*temporaltest.Server
	t      *testing.T
	engine *engine.Engine
	dir    string
	calls  atomic.Int64
	// hold, while locked, keeps the task from answering.
	hold sync.RWMutex
	// hooked counts the records that the engine's hook has had.
	hooked atomic.Int64
}

func newProgram(t *testing.T) *program {
	p := &program{Server: temporaltest.Start(t), t: t, dir: t.TempDir()}
	var err error
	p.engine, err = engine.New(engine.Options{
		Store: filepath.Join(p.dir, "store"), Backend: temporal.NewBackend(temporal.Options{Address: p.Address, TaskQueue: queue}),
		OnRecord: func(*result.Run, *result.Record) { p.hooked.Add(1) },
		Tasks: map[string]engine.Task{"double": func(_ context.Context, request engine.Request) (any, error) {
			p.calls.Add(1)
			p.hold.RLock()
			defer p.hold.RUnlock()
			if n := request.Input["n"].(int64); n != 3 {
				return 2 * n, nil
			}
			return nil, errors.New("not three")
		}},
	})
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, p.engine.Close()) })
	w := worker.New(p.Client, queue, temporal.WorkerOptions())
	require.NoError(t, temporal.Register(w, p.engine, temporal.Permits{Specs: p.dir}))
	w.RegisterWorkflow(release)
	w.RegisterWorkflow(ownFanOut)
	w.RegisterWorkflow(double)
	require.NoError(t, w.Start())
	t.Cleanup(w.Stop)
	return p
}

func (p *program) write(task string, records int) string {
	spec := "evalspec: 1\nmax_error_rate: 0.2\ntask: " + task + "\nrun_evaluators: {count: size(records)}\n" +
		"evaluators: {right: {scorer: output == 2 * input.n, goal: {gte: 1}}}\ndataset:\n  records:\n"
	for n := range records {
		spec += fmt.Sprintf("    - {n: %d}\n", n)
	}
	path := filepath.Join(p.dir, "eval.yaml")
	require.NoError(p.t, os.WriteFile(path, []byte(spec), 0o666))
	return path
}

func (p *program) execute(function any, spec temporal.Spec) (outcome temporal.Outcome, err error) {
	execution, err := p.Client.ExecuteWorkflow(p.t.Context(), client.StartWorkflowOptions{TaskQueue: queue}, function, spec)
	require.NoError(p.t, err)
	err = execution.Get(p.t.Context(), &outcome)
	return outcome, err
}

func (p *program) run(ctx context.Context, task string, records int) (*engine.Run, error) {
	plans, err := p.engine.Compile(ctx, p.write(task, records), engine.Flags{})
	require.NoError(p.t, err)
	runs, err := p.engine.Run(ctx, plans...)
	require.Len(p.t, runs, 1, err)
	return runs[0], err
}

func (p *program) keepHistory(name, workflowID string) {
	if !*record {
		return
	}
	encoded, err := temporalproto.CustomJSONMarshalOptions{}.Marshal(p.History(workflowID))
	require.NoError(p.t, err)
	encoded = hostNames.ReplaceAll(encoded, []byte(`$1"test"`))
	require.NoError(p.t, os.WriteFile(filepath.Join("testdata", name+".json"), encoded, 0o666))
}

func release(ctx workflow.Context, spec temporal.Spec) (outcome temporal.Outcome, err error) {
	requests, err := temporal.Create(ctx, spec)
	if err == nil {
		err = workflow.ExecuteChildWorkflow(ctx, temporal.WorkflowName, requests[0]).Get(ctx, &outcome)
	}
	return outcome, err
}

// ownFanOut scores every range twice, as a retry would.
func ownFanOut(ctx workflow.Context, spec temporal.Spec) (temporal.Outcome, error) {
	requests, err := temporal.Create(ctx, spec)
	if err != nil {
		return temporal.Outcome{}, err
	}
	setup, err := temporal.SetUp(ctx, requests[0])
	for _, within := range append(setup.Ranges, setup.Ranges...) {
		if err == nil {
			_, err = temporal.Score(ctx, setup, 0, within)
		}
	}
	outcome, err := temporal.Conclude(ctx, setup, err)
	if err == nil {
		err = temporal.Upload(ctx, setup).Get(ctx, &outcome.UploadFailed)
	}
	return outcome, err
}

type taskContext struct {
	InputRecord struct{ N int } `json:"input_record"`
}

func double(_ workflow.Context, task taskContext) (int, error) { return 2 * task.InputRecord.N, nil }

func TestAProgramEvaluatesFromItsOwnWorkflow(t *testing.T) {
	t.Parallel()
	p := newProgram(t)
	p.write("{func: double}", 20)
	for _, function := range []any{release, ownFanOut} {
		p.calls.Store(0)
		outcome, err := p.execute(function, temporal.Spec{Path: "eval.yaml", Limit: 10})
		require.NoError(t, err)
		assert.Equal(t, result.VerdictPassed, outcome.Verdict)
		assert.Equal(t, new(9.0), outcome.Statistics["right"]["count"])
		assert.Equal(t, map[string]float64{"count": 10}, outcome.RunScores)
		assert.EqualValues(t, 10, p.calls.Load(), "not even the record that failed is run twice")
		runs, err := p.engine.Find(t.Context(), outcome.RunID)
		require.NoError(t, err)
		assert.NoError(t, runs[0].Err())
	}
	_, err := p.execute(release, temporal.Spec{Path: "../" + filepath.Base(p.dir) + "/eval.yaml"})
	assert.ErrorContains(t, err, "the worker's log says why")
}

func TestAWorkflowReportsItsProgressAndTheHookGetsEachRecord(t *testing.T) {
	t.Parallel()
	p := newProgram(t)
	run, err := p.run(t.Context(), "{func: double, concurrency: 8}", 20)
	require.NoError(t, err)
	assert.EqualValues(t, 20, p.hooked.Load())
	answer, err := p.Client.QueryWorkflow(t.Context(), "evalspec-"+run.ID, "", temporal.ProgressQuery)
	require.NoError(t, err)
	var progress temporal.Progress
	require.NoError(t, answer.Get(&progress))
	assert.Equal(t, temporal.Progress{Finished: 20, Records: 20}, progress)
	p.keepHistory("completed", "evalspec-"+run.ID)
}

func TestACancelledRunIsResumed(t *testing.T) {
	t.Parallel()
	p := newProgram(t)
	ctx, cancel := context.WithCancel(t.Context())
	p.hold.Lock()
	go func() {
		assert.Eventually(t, func() bool { return p.calls.Load() == 8 }, time.Minute, time.Millisecond)
		cancel()
	}()
	run, err := p.run(ctx, "{func: double, concurrency: 8}", 20)
	p.hold.Unlock()
	require.ErrorIs(t, err, context.Canceled)
	assert.Equal(t, result.Cancelled, run.Status)
	p.keepHistory("cancelled", "evalspec-"+run.ID)
	resumed, err := p.engine.Resume(t.Context(), []*engine.Run{run}, false)
	require.NoError(t, err)
	assert.NoError(t, resumed[0].Err())
}

func TestALaneOfChildrenGoesOnAsANewExecution(t *testing.T) {
	t.Parallel()
	p := newProgram(t)
	// laneOf gives the id of a run's first lane.
	laneOf := func(run *engine.Run) string {
		for _, event := range p.History("evalspec-" + run.ID).GetEvents() {
			if id := event.GetStartChildWorkflowExecutionInitiatedEventAttributes().GetWorkflowId(); strings.HasSuffix(id, "/0") {
				return id
			}
		}
		return ""
	}
	const task = "{workflow: {name: double, task_queue: " + queue + "}, concurrency: 4}"
	short, err := p.run(t.Context(), task, 10)
	require.NoError(t, err)
	p.keepHistory("children", "evalspec-"+short.ID)
	p.keepHistory("lane", laneOf(short))

	// Heavy arguments fill a history within a page or two, in the middle of a record.
	long, err := p.run(t.Context(), task+"\nnum_generations: 7\nmetadata: {ballast: "+strings.Repeat("x", 100_000)+"}", 6)
	require.NoError(t, err)
	assert.Equal(t, 6*7, long.Summary.Evaluators["right"].Passed)
	assert.NotEmpty(t, p.History(laneOf(long)).GetEvents()[0].GetWorkflowExecutionStartedEventAttributes().GetContinuedExecutionRunId())
}
