package upload

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/evalspec/evalspec/engine/internal/limits"
	"github.com/evalspec/evalspec/engine/internal/store"
	"github.com/evalspec/evalspec/engine/internal/studio"
	"github.com/evalspec/evalspec/engine/result"
)

func TestRecordsGoUpWhileTheRunGoesOn(t *testing.T) {
	for name, poll := range map[string]time.Duration{"woken": time.Hour, "polled": time.Millisecond} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t, 10, nil)
			f.config.pace.poll = poll
			u := f.start()
			require.Equal(t, []string{"running"}, f.statuses(), "the run is there before the first task")
			f.put(good(7), good(2))
			if name == "woken" {
				u.Wake()
			}
			f.await(func() bool { return f.outputsThere() == 2 })
			f.put(good(0), good(1), good(3), good(4), good(5), good(6), good(8), good(9))
			require.NoError(t, u.Finish(t.Context(), f.end(result.Completed)))
			f.requireWhole()
			assert.Equal(t, "Bearer "+testKey, f.api.Calls()[0].Authorization)
			assert.Empty(t, u.URL(), "an unknown host has no console")
		})
	}
}

func TestTheEndingFollowsTheRecords(t *testing.T) {
	f := newFixture(t, 2, nil)
	f.config.Limits[limits.BatchRunScores] = 2
	f.api.SetLimit("batch_run_scores", 2)
	f.run.RunEvaluators = []result.Evaluator{{Name: "a"}, {Name: "b"}}
	f.run.DatasetID, f.run.Trial = "set-1", &result.Trial{ID: "trial-1", Observation: "all"}
	u := f.start()
	f.fill(0, 2, good)
	f.await(func() bool { return f.outputsThere() == 2 })
	before := len(f.api.Calls())
	f.run.RunScores = map[string]result.Score{"a": {Value: 0.5}, "b": {Value: "high"}}
	f.run.Metadata, f.run.Trial = map[string]any{"best": "r1"}, &result.Trial{ID: "trial-1", Score: new(0.25)}
	require.NoError(t, u.Finish(t.Context(), f.end(result.Completed)))

	var kinds []string
	for _, c := range f.api.Calls()[before:] {
		kinds = append(kinds, c.Kind)
	}
	assert.Equal(t, []string{"recompute", "run-scores", "run-scores", "metadata", "trial-score", "status"}, kinds)
	there := f.last()
	assert.Equal(t, []any{0.5, "high", 0.0}, []any{there.RunScores["a"]["value"], there.RunScores["b"]["value"], there.RunScores["error_rate"]["value"]})
	assert.Equal(t, []any{"r1", 0.25}, []any{there.Metadata["best"], there.TrialScore})
	assert.Equal(t, []any{"set-1", "trial-1"}, []any{there.Declaration["dataset_id"], there.Declaration["optimization_trial_id"]})
}

func TestHeartbeatsStartAtOnceAndGoOn(t *testing.T) {
	f := newFixture(t, 1, at("heartbeat", fault{}, fault{Status: 500}, fault{Drop: true}))
	f.config.pace.heartbeat = 2 * time.Millisecond
	f.start()
	require.NotEmpty(t, f.api.Calls("heartbeat"))
	f.await(func() bool { return len(f.api.Calls("heartbeat")) > 5 })
}

func TestSlugsAreLookedUpAndNeverCreated(t *testing.T) {
	f := newFixture(t, 1, nil)
	f.put(good(0))
	require.NoError(t, f.upload())
	f.run.Project = result.Ref{Slug: "geography"}
	require.NoError(t, f.upload())
	f.run.Evaluation = result.Ref{Slug: "capitals"}
	require.NoError(t, f.upload())
	assert.Len(t, f.api.Runs(), 3, "each destination has its own journal")
	f.run.Evaluation = result.Ref{Slug: "capitols"}
	require.ErrorContains(t, f.upload(), "find the evaluation: API request failed with status 404")
}

func TestBatchesRespectTheByteLimit(t *testing.T) {
	f := newFixture(t, 500, nil)
	f.config.BatchSize = 0
	output := strings.Repeat("x", 100_000)
	f.fill(0, 500, func(i int) *result.Record {
		record := good(i)
		record.Generations[0].Output = output
		return record
	})
	require.NoError(t, f.upload())
	f.requireWhole()
}

func TestBatchesRespectLoweredLimits(t *testing.T) {
	for name, most := range map[limits.Name]int{limits.BatchRecords: 3, limits.RequestBytes: 1500} {
		f := newFixture(t, 40, nil)
		f.config.BatchSize, f.config.Limits[name] = 100, most
		f.api.SetLimit(string(name), most)
		f.fill(0, 40, good)
		require.NoError(t, f.upload())
		f.requireWhole()
	}
}

func TestLongTextsArriveAsWholeCharacters(t *testing.T) {
	f := newFixture(t, 2, nil)
	f.put(scored(0, result.Score{Value: int64(1), Rationale: strings.Repeat("🙂", 6000)}), scored(1, result.Score{Error: strings.Repeat("é", 3000)}))
	require.NoError(t, f.upload())
	assert.Equal(t, strings.Repeat("🙂", 5000), f.last().Records[0].Scores()[0]["rationale"])
	assert.Equal(t, strings.Repeat("é", 2000), f.last().Records[1].Scores()[0]["error"])
}

func TestAGraphGoesUpAsTwoEvaluators(t *testing.T) {
	f := graphFixture(t)
	require.NoError(t, f.upload())
	there := f.last()
	assert.Len(t, there.Declaration["evaluators"], 2)
	for i, record := range there.Records {
		require.Len(t, record.Scores(), 2*(5+i%11))
		for _, score := range record.Scores() {
			require.NotNil(t, score["value"])
			require.Contains(t, score["metadata"].(map[string]any)["node"], "Flow::n")
		}
	}
	assert.Equal(t, 2.0, there.RunScores["node_accuracy.every_node"]["value"], "two nodes miss")
}

func TestAnUploadedRunReadsBackTheSame(t *testing.T) {
	f := graphFixture(t)
	require.NoError(t, f.upload())
	run, records, err := f.config.Remote().ReadRun(t.Context(), f.last().ID)
	require.NoError(t, err)
	assert.Equal(t, f.run.Evaluators, run.Evaluators)
	assert.Equal(t, []any{60, result.Completed}, []any{run.Records, run.Status})
	assert.Empty(t, run.RunEvaluators)
	assert.Empty(t, run.Tags)
	var want, got []*result.Record
	for record, err := range f.store.Records(t.Context(), f.run.ID, store.RecordQuery{}) {
		require.NoError(t, err)
		record.Revision, want = 0, append(want, record)
	}
	for record, err := range records {
		require.NoError(t, err)
		got = append(got, record)
	}
	assert.Equal(t, want, got)
}

func TestAnInterruptMarksTheRunCancelled(t *testing.T) {
	f := newFixture(t, 4, always("outputs", fault{Hang: true}))
	ctx, interrupt := context.WithCancel(t.Context())
	u, err := Start(ctx, f.store, f.run, f.config)
	require.NoError(t, err)
	f.put(good(0))
	f.await(func() bool { return len(f.api.Calls("outputs")) == 1 })
	interrupt()
	require.NoError(t, u.Finish(ctx, f.end(result.Cancelled)))
	assert.Equal(t, []string{"cancelled"}, f.statuses())

	f.api.Script(nil)
	f.run.Status = result.Running
	u = f.start()
	f.fill(1, 4, good)
	require.NoError(t, u.Finish(t.Context(), f.end(result.Completed)))
	assert.Equal(t, []string{"cancelled", "completed"}, f.statuses())
	f.requireWhole()
}

func TestAnInterruptDoesNotWaitForADeadServer(t *testing.T) {
	f := newFixture(t, 1, nil)
	f.config.pace.farewell = 20 * time.Millisecond
	u := f.start()
	f.api.Script(always("", fault{Hang: true}))
	f.put(good(0))
	require.ErrorIs(t, u.Finish(t.Context(), f.end(result.Cancelled)), context.DeadlineExceeded)
}

func TestAStoredCancelledRunGoesUpWholeAndOnce(t *testing.T) {
	f := newFixture(t, 10, nil)
	f.fill(0, 6, good)
	for range 2 {
		require.NoError(t, uploadRun(t.Context(), f.store, f.end(result.Cancelled), f.config))
	}
	assert.Equal(t, []string{"cancelled"}, f.statuses())
	assert.Equal(t, 6, f.outputsThere())
	assert.Equal(t, 1.0, f.last().RunScores["error_rate"]["value"])
}

func TestAnEchoedKeyIsNeitherShownNorStored(t *testing.T) {
	f := newFixture(t, 1, nil)
	f.put(good(0))
	require.NoError(t, f.upload())
	f.api.Script(always("", fault{Status: 401, Message: "Invalid key " + testKey}))
	err := f.upload()
	require.ErrorContains(t, err, "status 401: Invalid key [redacted]")
	assert.NotContains(t, fmt.Sprintf("%+v", err), testKey)
	for _, c := range f.api.Calls() {
		assert.NotContains(t, c.Path+string(c.Body), testKey)
	}
	assert.NotContains(t, f.storedBytes(), testKey)
}

func TestABadKeyFailsBeforeTheFirstTask(t *testing.T) {
	f := newFixture(t, 1, always("", fault{Status: 403, Code: "AUTH_FORBIDDEN", Message: "No role here."}))
	_, err := Start(t.Context(), f.store, f.run, f.config)
	answer, ok := errors.AsType[*studio.APIError](err)
	require.True(t, ok)
	assert.Equal(t, 403, answer.Status)
	for _, part := range []string{"No role here.", "The user", "offline evaluations", "on behalf of a user", "offline_evaluations_manager"} {
		assert.ErrorContains(t, err, part)
	}
	assert.False(t, slices.ContainsFunc(f.api.Calls(), func(c call) bool { return c.Kind != "project" }))
}

func BenchmarkUpload(b *testing.B) {
	const records = 2000
	output := strings.Repeat("word ", 200)
	for b.Loop() {
		b.StopTimer()
		f := newFixture(b, records, nil)
		f.config.BatchSize = 0
		f.run.Evaluators[0].NumScores = 10
		f.fill(0, records, func(i int) *result.Record {
			record := scored(i, slices.Repeat([]result.Score{{Value: int64(1)}}, 10)...)
			record.Generations[0].Output = output
			return record
		})
		run := f.end(result.Completed)
		b.StartTimer()
		require.NoError(b, uploadRun(b.Context(), f.store, run, f.config))
	}
	b.ReportMetric(float64(b.N*records)/b.Elapsed().Seconds(), "records/s")
}
