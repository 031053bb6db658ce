// Package ranking scores a ranked list of ids against judgements of relevance.
package ranking

import (
	"errors"
	"maps"
	"math"
	"slices"
)

// Grades holds the relevant ids, each with a grade above zero.
type Grades map[string]float64

// Unbounded is the k that cuts nothing off.
const Unbounded = math.MaxInt

var errNothingRelevant = errors.New("nothing is relevant, so no score is right; to skip such records, give the evaluator a `when`")

// gains grades the first k ids. A repeat takes up its rank and earns nothing.
func gains(found []string, relevant Grades, k int) []float64 {
	earned := make([]float64, min(k, len(found)))
	seen := map[string]bool{}
	for rank, id := range found[:len(earned)] {
		if grade := relevant[id]; grade > 0 && !seen[id] {
			earned[rank], seen[id] = grade, true
		}
	}
	return earned
}

func hits(found []string, relevant Grades, k int) float64 {
	count := 0.0
	for _, gain := range gains(found, relevant, k) {
		if gain > 0 {
			count++
		}
	}
	return count
}

// Precision is the share of the first k ranks that hold a relevant id.
func Precision(found []string, relevant Grades, k int) (float64, error) {
	return hits(found, relevant, k) / float64(k), nil
}

// Recall is the share of the relevant ids that are in the first k ranks.
func Recall(found []string, relevant Grades, k int) (float64, error) {
	if len(relevant) == 0 {
		return 0, errNothingRelevant
	}
	return hits(found, relevant, k) / float64(len(relevant)), nil
}

// NDCG is the discounted gain of the first k ranks over that of the best order.
func NDCG(found []string, relevant Grades, k int) (float64, error) {
	if len(relevant) == 0 {
		return 0, errNothingRelevant
	}
	ideal := slices.Sorted(maps.Values(relevant))
	slices.Reverse(ideal)
	return min(1, discounted(gains(found, relevant, k))/discounted(ideal[:min(k, len(ideal))])), nil
}

func discounted(gains []float64) float64 {
	sum := 0.0
	for rank, gain := range gains {
		if gain > 0 {
			sum += gain / math.Log2(float64(rank+2))
		}
	}
	return sum
}

// ReciprocalRank is one over the rank of the first relevant id, or 0 if there is none.
func ReciprocalRank(found []string, relevant Grades) (float64, error) {
	for rank, id := range found {
		if relevant[id] > 0 {
			return 1 / float64(rank+1), nil
		}
	}
	return 0, nil
}
