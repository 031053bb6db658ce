package report

import (
	"cmp"
	"maps"
	"math"
	"net/url"
	"slices"

	"github.com/evalspec/evalspec/engine/internal/page"
	"github.com/evalspec/evalspec/engine/internal/stats"
	"github.com/evalspec/evalspec/engine/result"
)

const (
	// heatCells bounds a heat map, whose rows past heatRowsOpen are folded away.
	heatCells    = 10_000
	heatRows     = 1000
	heatRowsOpen = 12
	// scaleShades leaves the darkest shade to the groups that miss their goal.
	scaleShades = page.Shades - 1
)

// metric is a column of a heat map: an evaluator's mean, or a statistic with a goal for each group.
type metric struct {
	*result.Evaluator
	name   string
	groups map[string]*result.EvaluatorSummary
	// gate is the statistic whose goal each group must meet, if there is one.
	gate *result.Statistic
	// ofMean is false where the figure is the gate's own.
	ofMean bool
	// shortfall is the worse the greater. It runs from best to worst over the column's shades.
	shortfall   func(float64) float64
	best, worst float64
}

func (m *metric) figure(group *result.EvaluatorSummary) *float64 {
	switch {
	case group == nil:
		return nil
	case m.ofMean:
		return group.Mean
	}
	return group.Statistics[m.gate.Name]
}

func (m *metric) misses(group *result.EvaluatorSummary) bool {
	x := m.figure(group)
	return m.gate != nil && x != nil && group.Scored >= m.gate.MinCount && !m.gate.Goal.Met(*x)
}

// badness is a figure's place on the scale, from 0 to 1, and a shade more for a mean that would miss the run's own goal.
func (m *metric) badness(x float64) (badness float64) {
	if m.worst > m.best {
		badness = min(max((m.shortfall(x)/2-m.best/2)/(m.worst/2-m.best/2), 0), 1)
	}
	if m.ofMean && m.Goal != nil && !m.Goal.Met(x) {
		badness += 1.0 / scaleShades
	}
	return badness
}

// calibrate shades shares and declared scales over their whole range, so that 0.98 among 0.99s is not dark.
// Other figures are shaded from zero to the column's extreme.
func (m *metric) calibrate() {
	low, high := 0.0, 0.0
	for _, group := range m.groups {
		if x := m.figure(group); x != nil {
			low, high = min(low, *x), max(high, *x)
		}
	}
	if low == 0 && high <= 1 {
		high = 1
	}
	if m.ofMean && m.MinValue != nil && m.MaxValue != nil && m.Kind != result.Labels {
		low, high = *m.MinValue, *m.MaxValue
	}
	goal := m.Goal
	if m.gate != nil {
		goal = m.gate.Goal
	}
	switch {
	case goal != nil && goal.Min != nil && goal.Max != nil:
		m.shortfall = func(x float64) float64 { return max(*goal.Min-x, x-*goal.Max, 0) }
		m.worst = max(m.shortfall(low), m.shortfall(high))
	case m.gate != nil && goal.Min == nil, m.gate == nil && stats.DirectionOf(m.Evaluator) == result.Minimize:
		m.shortfall, m.best, m.worst = func(x float64) float64 { return x }, low, high
	default:
		m.shortfall, m.best, m.worst = func(x float64) float64 { return -x }, -high, -low
	}
}

func metricsOf(run *result.Run, dimension string) (metrics []*metric) {
	for i := range run.Evaluators {
		e := &run.Evaluators[i]
		groups := run.Summary.Evaluators[e.Name].Dimensions[dimension]
		if len(groups) == 0 {
			continue
		}
		mean := &metric{Evaluator: e, name: e.Name, groups: groups, ofMean: true}
		metrics = append(metrics, mean)
		for _, s := range stats.Effective(e) {
			switch {
			case s.Per != dimension || s.Goal == nil:
			case isMean(e, s.Name) && mean.gate == nil:
				mean.gate = &s
			default:
				metrics = append(metrics, &metric{Evaluator: e, name: e.Name + "." + s.Name, groups: groups, gate: &s})
			}
		}
	}
	for _, m := range metrics {
		m.calibrate()
	}
	return metrics
}

func (p Pages) heatMaps(run *result.Run) (all []page.HeatMap) {
	seen := map[string]bool{}
	for _, e := range run.Evaluators {
		for _, dimension := range e.Dimensions {
			if seen[dimension] {
				continue
			}
			seen[dimension] = true
			if metrics := metricsOf(run, dimension); len(metrics) > 0 {
				all = append(all, p.heatMap(run, dimension, metrics, "#dimension-"+whole(len(all))))
			}
		}
	}
	return all
}

func (p Pages) heatMap(run *result.Run, dimension string, metrics []*metric, anchor string) page.HeatMap {
	view, ordering := page.HeatMap{Dimension: dimension, Folded: heatRowsOpen}, metrics
	for _, m := range metrics {
		column := page.HeatColumn{Link: page.Link{Text: m.name}, Sorted: m.name == p.SortBy}
		if m.gate != nil {
			column.Goal = "each " + Goal(*m.gate.Goal, DisplayOf(m.Evaluator, m.gate.Name))
		}
		query := url.Values{page.SortParam: {m.name}}
		if column.Sorted {
			ordering, query = []*metric{m}, nil
		}
		if p.Served && len(metrics) > 1 {
			column.URL = page.WithQuery(page.RunURL(run.ID), query) + anchor
		}
		view.Columns = append(view.Columns, column)
	}
	labels := worstGroups(metrics, ordering)
	view.Groups = len(labels)
	for _, label := range labels[:min(len(labels), heatRows, max(heatCells/len(metrics), heatRowsOpen))] {
		filter := []string{page.DimensionPrefix + dimension, visible(label)}
		row := page.HeatRow{Label: page.Link{Text: clip(visible(label), nameChars), URL: p.records(run.ID, filter...)}}
		for _, m := range metrics {
			var cell page.HeatCell
			if group := m.groups[label]; group != nil {
				cell = heatCell(run, m, group)
				cell.URL = p.records(run.ID, append(filter, page.EvaluatorParam, m.Name)...)
			}
			row.Cells = append(row.Cells, cell)
		}
		view.Rows = append(view.Rows, row)
	}
	return view
}

// worstGroups orders the labels of all metrics by how some of them came out: missed goals, then nothing but errors, then shade.
func worstGroups(metrics, ordering []*metric) []string {
	type standing struct {
		// Each figure adds to these, and so comes before a group that has none.
		missed, unscored, badness float64
	}
	standings := map[string]standing{}
	for _, m := range metrics {
		counts := slices.Contains(ordering, m)
		for label, group := range m.groups {
			s := standings[label]
			switch x := m.figure(group); {
			case !counts:
			case x == nil:
				s.unscored += float64(min(group.Errors, 1))
			case m.misses(group):
				s.missed += 1 + m.badness(*x)
			default:
				s.badness += max(m.badness(*x), math.SmallestNonzeroFloat64)
			}
			standings[label] = s
		}
	}
	return slices.SortedFunc(maps.Keys(standings), func(a, b string) int {
		x, y := standings[a], standings[b]
		return cmp.Or(cmp.Compare(y.missed, x.missed), cmp.Compare(y.unscored, x.unscored), cmp.Compare(y.badness, x.badness), cmp.Compare(a, b))
	})
}

func heatCell(run *result.Run, m *metric, group *result.EvaluatorSummary) page.HeatCell {
	cell := page.HeatCell{Link: page.Link{Text: undefined}, Note: "n = " + whole(group.Scored), Detail: GroupCounts(group)}
	if m.ofMean {
		var interval string
		if cell.Text, interval = meanOf(run, m.Evaluator, group); group.Interval != nil {
			cell.Detail = "95% interval " + interval + "; " + cell.Detail
		}
	}
	if x := m.figure(group); x != nil {
		if m.gate != nil { // rounding must not carry the figure across its goal
			cell.Text = Number(x, DisplayOf(m.Evaluator, m.gate.Name), *m.gate.Goal)
		}
		cell.Shade = min(int(math.Round(m.badness(*x)*scaleShades)), scaleShades)
	}
	if group.Errors > 0 {
		cell.Mark, cell.Note = page.Doubtful, cell.Note+", "+stats.Count(group.Errors, "error")
	}
	if m.misses(group) {
		cell.Mark, cell.Shade = page.Bad, page.Shades
	}
	return cell
}
