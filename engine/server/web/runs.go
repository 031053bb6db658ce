package web

import (
	"cmp"
	"net/url"
	"slices"
	"strings"

	"github.com/evalspec/evalspec/engine/internal/page"
	"github.com/evalspec/evalspec/engine/internal/store"
	"github.com/evalspec/evalspec/engine/internal/store/catalog"
	"github.com/evalspec/evalspec/engine/internal/studio"
	"github.com/evalspec/evalspec/engine/report"
	"github.com/evalspec/evalspec/engine/result"
)

// earlierRuns is how far back a run's view looks for the one that it continues.
const earlierRuns = 20

func (v *visit) runs() error {
	window, err := v.window()
	if err != nil {
		return err
	}
	view := struct {
		Name  string
		Runs  []runRow
		Pager pager
	}{Name: v.param(page.TextParam)}
	runs, count, err := v.catalog.SearchRuns(v.ctx, "", studio.RunFilter{Name: view.Name}, window)
	if err != nil {
		return err
	}
	view.Runs = v.history(runs)
	if view.Pager, err = v.pager(window, count); err != nil {
		return err
	}
	return draw(v, page.Frame{Title: "Runs", Section: runsSection, Live: anyLive(view.Runs)}, "runs", view)
}

// wholeID takes a run's id or the start of one, as the commands do.
func (v *visit) wholeID(start string) (string, error) {
	if err := v.catalog.File(); err != nil {
		return "", err
	}
	ids, err := v.catalog.RunIDs(store.Shelf{})
	switch ids = slices.DeleteFunc(ids, func(id string) bool { return !strings.HasPrefix(id, start) }); {
	case err != nil || len(ids) == 0:
		return "", cmp.Or(err, store.ErrNotFound)
	case len(ids) > 1:
		return "", mistakef("The ids of %d runs start like this. Give more of the id.", len(ids))
	}
	return ids[0], nil
}

// findRun gives a run whose summary may be absent or out of date.
func (v *visit) findRun(start string) (store.FiledRun, error) {
	id, err := v.wholeID(start)
	if err != nil {
		return store.FiledRun{}, err
	}
	return v.catalog.FiledRun(id)
}

// summarizedRun gives a run with a summary of the records that it has now.
func (v *visit) summarizedRun(start string) (store.FiledRun, error) {
	id, err := v.wholeID(start)
	if err != nil {
		return store.FiledRun{}, err
	}
	return v.catalog.FindRun(v.ctx, id)
}

// frameWithin is the frame of a view that belongs to a run.
func (v *visit) frameWithin(run store.FiledRun, title string, more ...page.Link) (page.Frame, error) {
	headline := v.pages.Headline(run.Run)
	trail, err := v.trail(run.EvaluationID)
	trail = append(trail, page.Link{Text: "Run " + headline.ShortID, URL: headline.URL})
	return page.Frame{Title: title + " · " + headline.Title, Section: evaluationsSection, Trail: append(trail, more...)}, err
}

func (v *visit) run() error {
	run, err := v.summarizedRun(v.r.PathValue("run"))
	if err != nil {
		return err
	}
	trail, err := v.trail(run.EvaluationID)
	if err != nil {
		return err
	}
	v.pages.SortBy = v.param(page.SortParam)
	view := v.pages.Run(report.Run{Run: run.Run})
	actions, err := v.actions(run)
	if err != nil {
		return err
	}
	view.Actions = append(actions, view.Actions...)
	return draw(v, page.Frame{Title: view.Title + ": " + view.Verdict.Word, Section: evaluationsSection, Trail: trail, Live: view.Live}, "run", view)
}

func (v *visit) actions(run store.FiledRun) ([]page.Link, error) {
	actions := []page.Link{{Text: "Records", URL: recordsURL(run.ID, nil)}}
	previous, err := v.previous(run)
	if previous != "" {
		actions = append(actions, page.Link{Text: "Compare with previous", URL: compareURL(previous, run.ID)})
	}
	if run.Trial != nil {
		if trial, err := catalog.Trials.Get(v.catalog.View, run.Trial.ID); err == nil { // a run that was imported may name a trial of another store
			actions = append(actions, page.Link{Text: "Optimization", URL: optimizationURL(trial.OptimizationID)})
		}
	}
	export := studio.BasePath + "/evaluation-runs_v2/" + url.PathEscape(run.ID) + "/export?format="
	return append(actions, page.Link{Text: "Export CSV", URL: export + "csv"}, page.Link{Text: "Export JSONL", URL: export + "jsonl"}), err
}

// previous is the id of the last completed run that this one continues, if there is one.
func (v *visit) previous(run store.FiledRun) (string, error) {
	ids, err := v.catalog.RunIDs(store.Shelf{EvaluationID: run.EvaluationID})
	if err != nil {
		return "", err
	}
	for _, id := range catalog.Cut(ids, catalog.Window{Offset: slices.Index(ids, run.ID) + 1, Limit: earlierRuns}) {
		earlier, err := v.catalog.FiledRun(id)
		if err != nil {
			return "", err
		}
		if earlier.Status == result.Completed && lineOf(earlier.Run) == lineOf(run.Run) {
			return id, nil
		}
	}
	return "", nil
}
