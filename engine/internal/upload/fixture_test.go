package upload

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/google/uuid"
	"github.com/stretchr/testify/require"

	"github.com/evalspec/evalspec/engine/enginetest"
	"github.com/evalspec/evalspec/engine/internal/limits"
	"github.com/evalspec/evalspec/engine/internal/stats"
	"github.com/evalspec/evalspec/engine/internal/store"
	"github.com/evalspec/evalspec/engine/internal/studio"
	"github.com/evalspec/evalspec/engine/result"
)

type (
	call  = enginetest.APICall
	fault = enginetest.Fault
)

const testKey = "key-marker-0123456789"

// fixture plays the runner: a run with its inputs in a real store, and a fake API to send it to.
type fixture struct {
	testing.TB
	dir    string
	store  store.Store
	api    *enginetest.API
	run    *result.Run
	config Config
}

func quickConfig(url string) Config {
	return Config{
		URL: url, Key: testKey, Limits: limits.Defaults(), BatchSize: 4,
		Retry: studio.Retry{Attempts: 5, FirstWait: time.Millisecond, LongestWait: 2 * time.Millisecond, Patience: 20 * time.Second},
		pace:  pace{poll: 5 * time.Millisecond, linger: time.Millisecond},
	}
}

func newFixture(t testing.TB, records int, script func(call) fault) *fixture {
	f := &fixture{TB: t, dir: t.TempDir(), api: enginetest.NewAPI(t, script)}
	s, err := store.Open(f.dir)
	require.NoError(t, err)
	t.Cleanup(func() { s.Close() })
	f.store, f.config = s, quickConfig(f.api.URL)
	f.run = &result.Run{
		ID: uuid.NewString(), Name: "Capitals", Project: result.Ref{Name: "Geography"}, Records: records, NumGenerations: 1,
		Evaluators: []result.Evaluator{{Name: "right", NumScores: 1, Weight: 1, Goal: &result.Goal{Min: new(0.8)}}},
		Status:     result.Running,
	}
	require.NoError(t, s.PutRun(t.Context(), f.run))
	inputs := make([]result.Input, records)
	for i := range inputs {
		inputs[i] = result.Input{Index: i, ID: fmt.Sprint("r", i), JSON: fmt.Appendf(nil, `{"question":"private question %d"}`, i)}
	}
	require.NoError(t, s.PutInputs(t.Context(), f.run.ID, inputs))
	return f
}

func scored(index int, scores ...result.Score) *result.Record {
	return &result.Record{Index: index, ID: fmt.Sprint("r", index), Generations: []result.Generation{{Output: fmt.Sprint("answer ", index), Scores: scores}}}
}

func good(index int) *result.Record { return scored(index, result.Score{Value: int64(1)}) }

func failed(index int) *result.Record {
	record := scored(index)
	record.Generations[0] = result.Generation{Error: "HTTP 500"}
	return record
}

func (f *fixture) put(records ...*result.Record) {
	require.NoError(f, f.store.PutRecords(f.Context(), f.run.ID, records))
}

func (f *fixture) fill(from, to int, record func(int) *result.Record) {
	var records []*result.Record
	for i := from; i < to; i++ {
		records = append(records, record(i))
	}
	f.put(records...)
}

func (f *fixture) start() *Upload {
	u, err := Start(f.Context(), f.store, f.run, f.config)
	require.NoError(f, err)
	f.Cleanup(u.Stop)
	return u
}

// end gives the run its status and its summary.
func (f *fixture) end(status result.Status) *result.Run {
	accumulator := stats.New(f.run)
	for record, err := range f.store.Records(f.Context(), f.run.ID, store.RecordQuery{}) {
		require.NoError(f, err)
		accumulator.Add(record)
	}
	f.run.Status, f.run.Summary = status, accumulator.Summary()
	require.NoError(f, f.store.PutRun(f.Context(), f.run))
	return f.run
}

// uploadRun does what a new process does for a stored run.
func uploadRun(ctx context.Context, s store.Store, run *result.Run, config Config) error {
	u, err := Start(ctx, s, run, config)
	if err != nil {
		return err
	}
	return u.Finish(ctx, run)
}

func (f *fixture) upload() error {
	return uploadRun(f.Context(), f.store, f.end(result.Completed), f.config)
}

func (f *fixture) await(condition func() bool) {
	f.Helper()
	require.Eventually(f, condition, 30*time.Second, time.Millisecond)
}

func (f *fixture) last() enginetest.APIRun {
	runs := f.api.Runs()
	return runs[len(runs)-1]
}

func (f *fixture) outputsThere() (count int) {
	for _, record := range f.last().Records {
		if record.Output != nil {
			count++
		}
	}
	return count
}

func (f *fixture) statuses() (all []string) {
	for _, run := range f.api.Runs() {
		all = append(all, run.Status)
	}
	return all
}

// requireWhole checks that the newest remote run is completed, and has each stored record once and as it is now.
func (f *fixture) requireWhole() {
	f.Helper()
	there := f.last()
	require.Equal(f, "completed", there.Status)
	require.True(f, there.Recomputed, "statistics follow the last record")
	require.Len(f, there.Records, f.run.Records)
	for record, err := range f.store.Records(f.Context(), f.run.ID, store.RecordQuery{}) {
		require.NoError(f, err)
		sent := there.Records[record.Index]
		require.Equal(f, record.Input, sent.Input["input"])
		require.Len(f, sent.Generations(), len(record.Generations), "record %d", record.Index)
		require.Equal(f, record.HasErrors(), sent.Failed(), "record %d", record.Index)
		if record.Generations[0].Error == "" {
			require.Equal(f, record.Generations[0].Output, sent.Generations()[0]["output"])
		}
	}
}

// at scripts faults for the first calls of a kind.
func at(kind string, faults ...fault) func(call) fault {
	seen := 0
	return func(c call) fault {
		if c.Kind != kind || seen == len(faults) {
			return fault{}
		}
		seen++
		return faults[seen-1]
	}
}

func always(kind string, f fault) func(call) fault {
	return func(c call) fault {
		if kind == "" || c.Kind == kind {
			return f
		}
		return fault{}
	}
}

// graphFixture is a run over a graph of 300 nodes, of which each record touches a few, some twice.
func graphFixture(t testing.TB) *fixture {
	f := newFixture(t, 60, nil)
	f.run.Evaluators = []result.Evaluator{
		{Name: "node_accuracy", NumScores: 15, Dimensions: []string{"node"}, Goal: &result.Goal{Min: new(0.9)}, Statistics: []result.Statistic{
			{ID: "avg", Name: "avg"}, {ID: "avg", Name: "every_node", Per: "node", Goal: &result.Goal{Min: new(0.7)}},
		}},
		{Name: "node_latency", NumScores: 20, Dimensions: []string{"node"}, Statistics: []result.Statistic{
			{ID: "p95", Name: "p95", Goal: &result.Goal{Max: new(500.0)}},
		}},
	}
	f.fill(0, 60, func(i int) *result.Record {
		var scores []result.Score
		for evaluator := range 2 {
			for item := range 5 + i%11 {
				node := (i*5 + item%13) % 300
				score := result.Score{Evaluator: evaluator, Item: item, Dimensions: []string{fmt.Sprint("Flow::n", node)}, Value: int64(1)}
				if evaluator == 0 && (node == 7 || node == 123) {
					score.Value = int64(0)
				}
				scores = append(scores, score)
			}
		}
		return scored(i, scores...)
	})
	return f
}

// storedBytes is the content of all the store's files.
func (f *fixture) storedBytes() string {
	var all []byte
	require.NoError(f, filepath.WalkDir(f.dir, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		data, err := os.ReadFile(path)
		all = append(all, data...)
		return err
	}))
	return string(all)
}
