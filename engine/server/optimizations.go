package server

import (
	"cmp"
	"slices"

	"github.com/evalspec/evalspec/engine/internal/limits"
	"github.com/evalspec/evalspec/engine/internal/store"
	"github.com/evalspec/evalspec/engine/internal/store/catalog"
	"github.com/evalspec/evalspec/engine/internal/studio"
	"github.com/evalspec/evalspec/engine/result"
)

func (c *call) createOptimization(request *studio.OptimizationRequest) (*studio.Optimization, error) {
	o := &studio.Optimization{Entity: catalog.NewEntity(), OptimizationSettings: request.OptimizationSettings, Status: result.Running}
	o.Name = cmp.Or(o.Name, c.defaultName(o.ID))
	err := cmp.Or(c.checkName(o.Name), c.checkChars("steer", o.Steer, limits.SteerChars),
		required("algorithm", o.Algorithm), c.checkObject("objective_spec", o.ObjectiveSpec), c.catalog.File())
	if err != nil {
		return nil, err
	}
	return update(c, func(tx *store.Tx) (*studio.Optimization, error) {
		project, err := find(tx.View, catalog.Projects, request.ProjectSlug)
		if err != nil {
			return nil, err
		}
		if o.ProjectID = project.ID; request.EvaluationSlug != "" {
			evaluation, err := find(tx.View, catalog.Evaluations, request.EvaluationSlug)
			if err != nil {
				return nil, err
			}
			o.EvaluationID = evaluation.ID
		}
		return o, putOptimization(tx, o)
	})
}

func putOptimization(tx *store.Tx, o *studio.Optimization) error {
	o.UpdatedAt = now()
	return catalog.Optimizations.Put(tx, store.Filing{ID: o.ID}, o)
}

func (c *call) listOptimizations(*empty) (list studio.OptimizationList, err error) {
	list.Optimizations, err = documents(c, catalog.Optimizations, "")
	return list, err
}

func (c *call) getOptimization(*empty) (*studio.Optimization, error) {
	return lookUp(c, catalog.Optimizations)
}

// advance moves a status on. One that has ended can only be repeated; an empty next changes nothing.
func advance(status *result.Status, next result.Status, code string) error {
	switch {
	case next == "" || next == *status:
		return nil
	case !slices.Contains([]result.Status{result.Running, result.Completed, result.Failed, result.Cancelled}, next):
		return invalid("status", "Must be running, completed, failed or cancelled")
	case *status != result.Pending && *status != result.Running:
		return conflict(code+"_TRANSITION_IS_INVALID", "It has ended, so its status cannot change")
	}
	*status = next
	return nil
}

func (c *call) patchOptimization(patch *studio.OptimizationPatch) (*studio.Optimization, error) {
	return update(c, func(tx *store.Tx) (*studio.Optimization, error) {
		o, err := find(tx.View, catalog.Optimizations, c.r.PathValue("optimization"))
		if err != nil {
			return nil, err
		}
		if err := cmp.Or(c.checkObject("outcome", patch.Outcome), advance(&o.Status, patch.Status, "OPTIMIZATION")); err != nil {
			return nil, err
		}
		if patch.Outcome != nil {
			o.Outcome = patch.Outcome
		}
		return o, putOptimization(tx, o)
	})
}

// createTrial answers a repeated key with the trial that has it, so that the call can be sent again.
func (c *call) createTrial(request *studio.TrialRequest) (*studio.Trial, error) {
	trial := &studio.Trial{
		Entity: catalog.NewEntity(), Meta: studio.MetaOf(request.Metadata), Key: request.Key, Status: result.Running,
		ParentTrialID: request.ParentTrialID, Hypothesis: request.Hypothesis, Resolution: request.Resolution,
	}
	err := cmp.Or(required("algorithm_trial_key", trial.Key), c.checkObject("metadata", request.Metadata), advance(&trial.Status, request.Status, "TRIAL"))
	if err != nil {
		return nil, err
	}
	return update(c, func(tx *store.Tx) (*studio.Trial, error) {
		o, err := find(tx.View, catalog.Optimizations, c.r.PathValue("optimization"))
		if err != nil {
			return nil, err
		}
		trial.OptimizationID = o.ID
		others, err := catalog.Trials.All(tx.View, o.ID)
		if i := slices.IndexFunc(others, func(other *studio.Trial) bool { return other.Key == trial.Key }); i >= 0 {
			return others[i], err
		}
		if trial.ParentTrialID != "" && !slices.ContainsFunc(others, func(other *studio.Trial) bool { return other.ID == trial.ParentTrialID }) {
			err = cmp.Or(err, invalid("parent_trial_id", "The optimization has no such trial"))
		}
		if err != nil {
			return nil, err
		}
		return trial, putTrial(tx, trial)
	})
}

func putTrial(tx *store.Tx, trial *studio.Trial) error {
	trial.UpdatedAt = now()
	return catalog.Trials.Put(tx, store.Filing{ID: trial.ID, Parent: trial.OptimizationID}, trial)
}

func (c *call) listTrials(*empty) (list studio.TrialList, _ error) {
	o, err := lookUp(c, catalog.Optimizations)
	if err == nil {
		list.Trials, err = documents(c, catalog.Trials, o.ID)
	}
	return list, err
}

func (c *call) patchTrial(patch *studio.TrialPatch) (*studio.Trial, error) {
	return update(c, func(tx *store.Tx) (*studio.Trial, error) {
		trial, err := find(tx.View, catalog.Trials, c.r.PathValue("trial"))
		if err != nil {
			return nil, err
		}
		if err := cmp.Or(c.checkObject("metadata", patch.Metadata), advance(&trial.Status, patch.Status, "TRIAL")); err != nil {
			return nil, err
		}
		trial.Resolution, trial.Hypothesis = *cmp.Or(patch.Resolution, &trial.Resolution), *cmp.Or(patch.Hypothesis, &trial.Hypothesis)
		if patch.Metadata != nil {
			trial.Meta = studio.MetaOf(patch.Metadata)
		}
		return trial, putTrial(tx, trial)
	})
}

func (c *call) scoreTrialRun(patch *studio.TrialRunPatch) (empty, error) {
	return empty{}, c.updateRun(func(tx *store.Tx, run store.FiledRun) error {
		if run.Trial == nil {
			return notFound("trial")
		}
		run.Trial.Score = &patch.Score
		return tx.PutRun(run.Run)
	})
}
