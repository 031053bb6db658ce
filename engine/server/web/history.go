package web

import (
	"fmt"
	"slices"

	"github.com/evalspec/evalspec/engine/internal/page"
	"github.com/evalspec/evalspec/engine/internal/store"
	"github.com/evalspec/evalspec/engine/report"
	"github.com/evalspec/evalspec/engine/result"
)

// runRow is a run in a list.
type runRow struct {
	page.Headline
	Tags []string
	// Changed names the params that differ from those of the run that this one continues.
	Changed []string
	// Cells follow the list's columns, with nil for an evaluator that the run lacks.
	Cells []*page.Figure
	// Baseline and Candidate are what the form for a comparison starts with.
	Baseline, Candidate bool
	line                string
}

// lineOf is the same for the runs that continue one another: those of one spec and combination, outside any optimization.
func lineOf(run *result.Run) string {
	if run.Trial != nil {
		return run.ID
	}
	return fmt.Sprintf("%q %q", run.Spec, run.Combination)
}

func (v *visit) history(runs []store.FiledRun) []runRow {
	rows := make([]runRow, len(runs))
	for i, run := range runs {
		rows[i] = runRow{Headline: v.pages.Headline(run.Run), Tags: run.Tags, line: lineOf(run.Run)}
	}
	for i := range rows {
		if before := continued(rows, i); before > i {
			for _, difference := range differences(runs[before].Run, runs[i].Run) {
				rows[i].Changed = append(rows[i].Changed, difference.Name)
			}
		}
	}
	return rows
}

// continued is the position of the run that the one at i continues, or i if the list has none.
func continued(rows []runRow, i int) int {
	return i + 1 + slices.IndexFunc(rows[i+1:], func(row runRow) bool { return row.line == rows[i].line })
}

func anyLive(rows []runRow) bool {
	return slices.ContainsFunc(rows, func(row runRow) bool { return row.Live })
}

func named(figures []page.Figure, name string) *page.Figure {
	if i := slices.IndexFunc(figures, func(f page.Figure) bool { return f.Name == name }); i >= 0 {
		return &figures[i]
	}
	return nil
}

// trendOf draws one figure of some runs, which are given newest first. A small chart has no intervals and no marks.
func trendOf(rows []runRow, pick func(*page.Headline) *page.Figure, small bool) *page.Trend {
	var display result.Display
	readings, last := make([]page.Reading, len(rows)), map[string]int{}
	for i := range readings {
		row := &rows[len(rows)-1-i]
		f := pick(&row.Headline)
		if f == nil || f.Value == nil {
			continue
		}
		text := fmt.Sprintf("%s, %s: %s", row.Title, page.Clock(row.Started), f.Text)
		if f.Bounds != nil {
			text += " (" + f.Interval + ")"
		}
		readings[i] = page.Reading{Link: page.Link{Text: text, URL: row.URL, Mark: f.Mark}, Measure: f.Measure, After: last[row.line] - 1}
		if small {
			readings[i].Bounds, readings[i].Mark = nil, ""
		}
		last[row.line], display = i+1, f.Display
	}
	return page.NewTrend(readings, axisSpelling(display))
}

// axisSpelling leaves out the unit, which the chart's heading has.
func axisSpelling(display result.Display) func(float64) string {
	if display.Format != "percent" {
		display.Format = ""
	}
	return func(x float64) string { return report.Number(&x, result.Display{Format: display.Format}) }
}
