package toolcall

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	_ "github.com/evalspec/evalspec/engine/enginetest/seeded"
)

// mostPairs tries every pairing.
func mostPairs(actual, expected []Call) int {
	if len(actual) == 0 {
		return 0
	}
	best := mostPairs(actual[1:], expected)
	for i, call := range expected {
		if matches(actual[0], call) {
			best = max(best, 1+mostPairs(actual[1:], slices.Concat(expected[:i], expected[i+1:])))
		}
	}
	return best
}

func TestPairsIsAMaximumMatching(t *testing.T) {
	calls := rapid.SliceOfN(rapid.SampledFrom([]Call{
		{"f", anyArguments}, {"f", "1"}, {"f", "2"}, {"f", "3"}, {"g", anyArguments}, {"g", "1"},
	}), 0, 7)
	rapid.Check(t, func(t *rapid.T) {
		actual, expected := calls.Draw(t, "actual"), calls.Draw(t, "expected")
		require.Equal(t, mostPairs(actual, expected), pairs(actual, expected))
	})
}
