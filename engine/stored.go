package engine

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"slices"
	"strings"
	"sync"

	"github.com/evalspec/evalspec/engine/internal/plan"
	"github.com/evalspec/evalspec/engine/internal/run"
	"github.com/evalspec/evalspec/engine/internal/stats"
	"github.com/evalspec/evalspec/engine/internal/store"
	"github.com/evalspec/evalspec/engine/result"
	"github.com/evalspec/evalspec/spec"
)

// Run is a run whose records can be read, for as long as its Engine is open. Its Summary is never nil.
type Run struct {
	*result.Run
	// SpecWarnings are those of the spec that Rescore compiled for the run.
	SpecWarnings spec.Diagnostics

	engine *Engine
	store  store.Store

	thawing  sync.Once
	compiled *plan.Plan
}

// Err is nil if the run passed or has no goals, and its upload did not fail. Otherwise it says why not.
func (r *Run) Err() error {
	reasons := slices.Clone(r.Summary.Reasons)
	for _, goal := range r.Summary.Goals {
		switch name := goal.Name(); {
		case !goal.Missed():
		case goal.Per != "":
			reasons = append(reasons, fmt.Sprintf("%s misses its goal of %s in %v of %d groups", name, goal.Goal, *goal.Actual, goal.Groups))
		default:
			reasons = append(reasons, fmt.Sprintf("%s is %v, and its goal is %s", name, *goal.Actual, goal.Goal))
		}
	}
	if r.UploadError != "" {
		reasons = append(reasons, "the upload failed: "+r.UploadError)
	}
	if verdict := r.Summary.Verdict; r.UploadError == "" && (verdict == result.VerdictPassed || verdict == result.VerdictUngated) {
		return nil
	}
	return fmt.Errorf("%s %s: %s", r.Name, r.Summary.Verdict, strings.Join(reasons, "; "))
}

// InStore reports whether the run is in the Engine's store, and was not read from a file or a server's page.
func (r *Run) InStore() bool {
	r.engine.mutex.Lock()
	defer r.engine.mutex.Unlock()
	return r.store == r.engine.store
}

// All yields the finished records, in the dataset's order, without holding them in memory.
func (r *Run) All(ctx context.Context) iter.Seq2[*result.Record, error] {
	return r.store.Records(ctx, r.ID, store.RecordQuery{})
}

// Failures explains up to limit of the run's errors and missed scores, those that decide its verdict first.
func (r *Run) Failures(ctx context.Context, limit int) ([]result.Failure, error) {
	return run.Failures(ctx, r.store, r.plan(ctx), r.Run, limit)
}

// plan is nil for a run that has no spec, or whose spec needs another program's functions.
func (r *Run) plan(ctx context.Context) *plan.Plan {
	r.thawing.Do(func() {
		if r.compiled == nil {
			r.compiled, _ = run.Thaw(ctx, r.store, r.Run, r.engine.compileOptions(Flags{}))
		}
	})
	return r.compiled
}

// Compare pairs two runs' records by id, and tests whether each evaluator has changed by more than noise.
func Compare(ctx context.Context, baseline, candidate *Run) (*result.Comparison, error) {
	if baseline.ID == candidate.ID && baseline.store == candidate.store {
		return nil, &UsageError{errors.New("the baseline and the candidate are the same run; `evalspec runs` lists the others")}
	}
	side := func(r *Run) stats.Side {
		return stats.Side{Run: r.Run, Records: r.store.Records(ctx, r.ID, store.RecordQuery{ScoresOnly: true, Borrowed: true})}
	}
	return stats.Compare(side(baseline), side(candidate))
}
