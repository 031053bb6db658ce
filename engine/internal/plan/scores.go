package plan

import (
	"fmt"
	"slices"
	"strings"

	"github.com/evalspec/evalspec/dsl"
	"github.com/evalspec/evalspec/engine/internal/stats"
	"github.com/evalspec/evalspec/engine/result"
	"github.com/evalspec/evalspec/spec/shape"
)

// scoresObject is `scores`: what the evaluators have given one generation so far.
type scoresObject struct {
	plan       *Plan
	generation *result.Generation
	truths     scoreTypes
}

func (s scoresObject) Keys() []string {
	var keys []string
	for _, e := range s.plan.Evaluators {
		v, _ := s.Field(e.Name)
		if _, failed := v.(error); !failed {
			keys = append(keys, e.Name)
		}
	}
	return keys
}

func (s scoresObject) Field(name string) (any, bool) {
	index := slices.IndexFunc(s.plan.Evaluators, func(e *Evaluator) bool { return e.Name == name })
	if index < 0 {
		return nil, false
	}
	if s.generation == nil || s.generation.Error != "" {
		return errTaskFailed, true
	}
	evaluator := s.plan.Evaluators[index]
	values, skipped := []any{}, false
	for i := range s.generation.Scores {
		switch score := &s.generation.Scores[i]; {
		case score.Evaluator != index:
		case score.Error != "":
			return fmt.Errorf("scores.%s failed: %s", name, score.Error), true
		case score.Skipped:
			skipped = true
		case s.truths[name] != "" && (score.Value == int64(0) || score.Value == int64(1)):
			values = append(values, score.Value == int64(1))
		default:
			values = append(values, score.Value)
		}
	}
	switch {
	case len(values) == 0 && (skipped || !evaluator.givesList()):
		return fmt.Errorf("scores.%s was skipped; has(scores.%s) tells", name, name), true
	case evaluator.givesList():
		return values, true
	}
	return values[0], true
}

func (e *Evaluator) givesList() bool { return e.ForEach != nil || e.Repeats > 1 }

// scoresShape types the scores of the first few evaluators.
func (p *Plan) scoresShape(few int, types scoreTypes) *shape.Shape {
	fields := make(map[string]*shape.Shape, few)
	for i, e := range p.Evaluators[:few] {
		var one *shape.Shape
		switch kind := p.Run.Evaluators[i].Kind; {
		case types[e.Name] != "":
			one = shape.Of(types[e.Name])
		case kind == result.Booleans:
			one = shape.Of(shape.Int)
		case kind == result.Numbers:
			one = shape.Of(shape.Double)
		case kind == result.Labels:
			one = shape.Of(shape.String)
		default:
			one = shape.Of(shape.Dyn)
		}
		if fields[e.Name] = one; e.givesList() {
			fields[e.Name] = shape.ListOf(one)
		}
	}
	return shape.ObjectOf(fields)
}

// whyUnreadable is the hint for reading a score or a statistic that is spelt right, but is not there to be read.
func (c *compiler) whyUnreadable(problem dsl.Problem) string {
	holder, field, _ := strings.Cut(strings.Trim(problem.Message, "`"), "` has no field `")
	if holder == varScores && slices.Contains(names(c.spec.Evaluators), field) {
		return fmt.Sprintf("an evaluator can read only the scores of those above it: move `%s` up", field)
	}
	if _, err := stats.Parse(field); err == nil && strings.HasPrefix(holder, varStatistics+".") {
		return fmt.Sprintf("add `%s` to that evaluator's `statistics`", field)
	}
	return ""
}
