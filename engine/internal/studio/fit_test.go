package studio

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/evalspec/evalspec/engine/internal/limits"
	"github.com/evalspec/evalspec/engine/result"
)

func plainRecord(outputs ...any) (*result.Run, *result.Record) {
	record := &result.Record{ID: "r"}
	for _, output := range outputs {
		record.Generations = append(record.Generations, result.Generation{Output: output, Scores: []result.Score{{Value: int64(1)}}})
	}
	return &result.Run{Evaluators: []result.Evaluator{{Name: "e"}}}, record
}

func TestAnOutputFitsAtTheLimitAndNotOnePastIt(t *testing.T) {
	fitting := strings.Repeat("x", 1_000_000-len(`""`))
	run, record := plainRecord(fitting, fitting+"x")
	Fit(run, record, limits.Defaults())
	assert.False(t, record.Generations[0].HasErrors())
	assert.Equal(t, result.Generation{
		Output: fitting + "x",
		Error:  "the output is too large: 1,000,001 bytes > 1,000,000 (field_bytes); refer to large data by URL or id, or raise the limit",
	}, record.Generations[1])

	run, record = plainRecord(fitting + "x")
	Fit(run, record, limits.None())
	assert.False(t, record.HasErrors())
}

func TestAnOversizedRecordLosesItsLargestGenerationsOnly(t *testing.T) {
	large := strings.Repeat("x", 900_000)
	run, record := plainRecord(large, large, large+"x", large, large, large, "small")
	Fit(run, record, limits.Defaults())
	for i, g := range record.Generations {
		assert.Equal(t, i == 2, strings.Contains(g.Error, "record_bytes"), i)
	}
}

func TestAnOversizedScoreFailsAlone(t *testing.T) {
	large := strings.Repeat("x", 1_000_000)
	run, record := plainRecord("text")
	g := &record.Generations[0]
	g.Scores = []result.Score{{Value: large}, {Value: 1.0, Metadata: map[string]any{"k": large}}, {Value: 1.0, Rationale: large + large}}
	Fit(run, record, limits.Defaults())
	assert.Empty(t, g.Error)
	assert.Contains(t, g.Scores[0].Error, "the score's value")
	assert.Contains(t, g.Scores[1].Error, "the score's metadata")
	assert.Empty(t, g.Scores[2].Error, "a rationale is cut, not refused")
}

func TestWhatFitLeavesIsWithinTheLimits(t *testing.T) {
	l := limits.Defaults()
	l[limits.FieldBytes], l[limits.RecordBytes] = 300, 3000
	changed := 0
	for seed := range uint64(500) {
		d := dice{rand.New(rand.NewPCG(seed, 0))}
		run := d.run()
		record := d.record(run, 0)
		encoder, _ := encoderFor(t, run, l)
		before := sizeOf(encoder.output(record))
		require.GreaterOrEqual(t, recordBound(run, record), before)

		Fit(run, record, l)
		sent := encoder.output(record)
		if sizeOf(sent) != before {
			changed++
		}
		require.LessOrEqual(t, sizeOf(sent), 3000, "seed %d", seed)
		fields := []any{sent.Metadata}
		for _, g := range sent.Generations {
			fields = append(fields, g.Output, g.Metadata)
			for _, s := range g.Scores {
				fields = append(fields, s.Value, s.Metadata)
			}
		}
		for _, field := range fields {
			require.LessOrEqual(t, sizeOf(field), 300, "seed %d", seed)
		}
	}
	assert.Greater(t, changed, 100)
}

func ordinaryRecord() (*result.Run, *result.Record) {
	run, record := plainRecord(strings.Repeat("word ", 200))
	record.Generations[0].Scores = slices.Repeat(record.Generations[0].Scores, 10)
	return run, record
}

func BenchmarkFit(b *testing.B) {
	run, record := ordinaryRecord()
	l := limits.Defaults()
	for b.Loop() {
		Fit(run, record, l)
	}
}

func BenchmarkEncodeOutput(b *testing.B) {
	run, record := ordinaryRecord()
	encoder, _ := encoderFor(b, run, limits.Defaults())
	for b.Loop() {
		_, err := encoder.Output(record)
		require.NoError(b, err)
	}
}
