package result

import (
	"slices"

	"github.com/go-json-experiment/json/jsontext"
)

// Metadata keys with a meaning of their own.
const (
	// ReservedKey carries what the evaluations API has no field for.
	ReservedKey = "evalspec"
	// ExpectedKey holds the truth that classification statistics read.
	ExpectedKey = "expected"
)

// Input is a record before it has run.
type Input struct {
	// Index is the record's position in its run, from 0.
	Index int `json:"index"`
	// ID is unique in the run, and the same for this record in other runs.
	ID              string         `json:"id"`
	JSON            jsontext.Value `json:"input"`
	DatasetRecordID string         `json:"dataset_record_id,omitempty"`
}

// Record is an input with its outputs and their scores.
type Record struct {
	Index       int            `json:"index"`
	ID          string         `json:"id"`
	Input       any            `json:"input"`
	Metadata    map[string]any `json:"metadata,omitempty"`
	Generations []Generation   `json:"generations"`
	// Partial marks a record that was stopped half way. It is kept so that resume need not
	// pay again for what it holds, and counts as not run.
	Partial bool `json:"partial,omitzero"`
	// Revision is set by the store, and grows with each write to the run's records.
	Revision int64 `json:"revision,omitzero"`
}

// HasErrors reports whether any generation or score failed.
func (r *Record) HasErrors() bool {
	return slices.ContainsFunc(r.Generations, func(g Generation) bool { return g.HasErrors() })
}

// Generation is one output of the task.
type Generation struct {
	Output any `json:"output"`
	// Error is why the task failed. A failed generation has no scores, but may keep its Output.
	Error    string         `json:"error,omitempty"`
	Metadata map[string]any `json:"metadata,omitempty"`
	// Call is nil for a recorded output.
	Call *Call `json:"call,omitzero"`
	// Scores are in the order of the run's evaluators.
	Scores []Score `json:"scores,omitempty"`
}

// HasErrors reports whether the task or any score failed.
func (g *Generation) HasErrors() bool {
	return g.Error != "" || slices.ContainsFunc(g.Scores, func(s Score) bool { return s.Error != "" })
}

// Call is what is known of the call behind an output or a score. A nil count or cost is unknown, never 0.
type Call struct {
	LatencyMS    float64  `json:"latency_ms"`
	InputTokens  *int64   `json:"input_tokens,omitzero"`
	OutputTokens *int64   `json:"output_tokens,omitzero"`
	Cost         *float64 `json:"cost,omitzero"`
	// Model is provider/model; empty if no model was called.
	Model        string `json:"model,omitempty"`
	FinishReason string `json:"finish_reason,omitempty"`
	Truncated    bool   `json:"truncated,omitzero"`
	Reasoning    string `json:"reasoning,omitempty"`
	// ToolCalls holds objects with id, name and arguments.
	ToolCalls []any `json:"tool_calls,omitempty"`
	// Cached marks a replay, with the original latency and cost.
	Cached bool `json:"cached,omitzero"`
}

// Score is one verdict of one evaluator: a value, an error, or a skip.
type Score struct {
	// Evaluator is the position in the run's Evaluators.
	Evaluator int `json:"evaluator"`
	// Item is the position in the evaluator's for_each list.
	Item int `json:"item,omitzero"`
	// Value is a number or a label for a run made from a spec, where a boolean is 1 or 0, and any JSON otherwise.
	Value     any    `json:"value"`
	Rationale string `json:"rationale,omitempty"`
	Error     string `json:"error,omitempty"`
	// Skipped marks a false `when`. It is counted, and is no score.
	Skipped bool `json:"skipped,omitzero"`
	// Dimensions has a label for each of the evaluator's Dimensions, or is nil if they could not be computed.
	Dimensions []string `json:"dimensions,omitempty"`
	// Metadata holds the user's keys and ExpectedKey, but not the dimensions.
	Metadata map[string]any `json:"metadata,omitempty"`
	// Call is set for a judge, an embedding or a command.
	Call *Call `json:"call,omitzero"`
}

// Failure is a failed generation or a missed or failed score, with what a reader needs to understand it.
type Failure struct {
	RecordIndex int    `json:"record_index"`
	RecordID    string `json:"record_id"`
	Generation  int    `json:"generation"`
	Input       any    `json:"input"`
	Output      any    `json:"output"`
	// Evaluator is empty where the task itself failed; Score then holds only the Error.
	Evaluator string `json:"evaluator,omitempty"`
	Score     Score  `json:"score"`
	// Explanation is set for a CEL scorer.
	Explanation *Explanation `json:"explanation,omitzero"`
}

// Explanation shows a scorer with the values of its parts.
type Explanation struct {
	Expression string `json:"expression"`
	Parts      []Part `json:"parts"`
}

// Part is a piece of an expression and its value, spelled as JSON, or its error.
type Part struct {
	Source string `json:"source"`
	Value  string `json:"value"`
}
