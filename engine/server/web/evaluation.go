package web

import (
	"cmp"
	"time"

	"github.com/evalspec/evalspec/engine/internal/page"
	"github.com/evalspec/evalspec/engine/internal/store/catalog"
	"github.com/evalspec/evalspec/engine/internal/studio"
	"github.com/evalspec/evalspec/engine/report"
)

type trendView struct {
	page.Figure
	Goal  string
	Trend *page.Trend
}

type evaluationView struct {
	*studio.Evaluation
	Trends      []trendView
	From, Until time.Time
	Columns     []string
	Runs        []runRow
	Pager       pager
}

func (v *visit) evaluation() error {
	window, err := v.window()
	if err = cmp.Or(err, v.catalog.File()); err != nil {
		return err
	}
	e, err := catalog.Evaluations.Get(v.catalog.View, v.r.PathValue("evaluation"))
	if err != nil {
		return err
	}
	runs, count, err := v.catalog.SearchRuns(v.ctx, e.ID, studio.RunFilter{}, window)
	if err != nil {
		return err
	}
	view := evaluationView{Evaluation: e, Runs: v.history(runs)}
	if view.Pager, err = v.pager(window, count); err != nil {
		return err
	}
	if len(runs) > 0 {
		view.fill()
	}
	trail, err := v.trail(e.ID)
	if err != nil {
		return err
	}
	return draw(v, page.Frame{Title: e.Name, Section: evaluationsSection, Trail: trail[:1], Live: anyLive(view.Runs)}, "evaluation", view)
}

// fill adds the charts and the columns, those of the newest run first.
func (view *evaluationView) fill() {
	rows := view.Runs
	view.From, view.Until = rows[len(rows)-1].Started, rows[0].Started
	for kind, figuresOf := range []func(*page.Headline) []page.Figure{
		func(h *page.Headline) []page.Figure { return h.Figures },
		func(h *page.Headline) []page.Figure { return h.RunScores },
	} {
		seen := map[string]bool{}
		for i := range rows {
			for _, f := range figuresOf(&rows[i].Headline) {
				if seen[f.Name] || f.Value == nil || len(view.Trends) == mostTrends {
					continue
				}
				seen[f.Name] = true
				shown := trendView{Figure: f, Trend: trendOf(rows, func(h *page.Headline) *page.Figure { return named(figuresOf(h), f.Name) }, false)}
				if goal := shown.Trend.Goal; goal != nil {
					shown.Goal = report.Goal(*goal, f.Display)
				}
				if view.Trends = append(view.Trends, shown); kind == 0 && len(view.Columns) < figureColumns {
					view.Columns = append(view.Columns, f.Name)
				}
			}
		}
	}
	for i := range rows {
		for _, name := range view.Columns {
			rows[i].Cells = append(rows[i].Cells, named(rows[i].Figures, name))
		}
	}
	if len(rows) > 1 {
		rows[0].Candidate = true
		rows[max(continued(rows, 0), 1)].Baseline = true
	}
}

// trail leads from a project to one of its evaluations.
func (v *visit) trail(evaluationID string) ([]page.Link, error) {
	e, err := catalog.Evaluations.Get(v.catalog.View, evaluationID)
	if err != nil {
		return nil, err
	}
	project, err := catalog.Projects.Get(v.catalog.View, e.ProjectID)
	if err != nil {
		return nil, err
	}
	return []page.Link{{Text: project.Name, URL: "/"}, {Text: e.Name, URL: evaluationURL(e)}}, nil
}
