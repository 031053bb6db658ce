package stats

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/evalspec/evalspec/engine/result"
)

// scenario is a system that passes 80% of the time: 70% of its records always pass, 10% always fail, and 20% are a toss-up.
type scenario struct {
	records, evaluators, generations int
	// drop is how much of the first evaluator's pass rate the candidate loses, on records that always passed.
	drop float64
}

// regressions is the share of seeded comparisons that raise one.
func (s scenario) regressions(t *testing.T, comparisons int) float64 {
	random := rand.New(rand.NewPCG(2026, uint64(s.records)))
	run := &result.Run{Records: s.records}
	for i := range s.evaluators {
		run.Evaluators = append(run.Evaluators, result.Evaluator{Name: fmt.Sprint(i)})
	}
	var sides [2][]*result.Record
	for side := range sides {
		for i := range s.records {
			r := record(i)
			for range s.generations {
				r.Generations = append(r.Generations, result.Generation{Scores: make([]result.Score, s.evaluators)})
			}
			sides[side] = append(sides[side], r)
		}
	}
	raised := 0
	for range comparisons {
		for i := range s.records {
			for e := range s.evaluators {
				place := random.Float64()
				for side, records := range sides {
					chance := oneIf(place < 0.7 && (side == 0 || e > 0 || place >= s.drop))
					if place >= 0.8 {
						chance = random.Float64() // shared by this run's generations, which makes them correlated
					}
					for _, g := range records[i].Generations {
						g.Scores[e] = result.Score{Evaluator: e, Value: int64(oneIf(random.Float64() < chance))}
					}
				}
			}
		}
		c, err := Compare(sideOf(run, sides[0]), sideOf(run, sides[1]))
		require.NoError(t, err)
		raised += int(oneIf(c.Verdict == result.ChangeRegression))
	}
	t.Logf("%+v: %d of %d", s, raised, comparisons)
	return ratio(raised, comparisons)
}

func TestNoiseRarelyRaisesARegression(t *testing.T) {
	assert.LessOrEqual(t, scenario{records: 100, evaluators: 10, generations: 1}.regressions(t, 1000), 0.05)
	assert.LessOrEqual(t, scenario{records: 100, evaluators: 10, generations: 5}.regressions(t, 1000), 0.05)
}

func TestTheDetectableDropIsDetected(t *testing.T) {
	for _, records := range []int{50, 400} {
		drop := *detectableShare(records, 0.1, z95)
		assert.InDelta(t, 0.82, scenario{records: records, evaluators: 1, generations: 1, drop: drop}.regressions(t, 500), 0.06)
	}
}
