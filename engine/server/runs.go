package server

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/google/uuid"

	"github.com/evalspec/evalspec/engine/internal/limits"
	"github.com/evalspec/evalspec/engine/internal/store"
	"github.com/evalspec/evalspec/engine/internal/store/catalog"
	"github.com/evalspec/evalspec/engine/internal/studio"
	"github.com/evalspec/evalspec/engine/result"
)

func orRunNotFound(run store.FiledRun, err error) (store.FiledRun, error) {
	if errors.Is(err, store.ErrNotFound) {
		err = notFound("evaluation run")
	}
	return run, err
}

// run returns the run that the path names, as it is stored.
func (c *call) run(v store.View) (store.FiledRun, error) {
	return orRunNotFound(v.FiledRun(c.r.PathValue("run")))
}

// updateRun changes the run that the path names, unless a runner is writing to it.
func (c *call) updateRun(change func(*store.Tx, store.FiledRun) error) error {
	return c.catalog.Update(func(tx *store.Tx) error {
		run, err := c.run(tx.View)
		if err != nil {
			return err
		}
		if live, err := c.catalog.Locked(c.ctx, run.ID); live || err != nil {
			return cmp.Or(err, conflict("EVALUATION_RUN_LOCKED", "An evalspec command is working on this run; try again when it has ended"))
		}
		return change(tx, run)
	})
}

// settle stores a run with the summary of what it now holds. One that is under way gets none, as it would go stale.
func settle(tx *store.Tx, run *result.Run) (err error) {
	if endedEarly(run.Status) {
		run.Stopped = cmp.Or(run.Stopped, "it was marked as "+string(run.Status))
	}
	if run.Summary = nil; run.Status != result.Running && run.Status != result.Pending {
		if run.Summary, err = catalog.Summarize(context.Background(), tx.View, run); err != nil {
			return err
		}
	}
	return tx.PutRun(run)
}

func (c *call) createRun(request *studio.RunRequest) (answer studio.JudgedRun, _ error) {
	run := &result.Run{ID: uuid.NewString(), Status: cmp.Or(request.Status, result.Completed)}
	request.Name = cmp.Or(request.Name, c.defaultName(run.ID))
	sent := &studio.Sent{RunRequest: *request}
	if err := c.checkRun(request); err != nil {
		return answer, err
	}
	evaluation, err := lookUp(c, catalog.Evaluations)
	if err != nil {
		return answer, err
	}
	project, err := find(c.catalog.View, catalog.Projects, evaluation.ProjectID)
	if err != nil {
		return answer, err
	}
	run.Project, run.Evaluation = result.Ref{Name: project.Name, Slug: project.Slug}, result.Ref{Name: evaluation.Name, Slug: evaluation.Slug}
	if err := restore(run, sent); err != nil {
		return answer, err
	}
	err = c.catalog.Update(func(tx *store.Tx) error {
		return cmp.Or(settle(tx, run), putSent(tx, run.ID, sent), tx.FileRun(run.ID, evaluation.ID, studio.RestoreRun(*request).ID))
	})
	return presentRun(store.FiledRun{Run: run, EvaluationID: evaluation.ID}, sent), err
}

func (c *call) present(run store.FiledRun, err error) (answer studio.JudgedRun, _ error) {
	if err != nil {
		return answer, err
	}
	sent, _, err := sentOf(c.catalog.View, run.Run)
	if err != nil {
		return answer, err
	}
	return presentRun(run, sent), nil
}

func (c *call) getRun(*empty) (studio.JudgedRun, error) {
	return c.present(orRunNotFound(c.catalog.FindRun(c.ctx, c.r.PathValue("run"))))
}

func (c *call) searchRuns(filter *studio.RunFilter) (list studio.JudgedRunList, err error) {
	evaluation := new(studio.Evaluation)
	if c.r.PathValue("evaluation") != "" {
		if evaluation, err = lookUp(c, catalog.Evaluations); err != nil {
			return list, err
		}
	}
	list.Runs, err = paged(c, max(runPageSize, c.limits[limits.PageSize]), func(window catalog.Window) ([]studio.JudgedRun, int, error) {
		runs, count, err := c.catalog.SearchRuns(c.ctx, evaluation.ID, *filter, window)
		page := make([]studio.JudgedRun, len(runs))
		for i, run := range runs {
			page[i], err = c.present(run, err)
		}
		return page, count, err
	})
	return list, err
}

// redeclare applies a change to a run as the API knows it, and answers with the run.
func (c *call) redeclare(change func(*result.Run, *studio.Sent) error) (answer studio.JudgedRun, err error) {
	err = c.updateRun(func(tx *store.Tx, run store.FiledRun) error {
		sent, overHTTP, err := sentOf(tx.View, run.Run)
		if err != nil {
			return err
		}
		if err := change(run.Run, sent); err != nil {
			return err
		}
		if err := restore(run.Run, sent); err != nil {
			return err
		}
		if err = settle(tx, run.Run); err == nil && overHTTP {
			err = putSent(tx, run.ID, sent)
		}
		answer = presentRun(run, sent)
		return err
	})
	return answer, err
}

func (c *call) patchRun(patch *studio.RunPatch) (studio.JudgedRun, error) {
	return c.redeclare(func(run *result.Run, sent *studio.Sent) error {
		if err := cmp.Or(c.checkObject("metadata", patch.Metadata), advance(&run.Status, patch.Status, "EVALUATION_RUN")); err != nil {
			return err
		}
		if patch.Metadata != nil {
			// Another client's patch must not cost a run of evalspec's its goals.
			if sent.Ours() && patch.Metadata[result.ReservedKey] == nil {
				patch.Metadata[result.ReservedKey] = sent.Metadata[result.ReservedKey]
			}
			sent.Metadata = patch.Metadata
		}
		return nil
	})
}

func (c *call) recompute(*empty) (studio.JudgedRun, error) {
	if _, err := c.redeclare(func(*result.Run, *studio.Sent) error { return nil }); err != nil {
		return studio.JudgedRun{}, err
	}
	return c.getRun(nil)
}

func (c *call) putEvaluators(request *studio.EvaluatorsRequest) (studio.JudgedRun, error) {
	if err := c.checkEvaluators(request.Evaluators, request.RunEvaluators); err != nil {
		return studio.JudgedRun{}, err
	}
	return c.redeclare(func(_ *result.Run, sent *studio.Sent) error {
		sent.Evaluators = replace(sent.Evaluators, request.Evaluators, func(e studio.EvaluatorRequest) string { return e.Name })
		sent.RunEvaluators = replace(sent.RunEvaluators, request.RunEvaluators, func(e studio.RunEvaluatorRequest) string { return e.Name })
		return c.checkEvaluators(sent.Evaluators, sent.RunEvaluators)
	})
}

// replace puts each new item in the place of the one of its name, or else at the end.
func replace[T any](list, items []T, name func(T) string) []T {
	for _, item := range items {
		if i := slices.IndexFunc(list, func(other T) bool { return name(other) == name(item) }); i >= 0 {
			list[i] = item
		} else {
			list = append(list, item)
		}
	}
	return list
}

func (c *call) putRunScores(request *studio.RunScoresRequest) (studio.JudgedRun, error) {
	if err := cmp.Or(c.checkCount("scores", len(request.Scores), limits.BatchRunScores), each("scores", request.Scores, c.checkScore)); err != nil {
		return studio.JudgedRun{}, err
	}
	return c.redeclare(func(run *result.Run, sent *studio.Sent) error {
		names, ids := map[string]string{}, partsOf(run.ID)
		for _, e := range sent.RunEvaluators {
			names[ids.evaluator(e.Name)] = e.Name
		}
		return each("scores", request.Scores, func(score *studio.ScoreRequest) error {
			name, known := names[score.EvaluatorID]
			if !known {
				return invalid("evaluator_id", "The run has no such run evaluator")
			}
			sent.RunScores[name] = *score
			return nil
		})
	})
}

func (c *call) getStatistics(*empty) (studio.ComputedStatistics, error) {
	return c.computeStatistics(&studio.RecordFilter{})
}

func (c *call) computeStatistics(filter *studio.RecordFilter) (answer studio.ComputedStatistics, _ error) {
	run, sent, err := c.runAsSent()
	if err == nil {
		answer.Summary, err = c.catalog.Statistics(c.ctx, run, *filter, c.limits[limits.FilteredScores])
	}
	if err == nil {
		answer.Figures = newFigurer(run, sent).figures(answer.Summary)
	}
	return answer, err
}

func (c *call) runAsSent() (*result.Run, *studio.Sent, error) {
	run, err := c.run(c.catalog.View)
	if err != nil {
		return nil, nil, err
	}
	sent, _, err := sentOf(c.catalog.View, run.Run)
	return run.Run, sent, err
}
