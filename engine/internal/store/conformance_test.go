package store_test

import (
	"context"
	"fmt"
	"iter"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/evalspec/evalspec/engine/internal/store"
	"github.com/evalspec/evalspec/engine/result"
	"github.com/evalspec/evalspec/engine/server"
	"github.com/evalspec/evalspec/spec/value"
)

var ctx = context.Background()

func openFolder(t testing.TB) *store.SQLite {
	s, err := store.Open(t.TempDir())
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, s.Close()) })
	return s
}

// conform runs a test against each implementation.
func conform(t *testing.T, test func(*testing.T, store.Store)) {
	t.Run("folder", func(t *testing.T) { test(t, openFolder(t)) })
	t.Run("remote", func(t *testing.T) { test(t, openRemote(t, serve(t, server.Options{}), "")) })
}

func collect[T any](t testing.TB, items iter.Seq2[T, error]) (all []T) {
	for item, err := range items {
		require.NoError(t, err)
		all = append(all, item)
	}
	return all
}

func answer(index int) string { return strings.Repeat(fmt.Sprintf("answer %06d. ", index), 66) }

func inputs(from, to int) (all []result.Input) {
	for i := from; i < to; i++ {
		all = append(all, result.Input{Index: i, ID: fmt.Sprint("r", i), JSON: fmt.Appendf(nil, `{"n":%d,"answer":"%s"}`, i, answer(i))})
	}
	return all
}

func record(index int, label string) *result.Record {
	return &result.Record{
		Index: index, ID: fmt.Sprint("r", index), Input: map[string]any{"n": int64(index), "answer": answer(index)},
		Generations: []result.Generation{
			{Output: answer(index), Scores: []result.Score{{Value: label, Rationale: strings.Repeat(label, 500)}}},
		},
	}
}

func TestRunsAreFoundByPrefixAndListedNewestFirst(t *testing.T) {
	conform(t, func(t *testing.T, s store.Store) {
		var runs []*result.Run
		for i, id := range []string{"ab1", "ab2", "c/../é"} {
			run := &result.Run{ID: id, Group: id[:1], CreatedAt: time.Unix(int64(i), 0).UTC(), Evaluators: []result.Evaluator{{Name: "a"}},
				Metadata: map[string]any{"whole": 1.0, "big": int64(1<<53 + 1)}}
			require.NoError(t, s.PutRun(ctx, run))
			require.WithinDuration(t, time.Now(), run.UpdatedAt, time.Minute)
			runs = append(runs, run)
		}
		found, err := s.Run(ctx, "c")
		require.NoError(t, err)
		require.Equal(t, runs[2], found)
		_, err = s.Run(ctx, "ab")
		require.ErrorContains(t, err, "both ab1 and ab2")
		for _, id := range []string{"", "b", "%"} {
			_, err = s.Run(ctx, id)
			require.ErrorIs(t, err, store.ErrNotFound)
		}
		for query, want := range map[store.RunQuery][]*result.Run{
			{}: {runs[2], runs[1], runs[0]}, {Limit: 1}: {runs[2]}, {Group: "a"}: {runs[1], runs[0]},
		} {
			listed, err := s.Runs(ctx, query)
			require.NoError(t, err)
			require.Equal(t, want, listed)
		}
	})
}

func TestInputsComeBackHoweverTheyWereCut(t *testing.T) {
	conform(t, func(t *testing.T, s store.Store) {
		for _, span := range [][2]int{{0, 300}, {10, 20}, {290, 300}, {250, 400}, {0, 300}, {500, 510}} {
			require.NoError(t, s.PutInputs(ctx, "run", inputs(span[0], span[1])))
		}
		require.Equal(t, append(inputs(0, 400), inputs(500, 510)...), collect(t, s.Inputs(ctx, "run", store.Range{})))
		require.Equal(t, inputs(15, 295), collect(t, s.Inputs(ctx, "run", store.Range{From: 15, To: 295})))
		require.Empty(t, collect(t, s.Inputs(ctx, "other", store.Range{})))
		require.ErrorIs(t, s.PutInputs(ctx, "run", append(inputs(0, 1), inputs(2, 3)...)), store.ErrInvalid)
	})
}

func TestRecordsAgreeWithAMapUnderRandomWrites(t *testing.T) {
	conform(t, func(t *testing.T, s store.Store) {
		const size = 150
		random := rand.New(rand.NewPCG(1, 2))
		require.NoError(t, s.PutInputs(ctx, "run", inputs(0, size)))
		model, revision := map[int]*result.Record{}, int64(0)
		for step := range 60 {
			var batch []*result.Record
			from := random.IntN(size)
			for index := range min(size-from, 1+random.IntN(1+random.IntN(size))) {
				if step%2 == 0 || random.IntN(10) > 0 {
					r := record(from+index, fmt.Sprint(step))
					revision++
					r.Partial, r.Revision = step%3 == 0 && random.IntN(5) == 0, revision
					batch, model[r.Index] = append(batch, r), r
				}
			}
			random.Shuffle(len(batch), func(i, j int) { batch[i], batch[j] = batch[j], batch[i] })
			require.NoError(t, s.PutRecords(ctx, "run", batch))

			query := store.RecordQuery{Range: store.Range{From: random.IntN(size / 2), To: size/2 + random.IntN(size)}, WithPartial: random.IntN(2) == 0}
			var want []*result.Record
			finished, after := 0, random.Int64N(revision+1)*int64(step%2)
			for _, index := range slices.Sorted(maps.Keys(model)) {
				r := model[index]
				if !r.Partial {
					finished++
				}
				if index >= query.From && index < query.To && (query.WithPartial || !r.Partial) && r.Revision > after {
					want = append(want, r)
				}
			}
			if step%2 == 1 {
				query.AfterRevision = &after
				slices.SortFunc(want, func(a, b *result.Record) int { return int(a.Revision - b.Revision) })
			}
			require.Equal(t, want, collect(t, s.Records(ctx, "run", query)))
			progress, err := s.Progress(ctx, "run")
			require.NoError(t, err)
			require.Equal(t, finished, progress)
		}
	})
}

func TestScoresOnlyLeavesOutTheText(t *testing.T) {
	conform(t, func(t *testing.T, s store.Store) {
		require.NoError(t, s.PutInputs(ctx, "run", inputs(0, 1)))
		require.NoError(t, s.PutRecords(ctx, "run", []*result.Record{record(0, "yes")}))
		require.Equal(t, []*result.Record{{ID: "r0", Revision: 1, Generations: []result.Generation{{Scores: []result.Score{{Value: "yes"}}}}}},
			collect(t, s.Records(ctx, "run", store.RecordQuery{ScoresOnly: true})))
	})
}

func TestABadRecordSpoilsItsWholeBatch(t *testing.T) {
	conform(t, func(t *testing.T, s store.Store) {
		require.NoError(t, s.PutInputs(ctx, "run", inputs(0, 2)))
		require.ErrorIs(t, s.PutRecords(ctx, "run", []*result.Record{record(0, "a"), record(5, "no input")}), store.ErrInvalid)
		deep := record(1, "a")
		for range 3 * value.MaxDepth {
			deep.Generations[0].Output = []any{deep.Generations[0].Output}
		}
		require.ErrorIs(t, s.PutRecords(ctx, "run", []*result.Record{record(0, "a"), deep}), store.ErrInvalid)
		require.Empty(t, collect(t, s.Records(ctx, "run", store.RecordQuery{})))
	})
}

func TestAReaderMayReplaceWhatItReads(t *testing.T) {
	conform(t, func(t *testing.T, s store.Store) {
		require.NoError(t, s.PutInputs(ctx, "run", inputs(0, 100)))
		var batch []*result.Record
		for i := range 100 {
			batch = append(batch, record(i, "old"))
		}
		require.NoError(t, s.PutRecords(ctx, "run", batch))
		seen := 0
		for r, err := range s.Records(ctx, "run", store.RecordQuery{}) {
			require.NoError(t, err)
			require.Equal(t, seen, r.Index)
			require.NoError(t, s.PutRecords(ctx, "run", []*result.Record{record(seen, "new")}))
			seen++
		}
		require.Equal(t, 100, seen)
	})
}

func TestNotesTellEmptyFromAbsent(t *testing.T) {
	conform(t, func(t *testing.T, s store.Store) {
		for _, note := range [][]byte{[]byte("plan\xff"), {}, nil} {
			require.NoError(t, s.PutNote(ctx, "run/1", "a&b", note))
			got, err := s.Note(ctx, "run/1", "a&b")
			require.NoError(t, err)
			require.Equal(t, note, got)
		}
	})
}

func TestConcurrentAnswersAndAdditionsAreEachKeptOnce(t *testing.T) {
	conform(t, func(t *testing.T, s store.Store) {
		var group errgroup.Group
		for i := range 200 {
			group.Go(func() error { return s.PutCached(ctx, fmt.Sprint(i), []byte(answer(i))) })
			group.Go(func() error {
				_, err := s.Add(ctx, "budget", fmt.Sprint(i/2), map[string]float64{"calls": 1, "cost": 0.5})
				return err
			})
		}
		require.NoError(t, group.Wait())
		for i := range 200 {
			cached, err := s.Cached(ctx, fmt.Sprint(i))
			require.NoError(t, err)
			require.Equal(t, answer(i), string(cached))
		}
		missed, err := s.Cached(ctx, "other")
		require.NoError(t, err)
		require.Nil(t, missed)
		totals, err := s.Add(ctx, "budget", "", nil)
		require.NoError(t, err)
		require.Equal(t, map[string]float64{"calls": 100, "cost": 50}, totals)
	})
}

func TestALockHasOneHolder(t *testing.T) {
	conform(t, func(t *testing.T, s store.Store) {
		locked := func() bool {
			held, err := s.Locked(ctx, "run")
			require.NoError(t, err)
			return held
		}
		require.False(t, locked())
		unlock, err := s.Lock(ctx, "run")
		require.NoError(t, err)
		require.True(t, locked())
		_, err = s.Lock(ctx, "run")
		require.ErrorIs(t, err, store.ErrLocked)
		unlock()
		again, err := s.Lock(ctx, "run")
		require.NoError(t, err)
		again()
		require.Eventually(t, func() bool { return !locked() }, 10*time.Second, time.Millisecond)
	})
}
