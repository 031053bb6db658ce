package export

import (
	"context"
	"errors"
	"iter"

	"github.com/evalspec/evalspec/engine/internal/plan"
	"github.com/evalspec/evalspec/engine/internal/run"
	"github.com/evalspec/evalspec/engine/internal/store"
	"github.com/evalspec/evalspec/engine/result"
)

// Source is a run to write.
type Source struct {
	Run *result.Run
	// Plan is nil for a run with no spec.
	Plan    *plan.Frozen
	Records iter.Seq2[*result.Record, error]
}

// SourceOf reads a run from its store.
func SourceOf(ctx context.Context, s store.Store, stored *result.Run) (Source, error) {
	source := Source{Run: stored, Records: s.Records(ctx, stored.ID, store.RecordQuery{Borrowed: true})}
	frozen, err := run.Frozen(ctx, s, stored.ID)
	if errors.Is(err, run.ErrNoPlan) {
		return source, nil
	}
	// The file travels, and these belong to this machine.
	frozen.Dir, frozen.Flags.UploadURL = "", ""
	source.Plan = &frozen
	return source, err
}

// Before keeps the records whose index is below stop.
func (s Source) Before(stop int) Source {
	all := s.Records
	s.Records = func(yield func(*result.Record, error) bool) {
		for record, err := range all {
			if (err == nil && record.Index >= stop) || !yield(record, err) {
				return
			}
		}
	}
	return s
}
