package plan

import (
	"slices"
	"strings"

	"github.com/evalspec/evalspec/engine/internal/stats"
	"github.com/evalspec/evalspec/engine/result"
	"github.com/evalspec/evalspec/spec"
	"github.com/evalspec/evalspec/spec/shape"
)

// compileStatistics checks each statistic by itself.
func (b *builder) compileStatistics(s *spec.Evaluator, dimensions []string) []result.Statistic {
	var declared []result.Statistic
	for _, statistic := range s.Statistics {
		id := statistic.ID
		if !id.IsSet() {
			continue
		}
		info, err := stats.Parse(id.Value)
		if err != nil {
			b.found.Add(id.Node.Span().Errorf("unknown-statistic", "%v", err).Hintf("%s", suggestOrList(id.Value, stats.IDs())))
			continue
		}
		b.checkStatisticOptions(s, statistic, info, dimensions)
		next := result.Statistic{
			ID: id.Value, Name: statistic.Name.Or(id.Value), Goal: goalOf(statistic.Goal), Per: statistic.Per.Value,
			MinCount: statistic.MinCount.Value, PositiveLabel: pointer(statistic.PositiveLabel), Labels: texts(statistic.Labels),
		}
		if slices.ContainsFunc(declared, func(earlier result.Statistic) bool { return earlier.Name == next.Name }) {
			b.found.Add(id.Node.Span().Errorf("duplicate-statistic", "there is already a statistic called `%s`", next.Name).
				Hintf("give this one a name of its own: `%s: {name: ...}`", id.Value))
			continue
		}
		if _, err := stats.Parse(next.Name); err == nil && next.Name != next.ID {
			b.found.Add(statistic.Name.Node.Span().Errorf("bad-name", "`%s` is the id of another statistic", next.Name).Hintf("choose another name"))
		}
		declared = append(declared, next)
	}
	return declared
}

func (b *builder) checkStatisticOptions(e *spec.Evaluator, s spec.Statistic, info stats.Info, dimensions []string) {
	at, id := s.ID.Node.Span(), s.ID.Value
	fail := func(d spec.Diagnostic) { b.found.Add(d) }
	if generations := b.plan.Run.NumGenerations; info.K > generations {
		fail(at.Errorf("too-few-generations", "%s needs %d generations of each record, and the spec makes %d", id, info.K, generations).
			Hintf("set `num_generations: %d`", info.K))
	}
	if info.NeedsPositiveLabel && !s.PositiveLabel.IsSet() {
		fail(at.Errorf("missing-key", "%s needs to know which label is the positive one", id).
			Hintf("write `%s: {positive_label: ...}`, or average over all labels with `%s_macro`", id, id))
	}
	if s.PositiveLabel.IsSet() && !info.NeedsPositiveLabel {
		fail(s.PositiveLabel.Node.KeySpan().Errorf("unused-key", "%s has no positive label", id).Hintf("it goes with precision, recall and f1"))
	}
	if len(s.Labels) > 0 && info.Average == "" {
		fail(s.Labels[0].Node.Span().Errorf("unused-key", "%s does not average over labels", id).Hintf("`labels` goes with _macro, _micro and _weighted"))
	}
	if s.MinCount.IsSet() && !s.Per.IsSet() {
		fail(s.MinCount.Node.KeySpan().Errorf("missing-key", "`min_count` needs `per`").Hintf("add `per: record`, or a dimension's name"))
	}
	if !s.Per.IsSet() {
		return
	}
	if groups := append([]string{result.PerRecord}, dimensions...); !slices.Contains(groups, s.Per.Value) {
		fail(s.Per.Node.Span().Errorf("unknown-dimension", "this evaluator has no dimension `%s`", s.Per.Value).Hintf("%s", suggestOrList(s.Per.Value, groups)))
	}
	if s.Goal == nil && e.Goal == nil && !b.found.HasErrors() {
		fail(s.Per.Node.KeySpan().Errorf("missing-key", "`per` holds each group to a goal, and there is none").Hintf("add one, such as `goal: {gte: 0.8}`"))
	}
}

// classifies reports whether an evaluator's statistics compare labels.
func classifies(statistics []result.Statistic) bool {
	return slices.ContainsFunc(statistics, func(s result.Statistic) bool {
		info, _ := stats.Parse(s.ID)
		return info.Family == stats.Label
	})
}

// checkStatisticsFit checks the statistics and goals against what the scores will be.
func (b *builder) checkStatisticsFit(s *spec.Evaluator, e *Evaluator, declared *result.Evaluator) {
	labelled := classifies(declared.Statistics)
	for _, statistic := range s.Statistics {
		info, err := stats.Parse(statistic.ID.Value)
		at, id := statistic.ID.Node.Span(), statistic.ID.Value
		switch {
		case err != nil:
		case info.Family == stats.Label:
			b.checkReachable(statistic.Goal, id != "kappa")
		case labelled:
			b.found.Add(at.Errorf("mixed-statistics", "%s cannot be mixed with statistics of labels", id).Hintf("move it to an evaluator of its own"))
		case declared.Kind == result.Labels && id != "count":
			b.found.Add(at.Errorf("wrong-type", "%s needs numbers, and this evaluator gives labels", id).
				Hintf("make the scorer a comparison, or add `expected` and use `accuracy` or `f1_macro`"))
		case info.Family == stats.Pass && declared.Kind == result.Numbers && s.Goal == nil && !b.found.HasErrors():
			b.found.Add(at.Errorf("missing-key", "%s needs to know which scores pass", id).
				Hintf("give the evaluator a `goal`, or make its scorer true or false, such as `... >= 1`"))
		default:
			b.checkReachable(statistic.Goal, !statistic.Per.IsSet() && (info.Family == stats.Pass || (id == "avg" && declared.Kind == result.Booleans)))
		}
	}
	switch {
	case s.Goal != nil && (labelled || declared.Kind == result.Labels):
		b.found.Add(s.Goal.Node.KeySpan().Errorf("wrong-type", "a plain goal gates a mean, and labels have none").
			Hintf("put it on a statistic, such as `statistics: [accuracy: {goal: {gte: 0.9}}]` with `expected`, or make the scorer a comparison"))
	default:
		b.checkReachable(s.Goal, declared.Kind == result.Booleans)
	}
	if labelled {
		b.checkExpected(s, e, declared)
	}
}

// checkReachable catches a goal written in percent for a share, which would always fail or always pass.
func (b *builder) checkReachable(goal *spec.Goal, isShare bool) {
	g := goalOf(goal)
	if g == nil || !isShare {
		return
	}
	for _, end := range []*float64{g.Min, g.Max} {
		if end != nil && *end > 1 {
			b.found.Add(goal.Node.Span().Warnf("goal-out-of-range", "this figure is a share from 0 to 1, so %v is beyond it", *end).
				Hintf("for %v%%, write %v", *end, *end/100))
			return
		}
	}
}

func (b *builder) checkExpected(s *spec.Evaluator, e *Evaluator, declared *result.Evaluator) {
	if s.Node.Get("expected") == nil {
		b.found.Add(s.Node.Get("statistics").KeySpan().Errorf("missing-key", "statistics of labels need the true label").
			Hintf("add it to the evaluator, such as `expected: input.label`"))
		return
	}
	truth := shapeOf(e.Expected).Kind
	if declared.Kind == result.Booleans && truth == shape.String {
		b.found.Add(s.Expected.Node.Span().Errorf("wrong-type", "this is text and the scores are true or false, so they could never agree").
			Hintf(`make it true or false too, such as %s == "yes"`, strings.TrimSpace(s.Expected.Value)))
	}
	if declared.Kind == result.Labels && truth == shape.Bool {
		b.found.Add(s.Expected.Node.Span().Errorf("wrong-type", "this is true or false and the scores are text, so they could never agree").
			Hintf(`make it a label too, such as %s ? "yes" : "no"`, strings.TrimSpace(s.Expected.Value)))
	}
	if declared.Kind == result.Labels || truth == shape.String {
		return
	}
	// Booleans are stored as 1 and 0, so the labels that name them follow.
	for _, statistic := range declared.Statistics {
		if statistic.PositiveLabel != nil {
			*statistic.PositiveLabel = storedLabel(*statistic.PositiveLabel)
		}
		for i, label := range statistic.Labels {
			statistic.Labels[i] = storedLabel(label)
		}
	}
}

func storedLabel(label string) string {
	switch strings.ToLower(label) {
	case "true":
		return "1"
	case "false":
		return "0"
	}
	return label
}

// suggestOrList always gives a hint, however many names are legal.
func suggestOrList(wrong string, right []string) string {
	if hint := spec.Suggest(wrong, right); hint != "" {
		return hint
	}
	return "use " + orList(right)
}
