package upload

import (
	"context"
	"fmt"
	"slices"

	"github.com/zeebo/xxh3"

	"github.com/evalspec/evalspec/engine/internal/limits"
	"github.com/evalspec/evalspec/engine/internal/studio"
	"github.com/evalspec/evalspec/engine/result"
	"github.com/evalspec/evalspec/spec/value"
)

// seal sends what follows the records. Each of its calls can be repeated, and the status goes last,
// so a run that reads as completed has its verdict.
func (u *Upload) seal(ctx context.Context, run *result.Run) error {
	if run.Status == result.Running || run.Status == result.Pending {
		return nil
	}
	digest, err := u.endingDigest(*run)
	if err != nil || digest == u.journal.Seal {
		return err
	}
	id, ending := u.there.ID, u.encoder.Ending(run)
	// Where only the status can show that the run is incomplete, one that cannot change will not do.
	if ended(u.there.Status) || !u.open() && ending.Status != run.Status {
		return errStale
	}
	steps := []func() error{func() error { return u.remote.Recompute(ctx, id) }}
	for scores := range slices.Chunk(ending.Scores, u.config.Limits[limits.BatchRunScores]) {
		steps = append(steps, func() error { return u.remote.PutRunScores(ctx, id, scores) })
	}
	steps = append(steps, func() error {
		_, err := u.remote.PatchRun(ctx, id, studio.RunPatch{Metadata: ending.Metadata})
		return err
	})
	if run.Trial != nil && run.Trial.Score != nil {
		steps = append(steps, func() error { return u.remote.ScoreTrialRun(ctx, id, *run.Trial.Score) })
	}
	if u.open() {
		steps = append(steps, func() error { return u.setStatus(ctx, ending.Status) })
	}
	for _, step := range steps {
		if err := u.remote.Retry.Do(ctx, func() error { return u.explain(ctx, step()) }); err != nil {
			return fmt.Errorf("finish the uploaded run: %w", err)
		}
	}
	u.journal.Seal = digest
	return u.journal.save(ctx)
}

func (u *Upload) setStatus(ctx context.Context, status result.Status) error {
	there, err := u.remote.PatchRun(ctx, u.there.ID, studio.RunPatch{Status: status})
	if err != nil {
		return err
	}
	u.there.Status = there.Status
	if there.Status != status && ended(there.Status) {
		return studio.Final(errStale)
	}
	return nil
}

// endingDigest leaves out the time spent, which a resume with nothing to do may still add to.
func (u *Upload) endingDigest(run result.Run) (string, error) {
	run.Elapsed = 0
	encoded, err := value.Marshal(u.encoder.Ending(&run))
	return fmt.Sprintf("%016x", xxh3.Hash(encoded)), err
}
