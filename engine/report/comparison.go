package report

import (
	"fmt"
	"slices"

	"github.com/dustin/go-humanize/english"

	"github.com/evalspec/evalspec/engine/internal/stats"
	"github.com/evalspec/evalspec/engine/result"
)

const (
	noChange   = "no detectable change"
	shownFlips = 5
	shownIDs   = 10
)

func changeOutcome(change result.Change) (mark, string) {
	switch change {
	case result.ChangeImprovement:
		return good, string(change)
	case result.ChangeNone:
		return neutral, noChange
	case result.ChangeRegression:
		return bad, string(change)
	}
	return doubtful, string(change)
}

func comparisonTitle(c *result.Comparison) string {
	return title(c.Candidate.Name, c.Candidate.Spec, c.Candidate.Combination) + " against its baseline"
}

func comparisonSection(c *result.Comparison) section {
	s := section{subject: comparisonTitle(c), why: slices.Clone(c.Reasons), notes: comparisonNotes(c)}
	s.mark, s.verdict = changeOutcome(c.Verdict)
	t := table{header: []string{"evaluator", "baseline", "candidate", "change", "95% interval", "worse", "better", "paired", "p", "result"}}
	if len(c.Order) > 1 {
		t.header[8] = "p (Holm)"
	}
	var moved []table
	for _, name := range c.Order {
		e := c.Evaluators[name]
		display := comparedDisplay(e)
		m, outcome := changeOutcome(e.Verdict)
		switch {
		case e.Verdict == result.ChangeRegression:
			s.why = append(s.why, ChangeSentence(name, e))
		case e.Paired == 0:
			outcome = "not compared"
		case c.Verdict == result.ChangeIncomplete && m == good:
			m = neutral
		}
		t.add(m, name, Number(e.Baseline, display), Number(e.Candidate, display), signed(e.Delta, display), Interval(e.Interval, display),
			whole(e.Worse), whole(e.Better), whole(e.Paired)+" of "+whole(c.Paired), pValue(e.AdjustedP), outcome)
		moved = append(moved, movedTable(name, e))
		s.notes = append(s.notes, changeNotes(name, e)...)
	}
	s.tables = append([]table{t}, moved...)
	s.footer = []string{fmt.Sprintf("%s paired, baseline %s, candidate %s", stats.Count(c.Paired, "record"), shortID(c.Baseline.RunID), shortID(c.Candidate.RunID))}
	return s
}

func comparedDisplay(e *result.EvaluatorComparison) result.Display {
	if e.Matches {
		return shareDisplay(e.Display)
	}
	return e.Display
}

// ChangeSentence says how one evaluator moved, and how surely.
func ChangeSentence(name string, e *result.EvaluatorComparison) string {
	if e.Paired == 0 {
		return fmt.Sprintf("`%s` has no paired records", name)
	}
	display, p := comparedDisplay(e), pValue(e.PValue)
	if corrected := pValue(e.AdjustedP); corrected != p {
		p += " (" + corrected + " corrected)"
	}
	return fmt.Sprintf("`%s` went from %s to %s: %s worse and %s better of %s, p = %s", name, Number(e.Baseline, display), Number(e.Candidate, display),
		whole(e.Worse), whole(e.Better), stats.Count(e.Paired, "paired record"), p)
}

// comparisonNotes says what makes the runs less than alike.
func comparisonNotes(c *result.Comparison) []string {
	notes := slices.Clone(c.Notes)
	for i, run := range []result.ComparedRun{c.Baseline, c.Candidate} {
		side := [...]string{"baseline", "candidate"}[i]
		if run.Unpaired > 0 {
			notes = append(notes, fmt.Sprintf("%s only in the %s: %s", stats.Count(run.Unpaired, "record"), side, some(run.UnpairedIDs, shownIDs, run.Unpaired)))
		}
		if n := len(run.UnpairedEvaluators); n > 0 {
			notes = append(notes, fmt.Sprintf("%s only in the %s: %s", stats.Count(n, "evaluator"), side, some(run.UnpairedEvaluators, shownIDs, n)))
		}
	}
	return notes
}

// changeNotes names the records that flipped and, where nothing was detected, what could have been.
func changeNotes(name string, e *result.EvaluatorComparison) []string {
	display := comparedDisplay(e)
	var notes []string
	flips := func(way string, list []result.Flip, total int) {
		var items []string
		for _, flip := range list {
			item := clip(flip.RecordID, nameChars)
			if e.Test != "mcnemar" {
				item += " (" + Number(&flip.Baseline, display) + " to " + Number(&flip.Candidate, display) + ")"
			}
			items = append(items, item)
		}
		if total > 0 {
			notes = append(notes, fmt.Sprintf("`%s` got %s on %s %s", name, way, english.PluralWord(total, "record", ""), some(items, shownFlips, total)))
		}
	}
	flips("worse", e.Worsened, e.Worse)
	flips("better", e.Improved, e.Better)
	switch {
	case e.Verdict != result.ChangeNone || e.Paired == 0:
	case e.Detectable != nil && canWorsenBy(e, *e.Detectable):
		worsening := "drop"
		if e.Direction == result.Minimize {
			worsening = "rise"
		}
		notes = append(notes, fmt.Sprintf("`%s`: the smallest %s that this sample would reliably show is %s", name, worsening, Number(e.Detectable, display)))
	case e.Test == "mcnemar" || e.Better+e.Worse > 0:
		notes = append(notes, fmt.Sprintf("`%s`: this sample is too small to show a change of any size reliably", name))
	}
	return notes
}

// canWorsenBy is false for a share of passes that has less than that to lose.
func canWorsenBy(e *result.EvaluatorComparison, change float64) bool {
	if e.Test != "mcnemar" || e.Baseline == nil {
		return true
	}
	if e.Direction == result.Minimize {
		return *e.Baseline+change <= 1
	}
	return *e.Baseline >= change
}

func movedTable(name string, e *result.EvaluatorComparison) table {
	t := table{title: "where `" + name + "` moved", header: []string{"group", "baseline", "candidate", "change", "worse", "better", "paired", "p (Holm)"}}
	display := comparedDisplay(e)
	for _, g := range e.Moved {
		m := unmarked
		if g.AdjustedP <= stats.Alpha && (*g.Delta > 0) == (e.Direction == result.Minimize) {
			m = bad
		}
		t.add(m, g.Dimension+" "+clip(visible(g.Group), nameChars), Number(g.Baseline, display), Number(g.Candidate, display), signed(g.Delta, display),
			whole(g.Worse), whole(g.Better), whole(g.Paired), pValue(g.AdjustedP))
	}
	return t
}
