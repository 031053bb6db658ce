// Package store keeps runs, their records and the call cache.
package store

import (
	"context"
	"errors"
	"iter"

	"github.com/evalspec/evalspec/engine/result"
)

// ErrNotFound is matched by the error for a run that the store does not have.
var ErrNotFound = errors.New("not found")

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

	// PutInputs stores inputs whose indexes are consecutive.
	PutInputs(ctx context.Context, runID string, inputs []result.Input) error
	// Inputs yields the inputs in a range, in order.
	Inputs(ctx context.Context, runID string, within Range) iter.Seq2[result.Input, error]

	// PutRecords creates or replaces records by index. Their inputs must have been stored.
	PutRecords(ctx context.Context, runID string, records []*result.Record) error
	// Records yields records in the order of their indexes, or of their revisions if the query has AfterRevision.
	// The caller may keep them, and may write to the store while it iterates.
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
}
