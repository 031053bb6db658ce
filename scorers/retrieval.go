package scorers

import (
	"errors"
	"fmt"
	"math"

	"github.com/google/cel-go/cel"

	"github.com/evalspec/evalspec/scorers/internal/ranking"
	"github.com/evalspec/evalspec/spec/value"
)

func retrievalFunctions() []function {
	const (
		zeroIfEmpty = "Nothing found, or nothing relevant, gives 0."
		needsOne    = "Nothing found gives 0. Nothing relevant is an error."
	)
	found, relevant, k := listOf(idParameter()), gradesParameter(), convert(doubleParameter(), cutoff)
	atK := func(f func([]string, ranking.Grades, int) (float64, error)) body {
		return ternary(found, relevant, k, ranking.Unbounded, aDouble(), f)
	}
	return []function{{
		call: "precisionAt(found, relevant, k)",
		doc: "The relevant ids among the first `k` found, over `k`, even if fewer were found.\n\n" +
			"In all retrieval functions, `found` lists ids, best first, and `relevant` is a list of ids or a map from id to grade, where a grade above 0 is relevant. " +
			"Ids are strings or numbers, compared as text, so 7 is \"7\". A repeated id takes up a rank and earns nothing.",
		empty:    zeroIfEmpty,
		examples: []example{{`precisionAt(["a", "x", "b", "y"], ["a", "b", "c"], 4)`, `0.5`}, {`precisionAt(["a", "a"], ["a"], 2)`, `0.5`}},
		body:     atK(ranking.Precision),
	}, {
		call:     "recallAt(found, relevant, k)",
		doc:      "The share of the relevant ids that are among the first `k` found.",
		empty:    needsOne,
		examples: []example{{`recallAt(["a", "x", "b"], ["a", "b"], 2)`, `0.5`}},
		body:     atK(ranking.Recall),
	}, {
		call: "ndcg(found, relevant, k?)",
		doc: "Normalized discounted cumulative gain of the first `k` found, or of all: the sum of grade / log2(rank + 1), " +
			"over that sum for the relevant ids in their best order. Each id of a list has grade 1.",
		empty:    needsOne,
		examples: []example{{`ndcg(["x", "a"], ["a"], 10)`, `0.63093`}, {`ndcg(["b", "a"], {"a": 3, "b": 1})`, `0.796708`}},
		body:     atK(ranking.NDCG),
	}, {
		call:     "mrr(found, relevant)",
		doc:      "One over the rank of the first relevant id, or 0 if none was found. The evaluator's mean is then the mean reciprocal rank.",
		empty:    zeroIfEmpty,
		examples: []example{{`mrr(["x", "a", "b"], ["a", "b"])`, `0.5`}},
		body:     binary(found, relevant, aDouble(), ranking.ReciprocalRank),
	}}
}

func idParameter() parameter[string] {
	return convert(textOrNumber(), func(v any) (string, error) {
		if id, ok := v.(string); ok {
			return id, nil
		}
		if _, isNumber := value.Number(v); !isNumber {
			return "", wrongKind(v, "an id; pass strings or numbers, as in docs.map(d, d.id)")
		}
		id, err := value.Text(v)
		if err != nil {
			return "", fmt.Errorf("is no id: %w", err)
		}
		return id, nil
	})
}

func gradesParameter() parameter[ranking.Grades] {
	ids, grade := listOf(idParameter()), numberOrBool()
	return convert(valueParameter(cel.ListType(cel.DynType), cel.MapType(cel.StringType, cel.DynType)), func(v any) (ranking.Grades, error) {
		grades := ranking.Grades{}
		graded, isMap := v.(map[string]any)
		if !isMap {
			list, err := ids.read(v)
			for _, id := range list {
				grades[id] = 1
			}
			return grades, err
		}
		for id, item := range graded {
			g, err := grade.read(item)
			if err != nil || math.IsNaN(g) || math.IsInf(g, 0) {
				return nil, fmt.Errorf("has a grade for %q that is not a finite number", id)
			}
			if g > 0 {
				grades[id] = g
			}
		}
		return grades, nil
	})
}

func cutoff(k float64) (int, error) {
	if k < 1 || k > math.MaxInt32 || k != math.Trunc(k) {
		return 0, errors.New("must be a whole number from 1 to 2147483647")
	}
	return int(k), nil
}
