package optimize

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/evalspec/evalspec/engine/internal/plan"
	"github.com/evalspec/evalspec/engine/result"
)

// observed makes a run with one generation for each list of scores.
func observed(evaluators []result.Evaluator, records ...[]result.Score) (objective, *observation) {
	terms := objectiveOf(evaluators, []int{0, 1}[:len(evaluators)])
	o := &observation{run: &result.Run{Evaluators: evaluators}}
	for _, scores := range records {
		o.add(terms, &result.Record{Generations: []result.Generation{{Scores: scores}}})
	}
	return terms, o
}

func TestTheObjectiveIsTheWeightedMeanOfScaledAverages(t *testing.T) {
	label := func(v string) result.Score {
		return result.Score{Value: v, Metadata: map[string]any{result.ExpectedKey: "cat"}}
	}
	terms, o := observed([]result.Evaluator{
		{Name: "class", Weight: 3, Kind: result.Labels},
		{Name: "latency", Weight: 1, Goal: &result.Goal{Max: new(100.0)}, MaxValue: new(200.0)},
	},
		[]result.Score{label("cat"), {Evaluator: 1, Value: 50.0}},
		[]result.Score{label("dog"), {Evaluator: 1, Skipped: true}},
		[]result.Score{label("cat"), {Evaluator: 1, Value: 900.0}},
		[]result.Score{{Error: "down"}, {Evaluator: 1, Skipped: true}},
	)
	assert.InDelta(t, (3*0.5+1*(0.75+0)/2)/4, mean(terms.values(o.rows, o.rows, atWorst)), 1e-12)
	assert.Equal(t, "latency", o.clipped)
	assert.Equal(t, 1, o.errors)
}

func TestAMissingScoreCountsAgainstTheCandidate(t *testing.T) {
	evaluators := []result.Evaluator{{Weight: 1}}
	half, failed, skipped := []result.Score{{Value: 0.5}}, []result.Score{{Error: "down"}}, []result.Score{{Skipped: true}}
	for _, missing := range [][]result.Score{failed, skipped} {
		terms, whole := observed(evaluators, half, skipped)
		_, lacking := observed(evaluators, missing, skipped)
		for _, gain := range []result.Difference{terms.gain(whole.rows, lacking.rows), terms.gain(lacking.rows, whole.rows)} {
			assert.InDelta(t, -0.5, *gain.Delta, 0)
			assert.Equal(t, 1, gain.Paired, "a record that both skip is left out")
		}
	}
}

func TestAProposalGetsTheTypeAndBoundsOfItsParam(t *testing.T) {
	for _, c := range []struct {
		tunable        Tunable
		proposed, want any
	}{
		{Tunable{Type: plan.TunesNumber, Bounds: []float64{0, 1}}, int64(7), 1.0},
		{Tunable{Type: plan.TunesNumber}, "0.5", nil},
		{Tunable{Type: plan.TunesInteger, Bounds: []float64{1, 8}}, -2.6, int64(1)},
		{Tunable{Type: plan.TunesInteger}, 1e300, int64(1 << 53)},
		{Tunable{Type: plan.TunesBoolean}, false, false},
		{Tunable{Type: plan.TunesBoolean}, int64(0), nil},
		{Tunable{Type: plan.TunesText}, "a\r\nb\x00", "a\nb"},
	} {
		assert.Equal(t, c.want, fit(c.tunable, c.proposed))
	}
}
