package report

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/evalspec/evalspec/engine/internal/stats"
	"github.com/evalspec/evalspec/engine/result"
)

const (
	shownGroups = 8
	shownLabels = 8
	labelChars  = 30
)

// breakdowns has an evaluator's worst groups in each dimension, and its confusion matrix.
func breakdowns(run *result.Run, e *result.Evaluator) []table {
	figures := run.Summary.Evaluators[e.Name]
	var tables []table
	for _, dimension := range e.Dimensions {
		tables = append(tables, dimensionTable(run, e, dimension))
	}
	if c := figures.Confusion; c != nil {
		t := table{title: "`" + e.Name + "`: expected labels down, predicted across", header: []string{""}}
		for i, label := range c.Labels {
			cells := []string{clip(visible(label), labelChars)}
			t.header = append(t.header, cells[0])
			for _, n := range c.Matrix[i] {
				cells = append(cells, whole(n))
			}
			t.add(unmarked, cells...)
		}
		tables = append(tables, t)
	}
	return tables
}

func visible(label string) string { return cmp.Or(label, `""`) }

func dimensionTable(run *result.Run, e *result.Evaluator, dimension string) table {
	groups := run.Summary.Evaluators[e.Name].Dimensions[dimension]
	// A group that misses a goal comes first, whatever its mean.
	var missing []string
	var own []result.GoalResult
	for _, goal := range goalsOf(run, e.Name, false) {
		if goal.Per != dimension {
			continue
		}
		for _, group := range goal.Worst {
			missing = append(missing, group.Group)
		}
		if statisticID(e, goal.Statistic) != "avg" {
			own = append(own, goal)
		}
	}
	labels := WorstFirst(e, groups)
	misses := func(label string) bool { return slices.Contains(missing, label) }
	labels = append(slices.DeleteFunc(slices.Clone(labels), func(l string) bool { return !misses(l) }), slices.DeleteFunc(labels, misses)...)

	t := table{title: fmt.Sprintf("`%s` by %s", e.Name, dimension), header: []string{dimension, "mean", "95% interval"}}
	if len(labels) > shownGroups {
		t.title += fmt.Sprintf(", the worst %d of %s", shownGroups, whole(len(labels)))
		labels = labels[:shownGroups]
	}
	for _, goal := range own {
		t.header = append(t.header, goal.Statistic)
	}
	t.header = append(t.header, "scores")
	for _, label := range labels {
		mean, interval := meanOf(run, e, groups[label])
		cells := []string{clip(visible(label), nameChars), mean, interval}
		for _, goal := range own {
			cells = append(cells, Number(groups[label].Statistics[goal.Statistic], DisplayOf(e, goal.Statistic), goal.Goal))
		}
		m := unmarked
		if misses(label) {
			m = bad
		}
		t.add(m, append(cells, GroupCounts(groups[label]))...)
	}
	return t
}

// WorstFirst orders the labels of a dimension by their groups' means, after the groups that have only errors.
func WorstFirst(e *result.Evaluator, groups map[string]*result.EvaluatorSummary) []string {
	minimized := stats.DirectionOf(e) == result.Minimize
	badness := func(g *result.EvaluatorSummary) float64 {
		switch {
		case g.Mean == nil && g.Errors > 0:
			return math.Inf(1)
		case g.Mean == nil:
			return math.Inf(-1)
		case g.Kind == result.Numbers && e.Goal != nil:
			return stats.Shortfall(*e.Goal, *g.Mean)
		case g.Kind == result.Numbers && minimized:
			return *g.Mean
		}
		return -*g.Mean
	}
	return slices.SortedFunc(maps.Keys(groups), func(a, b string) int {
		return cmp.Or(cmp.Compare(badness(groups[b]), badness(groups[a])), cmp.Compare(groups[b].Scored, groups[a].Scored), cmp.Compare(a, b))
	})
}

// otherFigures has the statistics that a spec asks for and no table shows, and the commonest labels.
func otherFigures(run *result.Run, e *result.Evaluator) []string {
	figures := run.Summary.Evaluators[e.Name]
	var parts []string
	for _, s := range stats.Effective(e)[:len(e.Statistics)] {
		if s.Goal == nil && s.Per == "" && s.ID != "avg" && s.ID != "count" {
			parts = append(parts, s.Name+" "+Number(figures.Statistics[s.Name], DisplayOf(e, s.Name)))
		}
	}
	if counts := figures.Frequencies; figures.Confusion == nil && len(counts) > 0 {
		labels := slices.SortedFunc(maps.Keys(counts), func(a, b string) int {
			return cmp.Or(cmp.Compare(counts[b], counts[a]), cmp.Compare(a, b))
		})
		for i, label := range labels {
			labels[i] = clip(visible(label), labelChars) + " ×" + whole(counts[label])
		}
		parts = append(parts, some(labels, shownLabels, len(labels)))
	}
	if figures.Excluded > 0 {
		parts = append(parts, stats.Count(figures.Excluded, "score")+" with no expected label")
	}
	if len(parts) == 0 {
		return nil
	}
	return []string{"`" + e.Name + "`: " + strings.Join(parts, ", ")}
}
