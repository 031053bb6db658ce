package temporal

import (
	"context"
	"errors"
	"iter"

	"github.com/google/uuid"

	"github.com/evalspec/evalspec/engine/internal/run"
	"github.com/evalspec/evalspec/engine/internal/store"
	"github.com/evalspec/evalspec/engine/result"
)

// The notes of an attempt.
const (
	// stopNote is why no more records may start.
	stopNote = "stop"
	// failureNote is the last error of an activity.
	failureNote = "failure"
)

// stop tells every lane to start nothing more. The first reason stays.
func (a *activities) stop(ctx context.Context, at attempt, reason string) error {
	s := a.session.Store
	if earlier, err := s.Note(ctx, at.ID, stopNote); earlier != nil || err != nil {
		return err
	}
	return s.PutNote(ctx, at.ID, stopNote, []byte(reason))
}

// hold is the store as the one activity that has a part of an attempt sees it. An activity that Temporal has given
// up on may still be running: once another has taken its part, or the run has ended, it writes nothing more.
type hold struct {
	store.Store
	at          attempt
	part, token string
	// outlivesClaim is set for the upload, which goes on after the run's end.
	outlivesClaim bool
}

func (a *activities) take(ctx context.Context, at attempt, part string) (*hold, error) {
	h := &hold{Store: a.session.Store, at: at, part: "holder/" + part, token: uuid.NewString()}
	return h, h.Store.PutNote(ctx, at.RunID, h.part, []byte(h.token))
}

// errSuperseded is the error of an activity whose attempt has ended.
var errSuperseded = errors.New("the run has ended, or something else has taken it over")

// guards fails if the hold is lost, and otherwise gives what the store must still find when it writes.
func (h *hold) guards(ctx context.Context) ([]store.Guard, error) {
	claim, err := run.ClaimOf(ctx, h.Store, h.at.RunID)
	if err != nil {
		return nil, err
	}
	if ended := claim.Attempt == ""; claim.Attempt != h.at.ID && (!ended || !h.outlivesClaim) {
		return nil, errSuperseded
	}
	guards := []store.Guard{{Owner: h.at.RunID, Key: h.part, Note: []byte(h.token)}}
	if !h.outlivesClaim {
		guards = append(guards, claim.Guard(h.at.RunID))
	}
	return guards, nil
}

func (h *hold) check(ctx context.Context) error {
	if _, err := h.guards(ctx); err != nil {
		return err
	}
	holder, err := h.Note(ctx, h.at.RunID, h.part)
	if err == nil && string(holder) != h.token {
		return errHandedOver
	}
	return err
}

func (h *hold) write(ctx context.Context, put func(context.Context) error) error {
	guards, err := h.guards(ctx)
	if err != nil {
		return err
	}
	if err = put(store.Guarded(ctx, guards...)); errors.Is(err, store.ErrLocked) {
		return errHandedOver
	}
	return err
}

func (h *hold) PutRun(ctx context.Context, run *result.Run) error {
	return h.write(ctx, func(ctx context.Context) error { return h.Store.PutRun(ctx, run) })
}

func (h *hold) PutRecords(ctx context.Context, runID string, records []*result.Record) error {
	return h.write(ctx, func(ctx context.Context) error { return h.Store.PutRecords(ctx, runID, records) })
}

func (h *hold) PutNote(ctx context.Context, owner, key string, note []byte) error {
	return h.write(ctx, func(ctx context.Context) error { return h.Store.PutNote(ctx, owner, key, note) })
}

// finishedHere reports whether the attempt has had its go at a record.
func (a attempt) finishedHere(record *result.Record) bool {
	return !record.Partial && record.Revision > a.Revision
}

// unrepeated hides the errors of the records that an attempt has finished, so that a retried activity skips them.
type unrepeated struct{ *hold }

func (u unrepeated) Records(ctx context.Context, runID string, query store.RecordQuery) iter.Seq2[*result.Record, error] {
	return func(yield func(*result.Record, error) bool) {
		for record, err := range u.hold.Records(ctx, runID, query) {
			if err == nil && u.at.finishedHere(record) {
				record.Generations = nil
			}
			if !yield(record, err) {
				return
			}
		}
	}
}
