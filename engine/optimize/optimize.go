// Package optimize searches for better values of a spec's params, and claims a gain only where a holdout shows it.
//
// Each candidate is an ordinary run of the Engine, with its cache, budget and backend.
package optimize

import (
	"context"
	"errors"
	"fmt"

	"github.com/google/uuid"

	"github.com/evalspec/evalspec/engine"
	"github.com/evalspec/evalspec/engine/internal/plan"
	"github.com/evalspec/evalspec/engine/internal/run"
	"github.com/evalspec/evalspec/engine/internal/store"
	"github.com/evalspec/evalspec/engine/result"
)

// Options are all optional.
type Options struct {
	// Mutator replaces the spec's model or command.
	Mutator Mutator
	// Write puts the winner into the spec or its prompt files, if the verdict is success. Resume remembers it.
	Write bool
	// Local makes Resume leave the upload for later.
	Local bool
	// OnCandidate gets each candidate once it has been accepted or rejected, and the baseline once it has run.
	OnCandidate func(*result.Candidate)
}

func usagef(format string, args ...any) error {
	return &engine.UsageError{Err: fmt.Errorf(format, args...)}
}

// Check gives the error that Run would for a plan that is fit to run and not to optimize, as with too few records.
func Check(p *engine.Plan) error {
	switch section := p.Compiled().Optimize; {
	case section == nil:
		return usagef("%s has no `optimize` section; add one, such as `optimize: {tune: [system_prompt]}`", p.Spec)
	case len(section.Obstacles) > 0:
		return &engine.SpecError{Diagnostics: section.Obstacles.Sorted()}
	}
	return nil
}

// Run carries out the search that a plan's `optimize` section describes.
//
// A spent budget, a failed mutator or a failed upload is no error: the result says how the search ended.
// The error is an *engine.SpecError or an *engine.UsageError if nothing has run. Beside a result, it is
// the cause of ctx, or says why the winner could not be written.
func Run(ctx context.Context, e *engine.Engine, p *engine.Plan, options Options) (*result.Optimization, error) {
	if err := Check(p); err != nil {
		return nil, err
	}
	compiled := p.Compiled()
	saved := &state{Frozen: compiled.Frozen, Splits: compiled.Optimize.Splits, DatasetID: p.DatasetID(), Write: options.Write}
	return carryOut(ctx, e, uuid.NewString(), saved, options, compiled)
}

// Owns reports whether a run is part of an optimization, whose id is then the run's Group.
func Owns(r *result.Run) bool { return r.Info[infoKey] != nil && r.Group != "" }

// Resume goes on with an optimization, with its own stored spec, data and flags, and pays for nothing that
// has been answered. One that has ended gives its result again. The errors are those of Run.
func Resume(ctx context.Context, e *engine.Engine, id string, options Options) (*result.Optimization, error) {
	return carryOut(ctx, e, id, nil, options, nil)
}

// carryOut starts an optimization of fresh, or resumes one if that is nil.
func carryOut(ctx context.Context, e *engine.Engine, id string, saved *state, options Options, fresh *plan.Plan) (*result.Optimization, error) {
	session, err := e.Session()
	if err != nil {
		return nil, err
	}
	unlock, err := session.Store.Lock(ctx, idWithin(id, "search"))
	if errors.Is(err, store.ErrLocked) {
		return nil, usagef("optimization %s is still going on in another process; wait for it, or stop it", id)
	} else if err != nil {
		return nil, err
	}
	defer unlock()
	if fresh == nil {
		if saved, err = loadState(ctx, session.Store, id); err != nil {
			return nil, err
		}
	}
	l := &lab{session: session, id: id, state: saved, options: options}
	defer l.close()
	if err := l.prepare(ctx, e); err != nil {
		return nil, &engine.UsageError{Err: err}
	}
	if fresh != nil {
		if err := run.StoreInputs(ctx, session.Store, idWithin(id, "dataset"), fresh.Data.Inputs(ctx)); err != nil {
			return nil, fmt.Errorf("storing the records of %s: %w", fresh.Run.Spec, err)
		}
	}
	if err := l.save(ctx); err != nil {
		return nil, err
	}
	l.search(ctx)
	if ctx.Err() != nil || !l.Write || l.report.Verdict != result.OutcomeSuccess {
		return l.report, context.Cause(ctx)
	}
	return l.report, l.writeWinner(ctx)
}

func (l *lab) search(ctx context.Context) {
	options := *l.baseline.Optimize
	options.Splits = l.Splits
	l.report = &result.Optimization{
		ID: l.id, Name: l.baseline.Run.Name, Spec: l.baseline.Run.Spec, Algorithm: options.Algorithm,
		Splits: result.SplitSizes{Feedback: len(l.Splits.Feedback), Validation: len(l.Splits.Validation), Holdout: len(l.Splits.Holdout)},
	}
	err := l.listing.open(ctx, l.report)
	if err == nil {
		stopBeating := l.listing.keepAlive(ctx)
		err = runSearch(ctx, &options, l.objective, l.baseline.Params, l, l.report)
		stopBeating()
	}
	status := result.Completed
	switch {
	case err == nil:
	case ctx.Err() != nil:
		status, l.report.Verdict, l.report.Reasons = result.Cancelled, result.OutcomeIncomplete, []string{"it was interrupted"}
	default:
		status, l.report.Verdict, l.report.Reasons = result.Failed, result.OutcomeIncomplete, []string{l.listing.secrets.Message(err.Error())}
	}
	l.listing.finish(ctx, status)
}

func (l *lab) writeWinner(ctx context.Context) (err error) {
	if l.Written == nil {
		if l.Written, err = writeParams(l.Frozen, l.report.Candidates[0].Params, l.report.Candidates[*l.report.Winner].Params); err != nil {
			return fmt.Errorf("the winner was not written: %w", err)
		}
	}
	l.report.Written = l.Written
	return l.save(ctx)
}
