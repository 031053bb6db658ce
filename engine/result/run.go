// Package result holds the plain values that a run produces and the store keeps.
// They describe runs made from a spec and runs that arrived over HTTP alike.
package result

import (
	"maps"
	"slices"
	"strings"
	"time"
)

// Status is where a run is in its life.
type Status string

// The statuses, as the evaluations API names them.
const (
	Pending   Status = "pending"
	Running   Status = "running"
	Completed Status = "completed"
	Failed    Status = "failed"
	Cancelled Status = "cancelled"
)

// Run describes one run: what was evaluated, by which evaluators, and how it ended.
type Run struct {
	ID string `json:"id"` // a UUID
	// Group is shared by the runs of one command.
	Group       string         `json:"group,omitempty"`
	Name        string         `json:"name"`
	Description string         `json:"description,omitempty"`
	Tags        []string       `json:"tags,omitempty"`
	Metadata    map[string]any `json:"metadata,omitempty"`
	// Info says what made the run; it is the API's run_info.
	Info       map[string]any `json:"info,omitempty"`
	Project    Ref            `json:"project"`
	Evaluation Ref            `json:"evaluation"`
	// Spec is the path of the spec as the user gave it, with forward slashes; empty if there was none.
	Spec string `json:"spec,omitempty"`
	// Combination maps each matrix param to this run's label.
	Combination map[string]string `json:"combination,omitempty"`
	System      *System           `json:"system,omitzero"`
	DatasetID   string            `json:"dataset_id,omitempty"`
	// RescoredFrom is the run whose outputs this one scored again.
	RescoredFrom string `json:"rescored_from,omitempty"`
	Trial        *Trial `json:"trial,omitzero"`

	// Records is how many input records the run has.
	Records        int         `json:"records"`
	NumGenerations int         `json:"num_generations"`
	Evaluators     []Evaluator `json:"evaluators"`
	RunEvaluators  []Evaluator `json:"run_evaluators,omitempty"`
	MaxErrorRate   float64     `json:"max_error_rate,omitzero"`

	Status    Status    `json:"status"`
	CreatedAt time.Time `json:"created_at"`
	UpdatedAt time.Time `json:"updated_at"`
	// Elapsed is the time spent running, over all attempts, in milliseconds.
	Elapsed int64 `json:"elapsed_ms,omitzero"`
	// Stopped says why the run ended before its last record.
	Stopped string `json:"stopped,omitempty"`
	// Warnings are faults that do not touch the verdict, such as metadata that could not be computed.
	Warnings []string `json:"warnings,omitempty"`
	// RunScores has the result of each run evaluator, by name.
	RunScores map[string]Score `json:"run_scores,omitempty"`
	// Summary is nil until the statistics are computed.
	Summary *Summary `json:"summary,omitzero"`
	// URL is the run's page on the server that it was uploaded to.
	URL string `json:"url,omitempty"`
	// UploadError says why the last upload failed.
	UploadError string `json:"upload_error,omitempty"`
}

// CombinationSuffix is what a matrix adds to the name of one of its runs: " (small, 0.7)".
func CombinationSuffix(combination map[string]string) string {
	var labels []string
	for _, name := range slices.Sorted(maps.Keys(combination)) {
		labels = append(labels, combination[name])
	}
	return " (" + strings.Join(labels, ", ") + ")"
}

// Ref names a project or an evaluation, by either field or both.
type Ref struct {
	Name string `json:"name,omitempty"`
	Slug string `json:"slug,omitempty"`
}

// System is the thing under test. A param is a string, a number or a boolean.
type System struct {
	Name   string         `json:"name"`
	Params map[string]any `json:"params,omitempty"`
}

// Trial links a run to the optimization trial that it observes.
type Trial struct {
	ID          string         `json:"id"`
	Observation string         `json:"observation,omitempty"`
	Metadata    map[string]any `json:"metadata,omitempty"`
	Score       *float64       `json:"score,omitzero"`
}
