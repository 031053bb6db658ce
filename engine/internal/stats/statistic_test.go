package stats

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/evalspec/evalspec/engine/result"
)

func TestParseReadsEachForm(t *testing.T) {
	for id, want := range map[string]Info{
		"std":         {Family: Numeric, Kind: "std", InAPI: true},
		"p99.9":       {Family: Numeric, Kind: "percentile", Percentile: 99.9, InAPI: true},
		"pass^12":     {Family: Pass, Kind: "pass^", K: 12},
		"kappa":       {Family: Label, Kind: "kappa"},
		"recall":      {Family: Label, Kind: "recall", NeedsPositiveLabel: true, InAPI: true},
		"f1_weighted": {Family: Label, Kind: "f1", Average: "weighted", InAPI: true},
	} {
		got, err := Parse(id)
		require.NoError(t, err)
		assert.Equal(t, want, got)
	}
	for _, id := range []string{"", "p", "p101", "p-1", "p95.0", "p1e1", "pass@0", "pass@", "pass@+2", "pass@k", "f1_", "avg_macro", "mean"} {
		_, err := Parse(id)
		assert.Error(t, err, id)
	}
}

func FuzzParsedStatisticsCanBeComputed(f *testing.F) {
	for _, id := range append(IDs(), "p0", "p100") {
		_, err := Parse(id)
		require.NoError(f, err)
		f.Add(id)
	}
	f.Fuzz(func(t *testing.T, id string) {
		if _, err := Parse(id); err != nil {
			return
		}
		e := result.Evaluator{Statistics: []result.Statistic{{ID: id, Name: id, PositiveLabel: new("1")}}}
		assert.Contains(t, summaryOf(e, each(labelled(1.0, 1.0), labelled(0.0, 1.0))).Evaluators["e"].Statistics, id)
	})
}

func TestPassesUsesTheGoalThenTruthThenTheExpectedLabel(t *testing.T) {
	classifier := result.Evaluator{Kind: result.Booleans, Statistics: declared("accuracy")}
	for name, c := range map[string]struct {
		e           result.Evaluator
		s           result.Score
		met, judged bool
	}{
		"on the goal":             {result.Evaluator{Goal: atLeast(0.5)}, result.Score{Value: 0.5}, true, true},
		"goal before truth":       {result.Evaluator{Kind: result.Booleans, Goal: atMost(0.1)}, result.Score{Value: int64(1)}, false, true},
		"false":                   {result.Evaluator{Kind: result.Booleans}, result.Score{Value: int64(0)}, false, true},
		"JSON true":               {result.Evaluator{}, result.Score{Value: true}, true, true},
		"false, and less is good": {result.Evaluator{Kind: result.Booleans, Direction: result.Minimize}, result.Score{Value: int64(0)}, false, false},
		"latency":                 {result.Evaluator{Kind: result.Numbers}, result.Score{Value: 1.0}, false, false},
		"label":                   {result.Evaluator{}, labelled("a", "b"), false, true},
		"label with no truth":     {result.Evaluator{}, result.Score{Value: "a"}, false, false},
		"predicted false":         {classifier, labelled(int64(0), false), true, true},
		"error":                   {result.Evaluator{Goal: atMost(1)}, result.Score{Value: 0.0, Error: "x"}, false, false},
	} {
		met, judged := Passes(&c.e, &c.s)
		assert.Equal(t, []bool{c.met, c.judged}, []bool{met, judged}, name)
	}
}
