package report

import (
	"github.com/evalspec/evalspec/engine/internal/page"
	"github.com/evalspec/evalspec/engine/result"
)

// Comparison is the view of two runs. Its marks and words are those of the other formats.
func (Pages) Comparison(c *result.Comparison) *page.Comparison {
	s := comparisonSection(c)
	figures := s.tables[0]
	view := &page.Comparison{
		Title: s.subject, Verdict: s.pageVerdict(), Baseline: shortID(c.Baseline.RunID), Candidate: shortID(c.Candidate.RunID),
		Paired: c.Paired, PHeading: "p", Notes: comparisonNotes(c),
	}
	if len(c.Order) > 1 {
		view.PHeading = "p (Holm)"
	}
	for i, name := range c.Order {
		e, row := c.Evaluators[name], figures.rows[i]
		display := comparedDisplay(e)
		change := page.Change{
			Name: name, Mark: row.mark.page(), Outcome: row.cells[len(row.cells)-1], Worse: e.Worse, Better: e.Better, Paired: e.Paired,
			Baseline: Number(e.Baseline, display), Candidate: Number(e.Candidate, display), Delta: signed(e.Delta, display),
			Gauge: page.NewChangeGauge(page.Measure{Value: e.Delta, Bounds: e.Interval}, row.mark.page()), Moved: capitalized(movedTable(name, e).page()),
		}
		if e.Paired > 0 {
			change.Interval, change.P = Interval(e.Interval, display), pValue(e.AdjustedP)
		}
		for way, flips := range [][]result.Flip{e.Worsened, e.Improved} {
			for _, flip := range flips {
				change.Flips = append(change.Flips, page.Flip{
					RecordID: flip.RecordID, Worse: way == 0, Baseline: Number(&flip.Baseline, display), Candidate: Number(&flip.Candidate, display),
				})
			}
		}
		if e.Verdict == result.ChangeImprovement && c.Verdict == result.ChangeImprovement {
			view.Verdict.Why = append(view.Verdict.Why, ChangeSentence(name, e))
		}
		// The first notes name the records that flipped, which have a table here.
		view.Notes = append(view.Notes, changeNotes(name, e)[min(e.Worse, 1)+min(e.Better, 1):]...)
		view.Changes = append(view.Changes, change)
	}
	return view
}
