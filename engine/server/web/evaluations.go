package web

import (
	"net/url"
	"slices"
	"time"

	"github.com/evalspec/evalspec/engine/internal/page"
	"github.com/evalspec/evalspec/engine/internal/store/catalog"
	"github.com/evalspec/evalspec/engine/internal/studio"
)

const (
	sparkRuns = 10
	// figureColumns is how many evaluators a list has room for, and mostTrends how many get a chart.
	figureColumns = 5
	mostTrends    = 60
)

type projectView struct {
	Name        string
	Evaluations []evaluationRow
}

type evaluationRow struct {
	Name, URL string
	Runs      int
	// Latest and Figure are nil for an evaluation with no run.
	Latest *page.Headline
	Figure *page.Figure
	Spark  *page.Trend
}

func (row evaluationRow) lastRun() time.Time {
	if row.Latest == nil {
		return time.Time{}
	}
	return row.Latest.Started
}

func evaluationURL(e *studio.Evaluation) string { return "/evaluations/" + url.PathEscape(e.Slug) }

func (v *visit) evaluations() error {
	if err := v.catalog.File(); err != nil {
		return err
	}
	projects, err := catalog.Projects.All(v.catalog.View, "")
	if err != nil {
		return err
	}
	frame, view := page.Frame{Title: "Evaluations", Section: evaluationsSection}, []projectView{}
	for _, project := range projects {
		evaluations, err := catalog.Evaluations.All(v.catalog.View, project.ID)
		if err != nil {
			return err
		}
		rows := make([]evaluationRow, len(evaluations))
		for i, e := range evaluations {
			if rows[i], err = v.evaluationRow(e); err != nil {
				return err
			}
			frame.Live = frame.Live || rows[i].Latest != nil && rows[i].Latest.Live
		}
		if len(rows) > 0 {
			slices.SortStableFunc(rows, func(a, b evaluationRow) int { return b.lastRun().Compare(a.lastRun()) })
			view = append(view, projectView{project.Name, rows})
		}
	}
	slices.SortStableFunc(view, func(a, b projectView) int { return b.Evaluations[0].lastRun().Compare(a.Evaluations[0].lastRun()) })
	frame.Live = frame.Live || len(view) == 0 // the first run appears by itself
	return draw(v, frame, "evaluations", view)
}

func (v *visit) evaluationRow(e *studio.Evaluation) (evaluationRow, error) {
	runs, count, err := v.catalog.SearchRuns(v.ctx, e.ID, studio.RunFilter{}, catalog.Window{Limit: sparkRuns})
	row := evaluationRow{Name: e.Name, URL: evaluationURL(e), Runs: count}
	if len(runs) == 0 {
		return row, err
	}
	history := v.history(runs)
	if row.Latest = &history[0].Headline; len(row.Latest.Figures) > 0 {
		row.Figure = &row.Latest.Figures[0]
	}
	if row.Figure != nil && len(runs) > 1 {
		row.Spark = trendOf(history, func(h *page.Headline) *page.Figure { return named(h.Figures, row.Figure.Name) }, true)
	}
	return row, nil
}
