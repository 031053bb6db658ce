package run

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"time"

	"github.com/google/uuid"
	"golang.org/x/sync/errgroup"

	"github.com/evalspec/evalspec/engine/internal/plan"
	"github.com/evalspec/evalspec/engine/internal/store"
	"github.com/evalspec/evalspec/engine/result"
	"github.com/evalspec/evalspec/spec/value"
)

const (
	// planNote holds a run's frozen plan.
	planNote = "plan"
	// inputBatchBytes is about how much input goes into one commit.
	inputBatchBytes = 1 << 20
)

// NewRun gives a plan's run an identity, in a group of runs.
func NewRun(p *plan.Plan, group string) *result.Run {
	run := p.Run
	run.ID, run.Group, run.Status, run.CreatedAt = uuid.NewString(), group, result.Pending, time.Now().UTC()
	return &run
}

// Contents is what a new run starts with.
type Contents struct {
	Inputs iter.Seq2[result.Input, error]
	// Records is nil unless there are outputs already.
	Records iter.Seq2[*result.Record, error]
}

// Create stores a run with its contents and its plan. The plan goes last, so a run that has one
// has everything that resuming needs.
func Create(ctx context.Context, s store.Store, run *result.Run, contents Contents, frozen plan.Frozen) error {
	if err := s.PutRun(ctx, run); err != nil {
		return err
	}
	inputSize := func(in result.Input) int { return len(in.JSON) }
	err := inBatches(contents.Inputs, inputSize, func(inputs []result.Input) error { return s.PutInputs(ctx, run.ID, inputs) })
	if err == nil && contents.Records != nil {
		err = inBatches(contents.Records, recordWeight, func(records []*result.Record) error { return s.PutRecords(ctx, run.ID, records) })
	}
	if err != nil {
		return err
	}
	return Freeze(ctx, s, run.ID, frozen)
}

// Import stores the records of a run from elsewhere, which must be in the store already, in the order in which they come.
func Import(ctx context.Context, s store.Store, runID string, records iter.Seq2[*result.Record, error]) (count int, err error) {
	err = inBatches(records, recordWeight, func(batch []*result.Record) error {
		inputs := make([]result.Input, len(batch))
		for i, record := range batch {
			encoded, err := value.Encode(record.Input)
			if err != nil {
				return err
			}
			record.Index, count = count, count+1
			inputs[i] = result.Input{Index: record.Index, ID: record.ID, JSON: encoded}
		}
		if err := s.PutInputs(ctx, runID, inputs); err != nil {
			return err
		}
		return s.PutRecords(ctx, runID, batch)
	})
	return count, err
}

// recordWeight makes batches of a few hundred generations.
func recordWeight(record *result.Record) int {
	return max(1, len(record.Generations)) * inputBatchBytes / bundleRecords
}

// inBatches hands on items in batches of about inputBatchBytes. It gathers the next while one is being put.
func inBatches[T any](items iter.Seq2[T, error], size func(T) int, put func([]T) error) error {
	var (
		putting errgroup.Group
		batch   []T
		bytes   int
	)
	flush := func() error {
		err, full := putting.Wait(), batch
		if batch, bytes = make([]T, 0, len(full)), 0; err == nil && len(full) > 0 {
			putting.Go(func() error { return put(full) })
		}
		return err
	}
	for item, err := range items {
		if err == nil {
			if batch, bytes = append(batch, item), bytes+size(item); bytes >= inputBatchBytes {
				err = flush()
			}
		}
		if err != nil {
			return cmp.Or(putting.Wait(), err)
		}
	}
	return cmp.Or(flush(), putting.Wait())
}

// Freeze keeps a plan with its run.
func Freeze(ctx context.Context, s store.Store, runID string, frozen plan.Frozen) error {
	note, err := value.Marshal(frozen)
	if err != nil {
		return err
	}
	return s.PutNote(ctx, runID, planNote, note)
}

// ErrNoPlan is matched by the error for a run that has no plan in the store.
var ErrNoPlan = errors.New("has no stored spec")

// Frozen reads the plan that is kept with a run.
func Frozen(ctx context.Context, s store.Store, runID string) (frozen plan.Frozen, err error) {
	note, err := s.Note(ctx, runID, planNote)
	if err != nil {
		return frozen, err
	}
	if note == nil {
		return frozen, fmt.Errorf("run %s %w: it came from elsewhere, or was stopped before its first call", runID, ErrNoPlan)
	}
	err = value.Unmarshal(note, &frozen)
	return frozen, err
}

// Thaw builds a run's plan from the store alone.
func Thaw(ctx context.Context, s store.Store, run *result.Run, options plan.Options) (*plan.Plan, error) {
	frozen, err := Frozen(ctx, s, run.ID)
	if err != nil {
		return nil, err
	}
	p, found := plan.Thaw(ctx, frozen, options)
	if p == nil {
		return nil, fmt.Errorf("the spec of run %s does not compile in this program: %s", run.ID, found[0])
	}
	return p, nil
}
