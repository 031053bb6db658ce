package scorers

import "github.com/evalspec/evalspec/spec/value"

func jsonSimilarity(output, reference any) (float64, error) {
	output, isJSON, err := parseOutput(output)
	if !isJSON {
		return 0, err
	}
	equal, all := compareLeaves(output, reference)
	return float64(equal) / float64(all), nil
}

// compareLeaves counts the leaves that a and b share, and the leaves of either.
func compareLeaves(a, b any) (equal, all int) {
	add := func(e, n int) { equal, all = equal+e, all+n }
	switch x := a.(type) {
	case map[string]any:
		y, ok := b.(map[string]any)
		if !ok || len(x)+len(y) == 0 {
			break
		}
		for key, item := range x {
			if other, shared := y[key]; shared {
				add(compareLeaves(item, other))
			} else {
				all += countLeaves(item)
			}
		}
		for key, item := range y {
			if _, shared := x[key]; !shared {
				all += countLeaves(item)
			}
		}
		return equal, all
	case []any:
		y, ok := b.([]any)
		if !ok || len(x)+len(y) == 0 {
			break
		}
		if len(x) > len(y) {
			x, y = y, x
		}
		for i, item := range y {
			if i < len(x) {
				add(compareLeaves(x[i], item))
			} else {
				all += countLeaves(item)
			}
		}
		return equal, all
	}
	if value.Equal(a, b) {
		return 1, 1
	}
	return 0, max(countLeaves(a), countLeaves(b))
}

func countLeaves(v any) int {
	count := 0
	switch x := v.(type) {
	case map[string]any:
		for _, item := range x {
			count += countLeaves(item)
		}
	case []any:
		for _, item := range x {
			count += countLeaves(item)
		}
	}
	return max(count, 1)
}
