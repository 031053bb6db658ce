package web

import (
	"cmp"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/evalspec/evalspec/engine/internal/page"
	"github.com/evalspec/evalspec/engine/internal/store/catalog"
	"github.com/evalspec/evalspec/engine/internal/studio"
	"github.com/evalspec/evalspec/engine/result"
)

func optimizationURL(id string) string { return "/optimizations/" + url.PathEscape(id) }

type optimizationRow struct {
	*studio.Optimization
	URL     string
	Verdict page.Verdict
	Started time.Time
	Trials  int
}

// outcomeText reads a field of an outcome, which is any JSON that the optimizer chose to send.
func outcomeText(o *studio.Optimization, name string) string {
	text, _ := o.Outcome[name].(string)
	return text
}

func rowOf(o *studio.Optimization, trials int) optimizationRow {
	row := optimizationRow{Optimization: o, URL: optimizationURL(o.ID), Trials: trials, Verdict: page.Verdict{Mark: page.Doubtful, Word: string(o.Status)}}
	row.Started, _ = time.Parse(time.RFC3339, o.CreatedAt) // the store's own stamp
	switch verdict := outcomeText(o, "verdict"); o.Status {
	case result.Running, result.Pending:
		row.Verdict.Mark = page.Busy
	case result.Completed:
		row.Verdict.Mark = cmp.Or(map[string]page.Mark{"success": page.Good, "best_attempt": page.Doubtful, "incomplete": page.Doubtful}[verdict], page.Neutral)
		row.Verdict.Word = page.Preview(cmp.Or(strings.ReplaceAll(verdict, "_", " "), row.Verdict.Word), nameBytes)
	}
	if summary := outcomeText(o, "summary"); summary != "" {
		row.Verdict.Why = []string{page.Preview(summary, paramBytes)}
	}
	return row
}

func (v *visit) optimizations() error {
	window, err := v.window()
	if err != nil {
		return err
	}
	all, err := catalog.Optimizations.All(v.catalog.View, "")
	if err != nil {
		return err
	}
	slices.Reverse(all)
	var view struct {
		Rows  []optimizationRow
		Pager pager
	}
	if view.Pager, err = v.pager(window, len(all)); err != nil {
		return err
	}
	frame := page.Frame{Title: "Optimizations", Section: optimizationsSection}
	for _, o := range catalog.Cut(all, window) {
		trials, err := catalog.Trials.Count(v.catalog.View, o.ID)
		if err != nil {
			return err
		}
		view.Rows, frame.Live = append(view.Rows, rowOf(o, trials)), frame.Live || o.Status == result.Running
	}
	return draw(v, frame, "optimizations", view)
}

type optimizationView struct {
	optimizationRow
	Trajectories []trajectory
	// Lineage has the trials with no parent.
	Lineage []*trialView
	// Compare sets the winner against the baseline, and Changes is what it changed.
	Compare  string
	Changes  []page.Difference
	Settings []page.Field
}

func (v *visit) optimization() error {
	o, err := catalog.Optimizations.Get(v.catalog.View, v.r.PathValue("optimization"))
	if err != nil {
		return err
	}
	trials, err := v.catalog.TrialsOf(v.ctx, o.ID)
	if err != nil {
		return err
	}
	winner := outcomeText(o, "winner_trial_id")
	view := optimizationView{optimizationRow: rowOf(o, len(trials)), Trajectories: trajectories(trials), Lineage: lineage(trials, winner)}
	if before, after := lastAlike(trialWith(trials, outcomeText(o, "baseline_trial_id")), trialWith(trials, winner)); before != nil && before.ID != after.ID {
		view.Compare, view.Changes = compareURL(before.ID, after.ID), differences(before, after)
	}
	settings := map[string]any{}
	if o.Steer != "" {
		settings["Steer"] = o.Steer
	}
	if len(o.ObjectiveSpec) > 0 {
		settings["Objective"] = o.ObjectiveSpec
	}
	view.Settings = (&page.Layout{Room: valueBytes}).Fields(settings)
	frame := page.Frame{Title: o.Name, Section: optimizationsSection, Live: o.Status == result.Running}
	if o.EvaluationID != "" {
		if frame.Trail, err = v.trail(o.EvaluationID); err != nil {
			return err
		}
	}
	return draw(v, frame, "optimization", view)
}
