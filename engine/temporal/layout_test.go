package temporal

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	_ "github.com/evalspec/evalspec/engine/enginetest/seeded"
	"github.com/evalspec/evalspec/engine/internal/plan"
	"github.com/evalspec/evalspec/engine/result"
)

func chatPlan(generations, concurrency int) *plan.Plan {
	return &plan.Plan{Run: result.Run{NumGenerations: generations}, Task: plan.Task{Chat: &plan.Chat{}, Calling: plan.Calling{Concurrency: concurrency}}}
}

func everyNth(n, count int) (indexes []int) {
	for i := range count {
		indexes = append(indexes, n*i)
	}
	return indexes
}

func TestRangesHoldEachPendingRecordOnceAndLanesShareOutTheConcurrency(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		p := chatPlan(rapid.IntRange(1, 100).Draw(t, "generations"), rapid.IntRange(1, 5000).Draw(t, "concurrency"))
		if rapid.Bool().Draw(t, "recorded") {
			p.Task.Recorded = &plan.Expr{}
		}
		for _, concurrency := range rapid.SliceOfN(rapid.IntRange(1, 500), 0, 2).Draw(t, "commands") {
			p.Evaluators = append(p.Evaluators, &plan.Evaluator{Command: &plan.Command{}, Calling: plan.Calling{Concurrency: concurrency}})
		}
		pending := everyNth(rapid.IntRange(1, 3).Draw(t, "step"), rapid.IntRange(1, 100_000).Draw(t, "records"))

		ranges, lanes := layOut(p, pending)
		require.LessOrEqual(t, len(ranges), mostRanges)
		rest := pending
		for _, within := range ranges {
			require.Equal(t, rest[0], within.From)
			held, _ := slices.BinarySearch(rest, within.To)
			rest = rest[held:]
		}
		require.Empty(t, rest)

		for i, e := range p.Evaluators {
			total := 0
			for lane := range lanes {
				part := lanePlan(p, lane, lanes).Evaluators[i].Concurrency
				require.Positive(t, part)
				total += part
			}
			require.Equal(t, e.Concurrency, total)
		}
	})
}

func TestAWiderLaneGetsALongerRange(t *testing.T) {
	ranges, lanes := layOut(chatPlan(1, 17), everyNth(1, 170))
	assert.Equal(t, 2, lanes)
	assert.Equal(t, []Range{{From: 0, To: 90}, {From: 90, To: 170}}, ranges)
}

func TestNothingPendingNeedsNoRange(t *testing.T) {
	ranges, _ := layOut(chatPlan(1, 16), nil)
	assert.Empty(t, ranges)
}
