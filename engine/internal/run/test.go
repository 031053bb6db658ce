package run

import (
	"context"
	"math"
	"slices"
	"strings"

	"github.com/evalspec/evalspec/engine/internal/call"
	"github.com/evalspec/evalspec/engine/internal/plan"
	"github.com/evalspec/evalspec/engine/result"
	"github.com/evalspec/evalspec/spec/value"
)

// testTolerance lets a test want 0.666667 of a scorer that gives 2 / 3.
const testTolerance = 1e-6

// Test runs the evaluators' tests, with no task and no model. The plan is of no other use afterwards.
func Test(ctx context.Context, p *plan.Plan, machine Machine) ([]result.Test, error) {
	x := newExecutor(p, machine, call.New(call.Options{}))
	defer x.Close()
	for i, e := range p.Evaluators {
		if e.Command != nil {
			x.callers[i] = x.commandScorer(e)
		}
		if _, measured := p.Frozen.Bounds[e.Name]; measured {
			e.MaxItems = math.MaxInt // a test brings its own record
		}
	}
	var tests []result.Test
	for i, e := range p.Evaluators {
		for _, test := range e.Tests {
			outcome, err := x.test(ctx, i, test)
			if err != nil {
				return nil, err
			}
			tests = append(tests, outcome)
		}
	}
	return tests, nil
}

func (x *Executor) test(ctx context.Context, index int, test plan.Test) (result.Test, error) {
	record := &result.Record{Input: test.Input, Generations: []result.Generation{{Output: test.Output}}}
	frame := x.plan.NewFrame(ctx, test.Input, 0)
	frame.Generation = &record.Generations[0]
	s := scoring{Executor: x, ctx: ctx, frame: frame}
	for i, e := range x.plan.Evaluators[:index+1] { // those above too, for `scores`
		if e.CallsOut() && x.callers[i] == nil {
			s.emit(result.Score{Evaluator: i, Error: "it needs a model, and tests run with none"})
		} else if err := s.evaluate(i); err != nil {
			return result.Test{}, err
		}
	}
	e := x.plan.Evaluators[index]
	outcome := result.Test{Evaluator: e.Name, Name: test.Name, File: test.Place.File, Line: test.Place.Line, Want: test.Want}
	scores := slices.DeleteFunc(slices.Clone(frame.Generation.Scores), func(s result.Score) bool { return s.Evaluator != index })
	outcome.Got = outcomeOf(e, &x.plan.Run.Evaluators[index], scores)
	if outcome.Passed = matches(outcome.Got, test.Want); !outcome.Passed && len(scores) == 1 {
		outcome.Explanation = Explain(ctx, x.plan, record, 0, scores[0])
	}
	return outcome, nil
}

// outcomeOf spells scores as a test's `want` does: a value, a list under for_each, null for a skip, {error} for an error.
func outcomeOf(e *plan.Evaluator, declared *result.Evaluator, scores []result.Score) any {
	values := []any{}
	for _, score := range scores {
		switch {
		case score.Error != "":
			return map[string]any{"error": score.Error}
		case score.Skipped && !e.WhenPerItem:
			return nil
		case score.Skipped:
		case declared.Kind == result.Booleans:
			values = append(values, score.Value == stored(true))
		default:
			values = append(values, score.Value)
		}
	}
	if e.ForEach != nil {
		return values
	}
	return values[0]
}

func matches(got, want any) bool {
	switch wanted := want.(type) {
	case []any:
		values, isList := got.([]any)
		return isList && slices.EqualFunc(values, wanted, matches)
	case map[string]any:
		failure, _ := got.(map[string]any)
		message, failed := failure["error"].(string)
		part, isText := wanted["error"].(string)
		return failed && (wanted["error"] == true || (isText && strings.Contains(message, part)))
	}
	a, gotNumber := value.Number(stored(got))
	b, wantsNumber := value.Number(stored(want))
	if gotNumber && wantsNumber {
		return math.Abs(a-b) <= testTolerance
	}
	return value.Equal(got, want)
}
