package studio

import "github.com/evalspec/evalspec/engine/result"

// The operators of a Goal.
const (
	OperatorGTE     = "gte"
	OperatorLTE     = "lte"
	OperatorBetween = "between"
)

// Goal is a gate. Metric names the statistic that an evaluator's own goal gates; empty is avg.
type Goal struct {
	Operator string   `json:"operator,omitempty"`
	Value    *float64 `json:"value,omitzero"`
	Min      *float64 `json:"min,omitzero"`
	Max      *float64 `json:"max,omitzero"`
	Metric   string   `json:"metric,omitempty"`
}

// StatisticSpec declares a statistic. Kind is avg, sum, min, max, std, count, percentile, precision, recall or f1.
type StatisticSpec struct {
	Kind          string   `json:"kind"`
	Percentile    *float64 `json:"percentile,omitzero"`
	PositiveLabel *string  `json:"positive_label,omitzero"`
	Average       string   `json:"average,omitempty"`
	ExpectedKey   string   `json:"expected_key,omitempty"`
	Labels        []string `json:"labels,omitzero"`
	Goal          *Goal    `json:"goal,omitzero"`
}

// RunEvaluatorRequest declares a metric with one score for the whole run.
type RunEvaluatorRequest struct {
	Name        string           `json:"name"`
	Description string           `json:"description,omitempty"`
	Tags        []string         `json:"tags"`
	Goal        *Goal            `json:"goal,omitzero"`
	Direction   result.Direction `json:"direction,omitempty"`
	MinValue    *float64         `json:"min_value,omitzero"`
	MaxValue    *float64         `json:"max_value,omitzero"`
}

// EvaluatorRequest declares a metric that scores generations.
type EvaluatorRequest struct {
	RunEvaluatorRequest
	NumScores     int   `json:"num_scores"`
	AggregateGoal *Goal `json:"aggregate_goal,omitzero"`
	// Statistics is nil for the default list, and empty for none.
	Statistics []StatisticSpec `json:"statistics,omitzero"`
	// Weight is 1 if absent.
	Weight *float64 `json:"weight,omitzero"`
}

// Evaluator is a declared evaluator or run evaluator.
type Evaluator struct {
	Entity
	EvaluatorRequest
}

// RunRequest creates a run.
type RunRequest struct {
	Name           string                `json:"name,omitempty"`
	Description    string                `json:"description,omitempty"`
	Tags           []string              `json:"tags"`
	Metadata       map[string]any        `json:"metadata"`
	RunInfo        map[string]any        `json:"run_info,omitempty"`
	DatasetID      string                `json:"dataset_id,omitempty"`
	NumGenerations int                   `json:"num_generations"`
	Evaluators     []EvaluatorRequest    `json:"evaluators"`
	RunEvaluators  []RunEvaluatorRequest `json:"run_evaluators"`
	System         *System               `json:"system,omitzero"`
	TrialID        string                `json:"optimization_trial_id,omitempty"`
	Observation    string                `json:"optimization_observation_type,omitempty"`
	TrialMetadata  map[string]any        `json:"optimization_metadata,omitempty"`
	// Status is pending or running. A run created without one is completed.
	Status result.Status `json:"status,omitempty"`
}

// System is the thing under test.
type System struct {
	Name   string         `json:"name"`
	Params map[string]any `json:"params"`
}

// RunPatch changes the fields that it has.
type RunPatch struct {
	Status   result.Status  `json:"status,omitempty"`
	Metadata map[string]any `json:"metadata,omitzero"`
}

// EvaluatorsRequest adds evaluators to a run, or replaces those of the same names.
type EvaluatorsRequest struct {
	Evaluators    []EvaluatorRequest    `json:"evaluators"`
	RunEvaluators []RunEvaluatorRequest `json:"run_evaluators"`
}

// RunScoresRequest adds or replaces run scores.
type RunScoresRequest struct {
	Scores []ScoreRequest `json:"scores"`
}

// Run is a stored run.
type Run struct {
	Entity
	Meta
	Sharing
	Figures
	EvaluationID   string         `json:"evaluation_id,omitempty"`
	Name           string         `json:"name"`
	Description    string         `json:"description,omitempty"`
	Tags           []string       `json:"tags"`
	NumGenerations int            `json:"num_generations"`
	RunInfo        map[string]any `json:"run_info,omitempty"`
	DatasetID      string         `json:"dataset_id,omitempty"`
	// Status is empty on a server that predates it.
	Status        result.Status    `json:"status,omitempty"`
	Evaluators    []Evaluator      `json:"evaluators"`
	RunEvaluators []Evaluator      `json:"run_evaluators"`
	System        *System          `json:"system"`
	Passed        *bool            `json:"passed"`
	RunScores     map[string]Score `json:"run_scores"`
}

// RunList is a page of runs.
type RunList struct {
	Runs Page[Run] `json:"runs"`
}
