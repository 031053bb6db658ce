package server

import (
	"cmp"
	"slices"

	"github.com/evalspec/evalspec/engine/internal/stats"
	"github.com/evalspec/evalspec/engine/internal/studio"
	"github.com/evalspec/evalspec/engine/result"
	"github.com/evalspec/evalspec/spec/value"
)

// figurer spells a run's summaries as the API's figures.
type figurer struct {
	evaluators map[string]figureNames
	// part is the run as one record or generation sees it: with no run evaluators, breakdowns or tolerance to exceed.
	part result.Run
}

// figureNames says which statistics the API shows of an evaluator, and under which names a summary has them.
type figureNames struct {
	declared, classifies bool
	ids                  []string
	names                map[string]string
}

func newFigurer(run *result.Run, sent *studio.Sent) *figurer {
	f := &figurer{evaluators: map[string]figureNames{}, part: result.Run{MaxErrorRate: 1}}
	for _, declared := range sent.Evaluators {
		shown := figureNames{declared: declared.Statistics != nil, names: map[string]string{}}
		if !shown.declared {
			shown.ids = []string{"avg", "min", "max", "std", "count"}
		}
		for _, spec := range declared.Statistics {
			info, _ := stats.Parse(spec.ID())
			shown.ids, shown.classifies = append(shown.ids, spec.ID()), shown.classifies || info.Family == stats.Label
		}
		f.evaluators[declared.Name] = shown
	}
	for _, e := range run.Evaluators {
		if shown, ok := f.evaluators[e.Name]; ok {
			for _, s := range slices.Backward(stats.Effective(&e)) {
				if s.Per == "" {
					shown.names[s.ID] = s.Name
				}
			}
		}
		e.Dimensions = nil
		e.Statistics = slices.DeleteFunc(slices.Clone(e.Statistics), func(s result.Statistic) bool { return s.Per != "" })
		f.part.Evaluators = append(f.part.Evaluators, e)
	}
	return f
}

// over computes the figures of some generations of one record.
func (f *figurer) over(generations []result.Generation) studio.Figures {
	if len(generations) == 1 && generations[0].Error == "" {
		if summary := f.ofSingleNumbers(generations[0].Scores); summary != nil {
			return f.figures(summary)
		}
	}
	return f.accumulated(generations)
}

func (f *figurer) accumulated(generations []result.Generation) studio.Figures {
	accumulator := stats.New(&f.part)
	accumulator.Add(&result.Record{Generations: generations})
	return f.figures(accumulator.Summary())
}

// ofSingleNumbers is a shortcut for the usual generation, in which each evaluator has the default
// statistics and gives one number. A page has thousands of these. For any other it returns nil.
func (f *figurer) ofSingleNumbers(scores []result.Score) *result.Summary {
	if len(scores) != len(f.part.Evaluators) {
		return nil
	}
	summary := &result.Summary{Evaluators: make(map[string]*result.EvaluatorSummary, len(scores))}
	zero, one := new(0.0), new(1.0)
	for i := range scores {
		s, e := &scores[i], &f.part.Evaluators[i]
		x, isNumber := value.Number(s.Value)
		if !isNumber || s.Evaluator != i || s.Error != "" || s.Skipped || e.Statistics != nil || e.Kind == result.Labels {
			return nil
		}
		summary.Evaluators[e.Name] = &result.EvaluatorSummary{
			Kind: result.Numbers, Scored: 1, Statistics: map[string]*float64{"avg": &x, "min": &x, "max": &x, "std": zero, "count": one},
		}
		if e.Goal != nil {
			summary.Goals = append(summary.Goals, result.GoalResult{Evaluator: e.Name, Statistic: "avg", Goal: *e.Goal, Actual: &x, Passed: e.Goal.Met(x)})
		}
	}
	return summary
}

func (f *figurer) figures(summary *result.Summary) studio.Figures {
	if summary == nil {
		return studio.Figures{}
	}
	figures := studio.Figures{Statistics: make(map[string]studio.Statistics, len(summary.Evaluators)), GoalResults: map[string]studio.GoalResult{}}
	for name, own := range summary.Evaluators {
		if shown := f.evaluators[name]; own.Scored > 0 || shown.declared {
			figures.Statistics[name] = shown.statistics(own)
		}
	}
	for _, goal := range summary.Goals {
		outcome := figures.GoalResults[goal.Evaluator]
		outcome.Passed = new(goal.Passed && (outcome.Passed == nil || *outcome.Passed))
		if goal.Actual != nil {
			goal.Statistic = cmp.Or(goal.Statistic, "value")
			outcome.Results = append(outcome.Results, studio.GoalItem(goal, *goal.Actual))
		}
		figures.GoalResults[goal.Evaluator] = outcome
	}
	return figures
}

func (n figureNames) statistics(own *result.EvaluatorSummary) studio.Statistics {
	figure := func(id string) *float64 { return own.Statistics[n.names[id]] }
	s := studio.Statistics{Type: studio.TypeUnsupported, Count: own.Scored - own.Excluded}
	switch {
	case n.classifies || own.Kind == result.Labels && !n.declared:
		s.Type, s.Frequencies, s.Mode, s.ExcludedCount = studio.TypeCategorical, own.Frequencies, own.Modes, own.Excluded
		if len(s.Mode) == 0 {
			s.Frequencies, s.Mode = map[string]int{}, []string{}
		}
		if !n.classifies {
			return s
		}
		s.ConfusionMatrix = (*studio.ConfusionMatrix)(own.Confusion)
	case own.Kind == result.Numbers || own.Scored == 0:
		s.Type, s.SampleCount = studio.TypeNumeric, own.Scored
		s.Avg, s.Min, s.Max, s.Std = figure("avg"), figure("min"), figure("max"), figure("std")
	default:
		return s
	}
	s.Values = make([]studio.StatisticValue, len(n.ids))
	for i, id := range n.ids {
		s.Values[i] = studio.StatisticValue{Type: studio.TypeScalar, ID: id, Value: figure(id)}
	}
	return s
}
