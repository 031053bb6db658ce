// Package temporal runs evaluations as Temporal workflows, on any number of workers.
//
// A history holds only ids, ranges and counts. Plans, inputs, results and messages go through the store that
// the workers share, and keys come from each worker's environment.
//
// NewBackend makes an Engine send its runs to Temporal, and Register adds what they need to a worker.
// Inside a workflow of your own, Create stores a run and Evaluate carries it out. SetUp, Upload, Score and
// Conclude are the steps of Evaluate, for a workflow that wants its own fan-out.
package temporal

import (
	"time"

	"github.com/evalspec/evalspec/engine/internal/store"
	"github.com/evalspec/evalspec/engine/result"
)

// DefaultTaskQueue is where workers wait unless another queue is named.
const DefaultTaskQueue = "evalspec"

// WorkflowName is the type under which Evaluate is registered.
const WorkflowName = "evalspec.evaluate"

// These names are in histories, so they cannot change.
const (
	generateWorkflow = "evalspec.generate"

	createActivity   = "evalspec.create"
	awaitActivity    = "evalspec.await"
	setUpActivity    = "evalspec.set_up"
	scoreActivity    = "evalspec.score"
	loadActivity     = "evalspec.load"
	keepActivity     = "evalspec.keep"
	concludeActivity = "evalspec.conclude"
	uploadActivity   = "evalspec.upload"
)

// ProgressQuery is the query to which Evaluate answers with a Progress.
const ProgressQuery = "progress"

// Progress counts the records in the ranges that are finished. The store is further on, by those under way.
type Progress struct {
	Finished int `json:"finished"`
	Records  int `json:"records"`
}

// Range is the record indexes from From up to, but not including, To.
type Range = store.Range

// Request names a stored run, to have what it is missing done.
type Request struct {
	RunID string `json:"run_id"`
	// Local leaves the upload for later.
	Local bool `json:"local,omitempty"`
	// Account is the same for the runs that share a budget. The default is a new one.
	Account string `json:"account,omitempty"`
	// After is the id of a workflow that must end first.
	After string `json:"after,omitempty"`
	// Attempt is set by a Backend, which has claimed the run under it.
	Attempt string `json:"attempt,omitempty"`
}

// Setup is a run that has begun, cut into ranges.
type Setup struct {
	Attempt attempt `json:"attempt"`
	Records int     `json:"records"`
	// Ranges cover the records that have something left to do. There are none if the run cannot start.
	Ranges []Range `json:"ranges,omitempty"`
	// Lanes is how many ranges may be scored at once. Each lane has its part of the spec's concurrency and rates.
	Lanes int `json:"lanes"`
	// Refused is set if the worker lacks a key or a permit. The run says which.
	Refused bool `json:"refused,omitempty"`
	// Children is set for a `workflow` task.
	Children bool `json:"children,omitempty"`
	Uploads  bool `json:"uploads,omitempty"`
	// Elapsed is that of earlier attempts, in milliseconds.
	Elapsed int64     `json:"elapsed_ms,omitempty"`
	Started time.Time `json:"started,omitzero"`
}

// attempt is one go at a run. Its ID owns the notes that the activities leave for each other.
type attempt struct {
	RunID   string `json:"run_id"`
	ID      string `json:"id"`
	Account string `json:"account"`
	// Revision is the store's when the attempt began. A record that was finished since is not run again, errors or not.
	Revision int64 `json:"revision,omitempty"`
}

func (a attempt) which() attempt { return a }

// Outcome is how a run ended. Engine.Find has the rest.
type Outcome struct {
	RunID   string         `json:"run_id"`
	Status  result.Status  `json:"status"`
	Verdict result.Verdict `json:"verdict"`
	// Records counts the finished ones.
	Records int `json:"records"`
	// Statistics is keyed by evaluator, then by statistic. A nil figure is undefined.
	Statistics map[string]map[string]*float64 `json:"statistics,omitempty"`
	// RunScores has the run evaluators that gave a number.
	RunScores    map[string]float64 `json:"run_scores,omitempty"`
	Refused      bool               `json:"refused,omitempty"`
	UploadFailed bool               `json:"upload_failed,omitempty"`
}
