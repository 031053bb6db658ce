package catalog

import (
	"errors"
	"time"

	"github.com/evalspec/evalspec/engine/internal/store"
	"github.com/evalspec/evalspec/engine/internal/studio"
	"github.com/evalspec/evalspec/engine/result"
)

// PutOptimization files a search that runs on this store as if it had been uploaded to it, where run belongs.
// The optimization and its trials bring their ids, and get their times here.
func (c Catalog) PutOptimization(run *result.Run, o studio.Optimization, trials []studio.Trial) error {
	now := Stamp(time.Now())
	return c.Update(func(tx *store.Tx) error {
		evaluation, err := Evaluations.Get(tx.View, run.Evaluation.Slug)
		if errors.Is(err, store.ErrNotFound) {
			evaluation, err = evaluationByName(tx, run)
		}
		if err != nil {
			return err
		}
		o.ProjectID, o.EvaluationID = evaluation.ProjectID, evaluation.ID
		o.CreatedAt, o.UpdatedAt = now, now
		if old, _ := Optimizations.Get(tx.View, o.ID); old != nil {
			o.CreatedAt = old.CreatedAt
		}
		err = Optimizations.Put(tx, store.Filing{ID: o.ID}, &o)
		for i := 0; i < len(trials) && err == nil; i++ {
			trial := trials[i]
			trial.OptimizationID, trial.CreatedAt, trial.UpdatedAt = o.ID, now, now
			if old, _ := Trials.Get(tx.View, trial.ID); old != nil {
				trial.CreatedAt = old.CreatedAt
			}
			err = Trials.Put(tx, store.Filing{ID: trial.ID, Parent: o.ID}, &trial)
		}
		return err
	})
}
