package studio

import "github.com/go-json-experiment/json/jsontext"

// The statuses of a generation or a score. An absent one is a success.
const (
	StatusSuccess = "success"
	StatusError   = "error"
)

// Batch is the body of the calls that take a list of records, and the answer to the one that finds failed records.
type Batch[T any] struct {
	Records []T `json:"records"`
}

// InputRequest is an input record, under a UUID of the client's choice.
type InputRequest struct {
	ID              string         `json:"id"`
	Input           jsontext.Value `json:"input"`
	DatasetRecordID string         `json:"dataset_record_id,omitempty"`
}

// OutputRequest is an output record, or the patch that replaces a failed one.
type OutputRequest struct {
	InputRecordID string              `json:"input_record_id"`
	Metadata      map[string]any      `json:"metadata,omitempty"`
	Generations   []GenerationRequest `json:"generations"`
}

// GenerationRequest is one output with its scores.
type GenerationRequest struct {
	Output   any            `json:"output"`
	Metadata map[string]any `json:"metadata,omitempty"`
	Scores   []ScoreRequest `json:"scores"`
	Status   string         `json:"status"`
	Error    string         `json:"error,omitempty"`
}

// ScoreRequest is a score of a generation or of a run.
type ScoreRequest struct {
	EvaluatorID string         `json:"evaluator_id"`
	Value       any            `json:"value"`
	Rationale   string         `json:"rationale,omitempty"`
	Metadata    map[string]any `json:"metadata,omitempty"`
	Status      string         `json:"status"`
	Error       string         `json:"error,omitempty"`
}

// Created answers a batch of inputs or outputs.
type Created struct {
	CreatedCount int `json:"created_count"`
}

// Patched answers a batch of patches.
type Patched struct {
	PatchedCount int `json:"patched_count"`
}

// RetryableRequest asks whether the record with this input has failed.
type RetryableRequest struct {
	Input jsontext.Value `json:"input"`
}

// Retryable is a failed record. Index is the position of its input in the request.
type Retryable struct {
	Index               int    `json:"index"`
	SourceInputRecordID string `json:"source_input_record_id"`
}

// RescoreRequest replaces, in each generation, all the scores of the evaluators that it names.
type RescoreRequest struct {
	Generations []GenerationScores `json:"generations"`
}

// GenerationScores are the new scores of one generation.
type GenerationScores struct {
	GenerationID string         `json:"generation_id"`
	Scores       []ScoreRequest `json:"scores"`
}

// Replaced answers a RescoreRequest.
type Replaced struct {
	ReplacedCount int `json:"replaced_count"`
}

// Record is a stored input, with its output once there is one. Its ID is the input's.
type Record struct {
	Entity
	Input           jsontext.Value `json:"input"`
	DatasetRecordID string         `json:"dataset_record_id,omitempty"`
	Output          *Output        `json:"output_record"`
}

// Output is a stored output record.
type Output struct {
	Entity
	Figures
	Meta
	RecordInfo  map[string]any `json:"record_info,omitempty"`
	Generations []Generation   `json:"generations"`
}

// Generation is a stored generation. Scores are keyed by evaluator name.
type Generation struct {
	Entity
	Figures
	Meta
	Output any                `json:"output"`
	Status string             `json:"status"`
	Error  string             `json:"error,omitempty"`
	Scores map[string][]Score `json:"scores"`
}

// Score is a stored score.
type Score struct {
	Entity
	Meta
	Value     any    `json:"value"`
	Rationale string `json:"rationale,omitempty"`
	Status    string `json:"status"`
	Error     string `json:"error,omitempty"`
}

// RecordList is a page of a run's records.
type RecordList struct {
	Records Page[Record] `json:"records"`
}
