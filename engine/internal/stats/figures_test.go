package stats

import (
	"fmt"
	"math"
	"math/big"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	_ "github.com/evalspec/evalspec/engine/enginetest/seeded"
	"github.com/evalspec/evalspec/engine/result"
	"github.com/evalspec/evalspec/spec/value"
)

func figuresOf(e result.Evaluator, records []*result.Record) map[string]any {
	figures := map[string]any{}
	for name, x := range summaryOf(e, records).Evaluators["e"].Statistics {
		if figures[name] = nil; x != nil {
			figures[name] = *x
		}
	}
	return figures
}

func TestNumbersGetTheDefaultList(t *testing.T) {
	assert.Equal(t, map[string]any{"avg": 5.0, "min": 2.0, "max": 9.0, "std": 2.0, "count": 8.0}, figuresOf(result.Evaluator{}, each(2, 4, 4, 4, 5, 5, 7, 9)))
	assert.Equal(t, map[string]any{"avg": nil, "count": 0.0, "sum": nil}, figuresOf(result.Evaluator{Statistics: declared("sum")}, nil))
	assert.Equal(t, map[string]any{"avg": 2.5, "count": 4.0, "p50": 2.5, "p95": 3.85, "p100": 4.0},
		figuresOf(result.Evaluator{Statistics: declared("p50", "p95", "p100")}, each(4, 1, 3, 2)))
}

func TestSpreadSurvivesALargeOffset(t *testing.T) {
	assert.Equal(t, 0.5, figuresOf(result.Evaluator{}, each(1e15, 1e15+1))["std"])
}

func TestPassStatisticsDrawWithoutReplacement(t *testing.T) {
	e := result.Evaluator{Statistics: declared("pass@2", "pass^2", "pass_rate")}
	assert.Equal(t, map[string]any{"pass@2": 0.7, "pass^2": 0.1, "pass_rate": 0.4, "avg": 0.4, "count": 5.0}, figuresOf(e, []*result.Record{record(0, 1, 0, 1, 0, 0)}))
}

func TestAGenerationPassesOnlyIfAllItsScoresDo(t *testing.T) {
	e := result.Evaluator{Goal: atLeast(0.5), Statistics: declared("pass_rate")}
	records := each(
		[]result.Score{{Value: 0.9}, {Value: 0.6}},
		[]result.Score{{Value: 0.9}, {Value: 0.4}},
		[]result.Score{{Value: 0.9}, {Error: "lost"}},
		[]result.Score{{Value: 0.1}, {Error: "lost"}},
	)
	assert.Equal(t, 1.0/3, figuresOf(e, records)["pass_rate"])
}

func TestLabelsGetAConfusionMatrix(t *testing.T) {
	e := result.Evaluator{Statistics: append(declared("accuracy", "kappa", "f1_macro"), result.Statistic{ID: "precision", Name: "precision", PositiveLabel: new("yes")})}
	var values []any
	for _, part := range [][]any{times(20, labelled("yes", "yes")), times(5, labelled("no", "yes")), times(10, labelled("yes", "no")), times(15, labelled("no", "no"))} {
		values = append(values, part...)
	}
	figures := summaryOf(e, each(values...)).Evaluators["e"]
	assert.Equal(t, &result.Confusion{Labels: []string{"no", "yes"}, Matrix: [][]int{{15, 10}, {5, 20}}}, figures.Confusion)
	assert.Equal(t, 0.7, *figures.Mean)
	assert.Equal(t, 0.4, *figures.Statistics["kappa"])
	assert.Equal(t, 20.0/30, *figures.Statistics["precision"])
	assert.InDelta(t, (40.0/55+30.0/45)/2, *figures.Statistics["f1_macro"], 1e-15)
	assert.Equal(t, []string{"yes"}, figures.Modes)
}

func TestAStoredBooleanIsStillTheLabelTrue(t *testing.T) {
	for _, kind := range []result.ScoreKind{result.Booleans, ""} {
		e := result.Evaluator{Kind: kind, Statistics: []result.Statistic{{ID: "recall", Name: "recall", PositiveLabel: new("true")}}}
		assert.Equal(t, 0.5, figuresOf(e, each(labelled(int64(1), int64(1)), labelled(int64(0), int64(1))))["recall"])
	}
}

func TestTheIntervalTreatsTheRecordAsTheUnit(t *testing.T) {
	once := summaryOf(result.Evaluator{}, each(times(10, 1)...)).Evaluators["e"].Interval
	assert.InDeltaSlice(t, []float64{0.722467, 1}, once[:], 1e-6)

	var repeated []*result.Record
	for i := range 10 {
		repeated = append(repeated, record(i, times(20, 1)...))
	}
	assert.Equal(t, once, summaryOf(result.Evaluator{}, repeated).Evaluators["e"].Interval, "repeats that agree add nothing")

	graded := summaryOf(result.Evaluator{}, []*result.Record{record(0, 1, 3), record(1, 4, 4), record(2, 5, 7)}).Evaluators["e"]
	assert.InDeltaSlice(t, []float64{4 - 4.302653*2/math.Sqrt(3), 4 + 4.302653*2/math.Sqrt(3)}, graded.Interval[:], 1e-5)
	assert.Nil(t, summaryOf(result.Evaluator{}, each(0.5)).Evaluators["e"].Interval)
}

func TestIntervalsCoverTheTruthWithCorrelatedGenerations(t *testing.T) {
	random, covered := rand.New(rand.NewPCG(1, 2)), 0
	for range 1000 {
		var records []*result.Record
		for i := range 30 {
			chance, values := math.Pow(random.Float64(), 0.25), []any{} // the mean is 0.8
			for range 1 + random.IntN(6) {
				values = append(values, oneIf(random.Float64() < chance))
			}
			records = append(records, record(i, values...))
		}
		if interval := summaryOf(result.Evaluator{}, records).Evaluators["e"].Interval; interval[0] <= 0.8 && 0.8 <= interval[1] {
			covered++
		}
	}
	assert.InDelta(t, 960, covered, 25)
}

func TestSumsAreExact(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var sum exactSum
		var want big.Rat
		for _, x := range rapid.SliceOf(rapid.Float64Range(-1e100, 1e100)).Draw(t, "numbers") {
			sum.add(x)
			want.Add(&want, new(big.Rat).SetFloat64(x))
		}
		nearest, _ := want.Float64()
		require.Equal(t, nearest, sum.value())
	})
}

func TestOrderChangesNothing(t *testing.T) {
	e := result.Evaluator{Goal: atLeast(0), Dimensions: []string{"d"}, Statistics: append(declared("std", "sum", "p90", "pass@1"),
		result.Statistic{ID: "avg", Per: result.PerRecord}, result.Statistic{ID: "min", Per: "d"})}
	score := rapid.Custom(func(t *rapid.T) any {
		return result.Score{
			Value:      rapid.Float64().Draw(t, "value"),
			Error:      rapid.SampledFrom([]string{"", "", "", "", "line 7", "line 8"}).Draw(t, "error"),
			Dimensions: []string{rapid.SampledFrom([]string{"a", "b"}).Draw(t, "group")},
		}
	})
	tame := score.Filter(func(s any) bool {
		x := math.Abs(s.(result.Score).Value.(float64))
		return x == 0 || 1e-100 < x && x < 1e100
	})
	rapid.Check(t, func(t *rapid.T) {
		var records []*result.Record
		for i, values := range rapid.SliceOf(rapid.SliceOfN(tame, 1, 3)).Draw(t, "records") {
			records = append(records, record(i, values...))
		}
		summary := summaryOf(e, records)
		require.Equal(t, summary, summaryOf(e, rapid.Permutation(records).Draw(t, "order")))
		binned := 0
		for _, bin := range summary.Evaluators["e"].Histogram {
			binned += bin.Count
		}
		require.Equal(t, summary.Evaluators["e"].Scored, binned)
	})
}

func TestHistogramHasEvenBins(t *testing.T) {
	bins := summaryOf(result.Evaluator{}, each(0, 0.1, 0.5, 1, 1)).Evaluators["e"].Histogram
	require.Len(t, bins, 9)
	assert.Equal(t, []result.Bin{{From: 0, To: 0.125, Count: 2}, {From: 0.5, To: 0.625, Count: 1}, {From: 1, To: 1.125, Count: 2}}, []result.Bin{bins[0], bins[4], bins[8]})
}

func TestAnyScoresGiveValidJSON(t *testing.T) {
	values := []any{nil, true, "a", 1, math.NaN(), math.Inf(1), math.MaxFloat64, -math.MaxFloat64, 5e-324, uint64(math.MaxUint64),
		[]any{1.0}, map[string]any{"a": nil}, labelled([]any{}, 1.0), result.Score{Evaluator: 7, Value: 1.0}, taskError("\xff")}
	rapid.Check(t, func(t *rapid.T) {
		e := result.Evaluator{Goal: atLeast(0), Statistics: declared(rapid.SliceOfN(rapid.SampledFrom(append(IDs(), "unknown")), 0, 3).Draw(t, "ids")...)}
		for i := range e.Statistics {
			e.Statistics[i].Goal = atLeast(0)
		}
		draw := func() []*result.Record {
			return each(rapid.SliceOfN(rapid.SampledFrom(values), 0, 5).Draw(t, "values")...)
		}
		before, after := draw(), draw()
		_, err := value.Marshal(summaryOf(e, after))
		require.NoError(t, err)
		c, err := Compare(sideOf(runOf(e, before), before), sideOf(runOf(e, after), after))
		require.NoError(t, err)
		_, err = value.Marshal(c)
		require.NoError(t, err)
	})
}

func TestUnknownUsageIsNotZero(t *testing.T) {
	priced := result.Call{Model: "m", InputTokens: new(int64(10)), OutputTokens: new(int64(2)), Cost: new(0.1), LatencyMS: 30}
	replay, unpriced := priced, priced
	replay.Cached, replay.Truncated, replay.LatencyMS, unpriced.Cost = true, true, 10, nil
	records := each(1, 1)
	records[0].Generations[0].Call, records[1].Generations[0].Call = &priced, &replay
	summary := summaryOf(result.Evaluator{}, records)
	assert.Equal(t, result.Generations{Total: 2, Truncated: 1, Cached: 1, LatencyMS: new(20.0)}, summary.Generations)
	assert.Equal(t, &result.Usage{Calls: 2, Cached: 1, InputTokens: new(int64(20)), OutputTokens: new(int64(4)), Cost: new(0.2), Spent: new(0.1), KnownTokens: 24, KnownCost: 0.2}, summary.Usage)

	records[0].Generations[0].Scores[0].Call = &unpriced
	summary = summaryOf(result.Evaluator{}, records)
	assert.Equal(t, &result.Usage{Calls: 3, Cached: 1, InputTokens: new(int64(30)), OutputTokens: new(int64(6)), KnownTokens: 36, KnownCost: 0.2}, summary.Usage)
	assert.Equal(t, 1, summary.Evaluators["e"].Usage.Calls)
}

func TestErrorsAreGroupedByCause(t *testing.T) {
	summary := summaryOf(result.Evaluator{}, each(taskError("HTTP 429"), taskError("HTTP 500 (request a1b2)"), taskError("HTTP 500 (request 77c)")))
	assert.Equal(t, []result.Cause{{Count: 2, Message: "HTTP 500 (request a1b2)", RecordID: "r1"}, {Count: 1, Message: "HTTP 429", RecordID: "r0"}}, summary.Causes)
}

// benchmarkRun has ten evaluators.
func benchmarkRun(records int, score func() any) (*result.Run, []*result.Record) {
	run := &result.Run{Records: records}
	for i := range 10 {
		run.Evaluators = append(run.Evaluators, result.Evaluator{Name: fmt.Sprint("e", i), Goal: atLeast(0.5)})
	}
	list := make([]*result.Record, records)
	for i := range list {
		scores := make([]result.Score, 10)
		for j := range scores {
			scores[j] = result.Score{Evaluator: j, Value: score()}
		}
		list[i] = record(i, scores)
	}
	return run, list
}

var benchmarkScores = map[string]func() any{
	"booleans": func() any { return rand.Int64N(2) },
	"floats":   func() any { return rand.Float64() },
}

func BenchmarkAdd(b *testing.B) {
	for name, score := range benchmarkScores {
		b.Run(name, func(b *testing.B) {
			run, records := benchmarkRun(1000, score)
			a := New(run)
			for i := 0; b.Loop(); i++ {
				a.Add(records[i%len(records)])
			}
			b.ReportMetric(float64(b.Elapsed())/float64(10*b.N), "ns/score")
		})
	}
}
