package store_test

import (
	"fmt"
	"slices"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/evalspec/evalspec/engine/internal/store"
	"github.com/evalspec/evalspec/engine/result"
	"github.com/evalspec/evalspec/engine/server"
)

// scoredRun is a run of 1 KB inputs, each with a recorded output and 10 scores.
func scoredRun(size int) ([]result.Input, []*result.Record) {
	scores := make([]result.Score, 10)
	for i := range scores {
		scores[i] = result.Score{Evaluator: i, Value: []any{int64(1), int64(0), 0.75}[i%3]}
	}
	records := make([]*result.Record, size)
	for i := range records {
		records[i] = record(i, "")
		records[i].Generations[0].Scores = scores
	}
	return inputs(0, size), records
}

func fill(b *testing.B, s store.Store, all []result.Input, records []*result.Record, batchSize int) {
	require.NoError(b, s.PutRun(ctx, &result.Run{ID: "run"}))
	for batch := range slices.Chunk(all, 1000) {
		require.NoError(b, s.PutInputs(ctx, "run", batch))
	}
	for batch := range slices.Chunk(records, batchSize) {
		require.NoError(b, s.PutRecords(ctx, "run", batch))
	}
}

func BenchmarkWholeRun(b *testing.B) {
	for _, shape := range []struct{ records, batch int }{{100_000, 200}, {10_000, 1}, {3, 1}} {
		b.Run(fmt.Sprintf("%d records in batches of %d", shape.records, shape.batch), func(b *testing.B) {
			all, records := scoredRun(shape.records)
			for b.Loop() {
				s, err := store.Open(b.TempDir())
				require.NoError(b, err)
				fill(b, s, all, records, shape.batch)
				require.NoError(b, s.Close())
			}
		})
	}
}

func benchmarkReading(b *testing.B, s store.Store) {
	all, records := scoredRun(100_000)
	fill(b, s, all, records, 200)
	for name, query := range map[string]store.RecordQuery{
		"1M scores": {ScoresOnly: true}, "1M borrowed scores": {ScoresOnly: true, Borrowed: true},
		"100,000 whole records": {}, "one record": {Range: store.Range{From: 5050, To: 5051}},
	} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				for _, err := range s.Records(ctx, "run", query) {
					if err != nil {
						b.Fatal(err)
					}
				}
			}
		})
	}
}

func BenchmarkReadFolder(b *testing.B) { benchmarkReading(b, openFolder(b)) }

func BenchmarkReadRemote(b *testing.B) {
	benchmarkReading(b, openRemote(b, serve(b, server.Options{}), ""))
}

func BenchmarkWriteRemote(b *testing.B) {
	all, records := scoredRun(100_000)
	for b.Loop() {
		fill(b, openRemote(b, serve(b, server.Options{}), ""), all, records, 200)
	}
}

func BenchmarkCacheMissThenPut(b *testing.B) {
	s, reply := openFolder(b), []byte(answer(0)[:400])
	var calls atomic.Uint64
	b.SetParallelism(250)
	b.RunParallel(func(pb *testing.PB) {
		for pb.Next() {
			key := fmt.Sprintf("%064x", calls.Add(1)*0x9e3779b97f4a7c15)
			_, err := s.Cached(ctx, key)
			require.NoError(b, err)
			require.NoError(b, s.PutCached(ctx, key, reply))
		}
	})
}
