package stats

import (
	"errors"
	"fmt"
	"math/big"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/evalspec/evalspec/engine/result"
)

// flipped gives 100 records twice, of which some go from 1 to 0 and some from 0 to 1.
func flipped(down, up int) (before, after []*result.Record) {
	same := times(100-down-up, 1)
	return each(slices.Concat(times(down, 1), times(up, 0), same)...), each(slices.Concat(times(down, 0), times(up, 1), same)...)
}

func TestTwelveWorseAndTwoBetterIsARegression(t *testing.T) {
	before, after := flipped(12, 2)
	slices.Reverse(after)
	c := compared(t, result.Evaluator{}, before, after)
	e := c.Evaluators["e"]
	assert.Equal(t, result.ChangeRegression, c.Verdict)
	assert.Equal(t, []int{100, 12, 2}, []int{e.Paired, e.Worse, e.Better})
	assert.InDelta(t, 0.0129, e.PValue, 5e-5)
	assert.InDeltaSlice(t, []float64{-0.17, -0.03}, e.Interval[:], 5e-3)
	assert.Equal(t, []result.Flip{{RecordID: "r12", Candidate: 1}, {RecordID: "r13", Candidate: 1}}, e.Improved)

	assert.Equal(t, result.ChangeImprovement, compared(t, result.Evaluator{Goal: atMost(1)}, before, after).Verdict)
	assert.Equal(t, result.ChangeRegression, compared(t, result.Evaluator{Goal: atMost(1), Direction: result.Maximize}, before, after).Verdict)
}

func TestNoiseIsNoChangeAndSaysWhatCouldHaveShown(t *testing.T) {
	before, after := flipped(3, 2)
	c := compared(t, result.Evaluator{}, before, after)
	assert.Equal(t, result.ChangeNone, c.Verdict)
	assert.InDelta(t, 0.12, *c.Evaluators["e"].Detectable, 0.01)

	same := compared(t, result.Evaluator{}, before, before).Evaluators["e"]
	assert.Negative(t, same.Interval[0], "agreement on a sample does not prove that nothing changed")
}

func TestTheSignTestIsExact(t *testing.T) {
	for _, split := range [][2]int{{0, 6}, {2, 12}, {88, 260}, {2400, 2500}} {
		n, tail := split[0]+split[1], new(big.Int)
		for k, ways := 0, big.NewInt(1); k <= split[0]; k++ {
			tail.Add(tail, ways)
			ways.Div(ways.Mul(ways, big.NewInt(int64(n-k))), big.NewInt(int64(k+1)))
		}
		want, _ := new(big.Rat).SetFrac(tail, new(big.Int).Lsh(big.NewInt(1), uint(n-1))).Float64()
		assert.InEpsilon(t, want, signTest(split[0], split[1]), 1e-9)
	}
}

func TestGradedValuesGetAPairedTTest(t *testing.T) {
	// The hours of sleep in Student's paper of 1908.
	d := Paired([]float64{0.7, -1.6, -0.2, -1.2, -0.1, 3.4, 3.7, 0.8, 0, 2}, []float64{1.9, 0.8, 1.1, 0.1, -0.1, 4.4, 5.5, 1.6, 4.6, 3.4}, result.Maximize)
	assert.InDelta(t, 0.002833, d.PValue, 1e-6)
	assert.InDeltaSlice(t, []float64{0.7001142, 2.4598858}, d.Interval[:], 1e-6)
	assert.Equal(t, 7, d.Needed)

	assert.InDelta(t, 0.5, Paired([]float64{0.3, 0.7}, []float64{0.2, 0.6}, result.Maximize).PValue, 1e-12, "two equal steps are not certainty")
}

func TestHolmCorrectsForTheNumberOfTests(t *testing.T) {
	assert.InDeltaSlice(t, []float64{0.03, 0.06, 0.06, 0.02}, holm([]float64{0.01, 0.04, 0.03, 0.005}), 1e-15)
}

func TestRecordsOnOneSideAreListed(t *testing.T) {
	records := each(1, 1, 1)
	c := compared(t, result.Evaluator{}, records[:2], records[1:])
	assert.Equal(t, result.ChangeNone, c.Verdict)
	assert.Equal(t, [][]string{{"r0"}, {"r2"}}, [][]string{c.Baseline.UnpairedIDs, c.Candidate.UnpairedIDs})

	c = compared(t, result.Evaluator{}, records[:1], records[1:])
	assert.Equal(t, result.ChangeIncomplete, c.Verdict)
	assert.Equal(t, []string{"the runs have no record id in common"}, c.Reasons)
}

func TestChangedEvaluatorsAreNamed(t *testing.T) {
	before := &result.Run{Evaluators: []result.Evaluator{{Name: "old"}, {Name: "e", Fingerprint: "a"}}}
	after := &result.Run{Evaluators: []result.Evaluator{{Name: "e", Fingerprint: "b"}, {Name: "new"}}}
	c, err := Compare(sideOf(before, each(result.Score{Evaluator: 1, Value: 1.0})), sideOf(after, each(1)))
	require.NoError(t, err)
	assert.True(t, c.Evaluators["e"].ScorerChanged)
	assert.Equal(t, 1, c.Evaluators["e"].Paired)
	assert.Equal(t, [][]string{{"old"}, {"new"}}, [][]string{c.Baseline.UnpairedEvaluators, c.Candidate.UnpairedEvaluators})
}

func TestErrorsCannotHideARegression(t *testing.T) {
	clean := each(times(100, 1)...)
	verdict := func(tolerance float64, before, after []*result.Record) result.Change {
		old, now := runOf(result.Evaluator{}, before), runOf(result.Evaluator{}, after)
		now.MaxErrorRate = tolerance
		c, err := Compare(sideOf(old, before), sideOf(now, after))
		require.NoError(t, err)
		return c.Verdict
	}
	erring := func(n int, with any) []*result.Record { return each(append(times(n, with), times(100-n, 1)...)...) }
	assert.Equal(t, result.ChangeIncomplete, verdict(0, clean, erring(1, taskError("x"))), "beyond the tolerance")
	assert.Equal(t, result.ChangeNone, verdict(0.2, clean, erring(1, taskError("x"))), "too few to matter")
	assert.Equal(t, result.ChangeIncomplete, verdict(0.2, clean, erring(15, taskError("x"))), "tolerated, but enough to matter")
	assert.Equal(t, result.ChangeIncomplete, verdict(0.2, clean, erring(15, result.Score{Error: "x"})))
	assert.Equal(t, result.ChangeIncomplete, verdict(0, erring(15, taskError("x")), erring(15, 0)), "in the baseline")
	assert.Equal(t, result.ChangeIncomplete, verdict(0, clean, erring(100, result.Score{Skipped: true})), "nothing scored")
}

func TestLabelsAreComparedByWhetherTheyMatch(t *testing.T) {
	c := compared(t, result.Evaluator{}, each(times(10, labelled("a", "a"))...), each(times(10, labelled("b", "a"))...))
	assert.Equal(t, result.ChangeRegression, c.Verdict)
	assert.True(t, c.Evaluators["e"].Matches)
}

func TestUnderABetweenGoalNearerIsBetter(t *testing.T) {
	e := result.Evaluator{Goal: &result.Goal{Min: new(10.0), Max: new(20.0)}}
	for move, want := range map[[2]int]result.Change{
		{15, 25}: result.ChangeRegression, {15, 5}: result.ChangeRegression, {9, 40}: result.ChangeRegression,
		{30, 21}: result.ChangeImprovement, {5, 15}: result.ChangeImprovement, {15, 19}: result.ChangeNone,
	} {
		assert.Equal(t, want, compared(t, e, each(times(10, move[0])...), each(times(10, move[1])...)).Verdict, move)
	}
}

func TestTheGroupThatMovedIsNamed(t *testing.T) {
	build := func(broken int) (records []*result.Record) {
		for i := range 100 {
			records = append(records, record(i, []result.Score{
				{Value: 1.0, Dimensions: []string{"start"}},
				{Value: oneIf(i%5 != broken), Dimensions: []string{fmt.Sprint("n", i%5)}},
			}))
		}
		return records
	}
	after := build(3)
	slices.Reverse(after)
	moved := compared(t, result.Evaluator{Dimensions: []string{"node"}}, build(-1), after).Evaluators["e"].Moved
	require.Len(t, moved, 1)
	assert.Equal(t, []any{"node", "n3", 20}, []any{moved[0].Dimension, moved[0].Group, moved[0].Worse})
}

func TestUnreadableSidesAreErrors(t *testing.T) {
	run, broken := runOf(result.Evaluator{}, nil), errors.New("disk")
	_, err := Compare(sideOf(run, nil), Side{run, func(yield func(*result.Record, error) bool) { yield(nil, broken) }})
	require.ErrorIs(t, err, broken)
	_, err = Compare(sideOf(run, append(each(1), each(0)...)), sideOf(run, nil))
	assert.ErrorContains(t, err, `two records with the id "r0"`)
}

func BenchmarkCompareAMillionScores(b *testing.B) {
	for name, score := range benchmarkScores {
		b.Run(name, func(b *testing.B) {
			before, after := sideOf(benchmarkRun(100_000, score)), sideOf(benchmarkRun(100_000, score))
			b.ReportAllocs()
			for b.Loop() {
				_, err := Compare(before, after)
				require.NoError(b, err)
			}
		})
	}
}
