// Package store keeps runs, their records and the call cache.
package store

import (
	"context"
	"errors"
	"iter"

	"github.com/evalspec/evalspec/engine/result"
)

// Errors that callers tell apart with errors.Is.
var (
	// ErrNotFound is matched by the error for a run that the store does not have.
	ErrNotFound = errors.New("not found")
	// ErrLocked is matched by the error for a lock that another holder has.
	ErrLocked = errors.New("in use by another process")
	// ErrFull is matched by the error for a write that the disk had no room for.
	ErrFull = errors.New("the disk is full")
	// ErrInvalid is matched by the error for a call that can never succeed, such as a record without its input.
	ErrInvalid = errors.New("invalid")
)

// Store is what a runner, an uploader and a report need, whether from a folder or through a server.
// It is safe for many goroutines and processes. A write is whole or absent, survives the death of
// the process once it has returned, and can be repeated to the same effect.
type Store interface {
	// PutRun creates or replaces a run's description, and stamps its UpdatedAt.
	PutRun(ctx context.Context, run *result.Run) error
	// Run finds a run by its id or a unique prefix of it.
	Run(ctx context.Context, id string) (*result.Run, error)
	// Runs lists runs, newest first.
	Runs(ctx context.Context, query RunQuery) ([]*result.Run, error)

	// PutInputs stores inputs whose indexes are consecutive. An index must not be given a different input later.
	PutInputs(ctx context.Context, runID string, inputs []result.Input) error
	// Inputs yields the inputs in a range, in order.
	Inputs(ctx context.Context, runID string, within Range) iter.Seq2[result.Input, error]

	// PutRecords creates or replaces records by index. Their inputs must have been stored, and a
	// record's Input is that input decoded, or nil. Consecutive indexes in one call are the cheapest.
	PutRecords(ctx context.Context, runID string, records []*result.Record) error
	// Records yields records in the order of their indexes, or of their revisions if the query has AfterRevision.
	// The caller may keep them, unless they are Borrowed, and may write to the store while it iterates.
	Records(ctx context.Context, runID string, query RecordQuery) iter.Seq2[*result.Record, error]
	// Progress counts a run's finished records.
	Progress(ctx context.Context, runID string) (int, error)

	// PutNote and Note keep a document under an owner, such as a run's frozen plan or the journal of its upload.
	// Note returns nil for one that is absent, and putting nil removes one.
	PutNote(ctx context.Context, owner, key string, note []byte) error
	Note(ctx context.Context, owner, key string) ([]byte, error)

	// PutCached and Cached keep the answer to a call under a hash of the request. Cached returns nil for a miss.
	// Writes that arrive together share a commit.
	PutCached(ctx context.Context, key string, answer []byte) error
	Cached(ctx context.Context, key string) ([]byte, error)

	// Add adds to an owner's counters in one step, and returns the totals of all of them.
	// A requestID that was seen before adds nothing. With no deltas it only reads.
	Add(ctx context.Context, owner, requestID string, deltas map[string]float64) (map[string]float64, error)

	// Lock claims a run until unlock is called or the process dies, or fails with ErrLocked.
	Lock(ctx context.Context, runID string) (unlock func(), err error)
	// Locked reports whether some process holds a run's lock, which tells a live run from a killed one.
	Locked(ctx context.Context, runID string) (bool, error)

	Close() error
}

// RunQuery selects runs. Its zero value selects all.
type RunQuery struct {
	Group string `json:"group,omitempty"`
	Limit int    `json:"limit,omitzero"`
}

// Range is the record indexes from From up to, but not including, To. A To of 0 has no end.
type Range struct {
	From int `json:"from,omitzero"`
	To   int `json:"to,omitzero"`
}

// RecordQuery selects records. Its zero value selects all finished ones, whole.
type RecordQuery struct {
	Range
	// AfterRevision selects the records written since, for a reader that trails the run. Revisions start at 1.
	AfterRevision *int64 `json:"after_revision,omitzero"`
	// WithPartial includes the records that were stopped half way.
	WithPartial bool `json:"with_partial,omitzero"`
	// ScoresOnly leaves out the bulky text: inputs, outputs, rationales, reasoning and tool calls.
	ScoresOnly bool `json:"scores_only,omitzero"`
	// Borrowed lets the store use a record, with its lists of generations and scores, again for the next one.
	Borrowed bool `json:"-"`
}
