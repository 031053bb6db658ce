package server

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/evalspec/evalspec/engine/internal/studio"
	"github.com/evalspec/evalspec/engine/result"
)

func TestTheShortcutForSingleNumbersAgreesWithTheAccumulator(t *testing.T) {
	run := &result.Run{Evaluators: []result.Evaluator{{Name: "gated", Goal: &result.Goal{Min: new(0.5)}}, {Name: "plain"}}}
	f := newFigurer(run, studio.AsSent(run))
	for _, number := range []any{int64(0), int64(1), 0.5, 0.25, -3.75, uint64(1 << 63)} {
		scores := []result.Score{{Value: number}, {Evaluator: 1, Value: number}}
		shortcut := f.ofSingleNumbers(scores)
		require.NotNil(t, shortcut)
		require.Equal(t, f.accumulated([]result.Generation{{Scores: scores}}), f.figures(shortcut))
	}
	for _, other := range []result.Score{{Evaluator: 1, Value: "label"}, {Value: 1.0}, {Evaluator: 1, Value: 1.0, Error: "failed"}} {
		require.Nil(t, f.ofSingleNumbers([]result.Score{{Value: 1.0}, other}))
	}
}

func TestARecordAndEachOfItsGenerationsHaveTheirOwnFigures(t *testing.T) {
	request := declare(1, 0)
	request.NumGenerations = 2
	run := start(t, Options{}).newRun(request).withInputs(2)
	two := run.output(0, 1.0)
	two.Generations = append(two.Generations, run.output(0, 0.0).Generations...)
	run.mustPut(two, run.output(1, 0.25))
	var means []float64
	for _, record := range run.search("", studio.RecordFilter{}).Results {
		means = append(means, *record.Output.Statistics["e0"].Avg)
		for _, g := range record.Output.Generations {
			means = append(means, *g.Statistics["e0"].Avg)
		}
	}
	require.Equal(t, []float64{0.5, 1, 0, 0.25, 0.25}, means)
}
