package run

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"

	"github.com/evalspec/evalspec/dsl"
	"github.com/evalspec/evalspec/engine/internal/plan"
	"github.com/evalspec/evalspec/engine/result"
	"github.com/evalspec/evalspec/spec/value"
)

// describe computes all of a score but its value. The dimensions come first, so that an error is counted in its group.
func describe(ctx context.Context, score *result.Score, e *plan.Evaluator, vars dsl.Vars) error {
	if len(e.Dimensions) > 0 {
		labels := make([]string, len(e.Dimensions))
		for i, dimension := range e.Dimensions {
			v, err := label(ctx, dimension.Expr, vars)
			if err != nil {
				return fmt.Errorf("dimension %s: %w", dimension.Name, err)
			}
			labels[i], _ = value.Text(v) // a label is neither null nor NaN
		}
		score.Dimensions = labels
	}
	if len(e.Metadata) > 0 || e.Expected != nil {
		score.Metadata = make(map[string]any, len(e.Metadata)+1)
	}
	if e.Expected != nil {
		v, err := label(ctx, e.Expected, vars)
		if err != nil {
			return fmt.Errorf("expected: %w", err)
		}
		score.Metadata[result.ExpectedKey] = stored(v)
	}
	for _, entry := range e.Metadata {
		v, err := finite(ctx, entry.Expr, vars)
		if err != nil {
			return fmt.Errorf("metadata %s: %w", entry.Name, err)
		}
		score.Metadata[entry.Name] = v
	}
	if e.Rationale != nil {
		var err error
		if score.Rationale, err = e.Rationale.Text(ctx, vars); err != nil {
			return fmt.Errorf("rationale: %w", err)
		}
	}
	return nil
}

func label(ctx context.Context, x *plan.Expr, vars dsl.Vars) (any, error) {
	v, err := finite(ctx, x, vars)
	if err != nil {
		return nil, err
	}
	switch v.(type) {
	case nil, []any, map[string]any:
		return nil, fmt.Errorf("it is %s, not a label", value.Describe(v))
	}
	return v, nil
}

// finite evaluates an expression whose value is to be stored as JSON.
func finite(ctx context.Context, x *plan.Expr, vars dsl.Vars) (any, error) {
	v, err := x.Eval(ctx, vars)
	if err != nil {
		return nil, err
	}
	if !value.IsFinite(v) {
		return nil, fmt.Errorf("it %w", errNotFinite)
	}
	return v, nil
}

var errNotFinite = errors.New("is not a finite number, or holds one that is not")

// stored turns a boolean into 1 or 0, since the API would take it for a label.
func stored(v any) any {
	switch v {
	case true:
		return int64(1)
	case false:
		return int64(0)
	}
	return v
}

// settle gives a score the value that its scorer returned, if that is a score at all.
func settle(score *result.Score, v any, declared *result.Evaluator) error {
	if parts, isMap := v.(map[string]any); isMap {
		if err := settleParts(score, parts, declared); err != nil {
			return err
		}
		v = parts["value"]
	}
	switch x := v.(type) {
	case string:
		if declared.Kind == result.Numbers { // an integer beyond 64 bits, which expressions keep as its digits
			if n, err := strconv.ParseFloat(x, 64); err == nil {
				v = n
			}
			break
		}
		if declared.Goal != nil || declared.MinValue != nil || declared.MaxValue != nil {
			return fmt.Errorf("the score is the label %.40q, and its goal or range needs a number", x)
		}
		score.Value = v
		return nil
	case bool:
		if truth, isText := score.Metadata[result.ExpectedKey].(string); isText {
			return fmt.Errorf("the score is %v and `expected` is the text %.40q, so they could never agree", x, truth)
		}
		v = stored(v)
	}
	n, isNumber := value.Number(v)
	switch {
	case !isNumber:
		return fmt.Errorf("the score is %s, not true or false, a number or a label", value.Describe(v))
	case math.IsNaN(n):
		return errors.New("the score is not a number (NaN), as when text holds no number")
	case math.IsInf(n, 0):
		return errors.New("the score is infinite")
	case declared.MinValue != nil && n < *declared.MinValue:
		return fmt.Errorf("the score %v is below min_value %v", n, *declared.MinValue)
	case declared.MaxValue != nil && n > *declared.MaxValue:
		return fmt.Errorf("the score %v is above max_value %v", n, *declared.MaxValue)
	}
	score.Value = v
	return nil
}

// settleParts takes the rationale and the metadata from a score that is written as a map.
func settleParts(score *result.Score, parts map[string]any, declared *result.Evaluator) error {
	for _, key := range slices.Sorted(maps.Keys(parts)) {
		if !slices.Contains(plan.ScoreKeys, key) {
			return fmt.Errorf("the score is a map with the key %.40q; it may have only value, rationale and metadata", key)
		}
	}
	if rationale := parts["rationale"]; rationale != nil && score.Rationale == "" {
		var err error
		if score.Rationale, err = value.Text(rationale); err != nil {
			return fmt.Errorf("the score's rationale: %w", err)
		}
	}
	if parts["metadata"] == nil {
		return nil
	}
	metadata, isMap := parts["metadata"].(map[string]any)
	if !isMap {
		return fmt.Errorf("the score's metadata is %s, not a map", value.Describe(parts["metadata"]))
	}
	if !value.IsFinite(metadata) {
		return fmt.Errorf("the score's metadata %w", errNotFinite)
	}
	for _, key := range plan.ReservedScoreKeys(declared.Dimensions) {
		if _, clash := metadata[key]; clash {
			return fmt.Errorf("the score's metadata has the key `%s`, which is taken; choose another name", key)
		}
	}
	merged := maps.Clone(metadata)
	maps.Copy(merged, score.Metadata)
	score.Metadata = merged
	return nil
}

func fail(score *result.Score, err error) { score.Value, score.Error = nil, err.Error() }
