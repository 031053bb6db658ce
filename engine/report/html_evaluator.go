package report

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"strconv"

	"github.com/evalspec/evalspec/engine/internal/page"
	"github.com/evalspec/evalspec/engine/internal/stats"
	"github.com/evalspec/evalspec/engine/result"
)

func (p Pages) evaluator(run *result.Run, e *result.Evaluator, figure page.Figure) page.Evaluator {
	figures := run.Summary.Evaluators[e.Name]
	view := page.Evaluator{Figure: figure, Description: e.Description, Counts: Counts(run, e.Name), Statistics: statisticFacts(e, figures)}
	if figures.Passed+figures.Failed > 0 {
		view.Shares = p.shares(run, e, figures)
	}
	switch {
	case figures.Confusion != nil:
		view.Confusion = confusion(figures.Confusion)
	case len(figures.Frequencies) > 0:
		view.Labels, view.MoreLabels = p.labels(run, e, figures)
	case len(figures.Histogram) > 0 && !onlyPassOrFail(e, figures):
		view.Histogram = p.histogram(run, e, figures.Histogram)
	}
	if figures.Kind == result.Mixed {
		view.Counts += "; they are not all numbers or all labels, so they have no mean"
	}
	return view
}

// onlyPassOrFail reports whether a histogram would repeat the counts, as it does for the ones and zeros of a run with no spec.
func onlyPassOrFail(e *result.Evaluator, figures *result.EvaluatorSummary) bool {
	first, last := figures.Histogram[0], figures.Histogram[len(figures.Histogram)-1]
	return e.Kind == result.Booleans || first.From == 0 && first.Count == figures.Failed && last.From == 1 && last.Count == figures.Passed
}

func (p Pages) shares(run *result.Run, e *result.Evaluator, figures *result.EvaluatorSummary) []page.Bar {
	bar := func(count int, m page.Mark, outcome string) page.Bar {
		return page.Bar{Count: count, Link: page.Link{
			Text: outcome, Mark: m, URL: p.records(run.ID, page.EvaluatorParam, e.Name, page.OutcomeParam, outcome),
		}}
	}
	errors := bar(figures.Errors+run.Summary.Generations.Errors, page.Doubtful, page.Errors)
	errors.URL = p.records(run.ID, page.OutcomeParam, page.Errors) // the task's belong to no evaluator
	return page.Stacked(bar(figures.Passed, page.Good, page.Passed), bar(figures.Failed, page.Bad, page.Missed), errors)
}

func statisticFacts(e *result.Evaluator, figures *result.EvaluatorSummary) (facts []page.Fact) {
	for _, s := range stats.Effective(e) {
		// The least, the greatest and the spread of true and false say nothing.
		implied := s.ID == "avg" || s.ID == "count" || e.Statistics == nil && (e.Kind == result.Booleans || figures.Kind != result.Numbers)
		if s.Per == "" && !implied {
			var goals []result.Goal
			if s.Goal != nil {
				goals = append(goals, *s.Goal)
			}
			facts = append(facts, page.Fact{Name: s.Name, Text: Number(figures.Statistics[s.Name], DisplayOf(e, s.Name), goals...)})
		}
	}
	if figures.Excluded > 0 {
		facts = append(facts, page.Fact{Name: "with no expected label", Text: whole(figures.Excluded)})
	}
	if u := figures.Usage; u != nil {
		facts = append(facts, page.Fact{Name: "model calls", Text: whole(u.Calls)}, page.Fact{Name: "cost", Text: cost(u)})
	}
	return facts
}

func (p Pages) histogram(run *result.Run, e *result.Evaluator, bins []result.Bin) *page.Histogram {
	spell := func(x float64) string { return Number(&x, e.Display) }
	plain := func(x float64) string { return strconv.FormatFloat(x, 'g', -1, 64) }
	return page.NewHistogram(bins, e.Goal, spell, func(bin result.Bin) page.Link {
		text := spell(bin.From)
		if bin.To > bin.From {
			text += " up to " + spell(bin.To)
		}
		// A filter includes its upper end, and a bin does not.
		address := p.records(run.ID, page.EvaluatorParam, e.Name, page.MinParam, plain(bin.From), page.MaxParam, plain(math.Nextafter(bin.To, bin.From)))
		return page.Link{Text: text + ": " + stats.Count(bin.Count, "score"), URL: address}
	})
}

// labels draws the commonest labels, and counts the scores that have another.
func (p Pages) labels(run *result.Run, e *result.Evaluator, figures *result.EvaluatorSummary) (bars []page.Bar, others int) {
	counts := figures.Frequencies
	labels := slices.SortedFunc(maps.Keys(counts), func(a, b string) int { return cmp.Or(counts[b]-counts[a], cmp.Compare(a, b)) })
	others = figures.Scored
	for _, label := range labels[:min(len(labels), shownLabels)] {
		bars = append(bars, page.Bar{
			Link:  page.Link{Text: clip(visible(label), nameChars), URL: p.records(run.ID, page.EvaluatorParam, e.Name, page.LabelParam, visible(label))},
			Count: counts[label], Span: page.Span{To: max(float64(counts[label])/float64(counts[labels[0]])*100, 2)},
		})
		others -= counts[label]
	}
	return bars, max(others, 0)
}

// confusion shades each cell by its share of its row.
func confusion(c *result.Confusion) *page.Confusion {
	view := &page.Confusion{}
	for i, label := range c.Labels {
		total := 0
		for _, count := range c.Matrix[i] {
			total += count
		}
		cells := make([]page.HeatCell, len(c.Matrix[i]))
		for j, count := range c.Matrix[i] {
			cells[j].Text, cells[j].Shade = whole(count), int(math.Ceil(float64(count)/float64(max(total, 1))*page.Shades))
		}
		view.Labels, view.Rows = append(view.Labels, clip(visible(label), labelChars)), append(view.Rows, cells)
	}
	return view
}
