package catalog

import (
	"context"
	"math"
	"slices"
	"strings"

	"github.com/evalspec/evalspec/engine/internal/stats"
	"github.com/evalspec/evalspec/engine/internal/store"
	"github.com/evalspec/evalspec/engine/internal/studio"
	"github.com/evalspec/evalspec/engine/result"
)

// FindRun returns the run of a whole id, filed, and with a Summary of the records that it has now.
func (c Catalog) FindRun(ctx context.Context, id string) (store.FiledRun, error) {
	run, err := c.FiledRun(id)
	if err == nil && run.EvaluationID == "" {
		if err = c.File(); err == nil {
			run, err = c.FiledRun(id)
		}
	}
	if err != nil {
		return run, err
	}
	return run, c.freshen(ctx, run.Run)
}

func (c Catalog) freshen(ctx context.Context, run *result.Run) (err error) {
	if run.Summary == nil || run.Status == result.Running {
		run.Summary, err = Summarize(ctx, c.View, run)
	}
	return err
}

// Summarize computes a run's summary from its records.
func Summarize(ctx context.Context, v store.View, run *result.Run) (*result.Summary, error) {
	accumulator := stats.New(run)
	for record, err := range v.Records(ctx, run.ID, store.RecordQuery{ScoresOnly: true, Borrowed: true}) {
		if err != nil {
			return nil, err
		}
		accumulator.Add(record)
	}
	return accumulator.Summary(), nil
}

// SearchRuns returns a window of the runs that match, newest first, each as FindRun would, and counts them all.
// An empty evaluationID stands for every evaluation.
func (c Catalog) SearchRuns(ctx context.Context, evaluationID string, filter studio.RunFilter, window Window) (runs []store.FiledRun, count int, err error) {
	if err := c.File(); err != nil {
		return nil, 0, err
	}
	ids, err := c.RunIDs(store.Shelf{EvaluationID: evaluationID, TrialID: filter.TrialID, Status: filter.Status})
	if err == nil && (filter.Name != "" || len(filter.Tags) > 0) {
		ids, err = c.matching(ids, filter)
	}
	if err != nil {
		return nil, 0, err
	}
	for _, id := range Cut(ids, window) {
		run, err := c.FindRun(ctx, id)
		if err != nil {
			return nil, 0, err
		}
		runs = append(runs, run)
	}
	return runs, len(ids), nil
}

func (c Catalog) matching(ids []string, filter studio.RunFilter) (kept []string, err error) {
	for _, id := range ids {
		run, err := c.FiledRun(id)
		if err != nil {
			return nil, err
		}
		lacksTag := slices.ContainsFunc(filter.Tags, func(tag string) bool { return !slices.Contains(run.Tags, tag) })
		if !lacksTag && strings.Contains(strings.ToLower(run.Name), strings.ToLower(filter.Name)) {
			kept = append(kept, id)
		}
	}
	return kept, nil
}

// TrialRuns is a trial with the runs that observed it, newest first. Each run's Trial has its score.
type TrialRuns struct {
	*studio.Trial
	Runs []store.FiledRun
}

// TrialsOf returns an optimization's trials, oldest first, with their runs.
func (c Catalog) TrialsOf(ctx context.Context, optimizationID string) ([]TrialRuns, error) {
	trials, err := Trials.All(c.View, optimizationID)
	all := make([]TrialRuns, len(trials))
	for i := 0; i < len(trials) && err == nil; i++ {
		all[i].Trial = trials[i]
		all[i].Runs, _, err = c.SearchRuns(ctx, "", studio.RunFilter{TrialID: trials[i].ID}, Window{Limit: math.MaxInt})
	}
	return all, err
}
