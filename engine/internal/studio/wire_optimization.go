package studio

import "github.com/evalspec/evalspec/engine/result"

// OptimizationRequest creates an optimization, which starts as running.
type OptimizationRequest struct {
	ProjectSlug    string `json:"project_slug"`
	EvaluationSlug string `json:"evaluation_slug,omitempty"`
	OptimizationSettings
}

// OptimizationSettings describe a search. Source is sdk or workflow.
type OptimizationSettings struct {
	Name                string         `json:"name,omitempty"`
	Description         string         `json:"description,omitempty"`
	Steer               string         `json:"steer,omitempty"`
	Algorithm           string         `json:"algorithm"`
	Source              string         `json:"source"`
	Tags                []string       `json:"tags"`
	WorkflowExecutionID string         `json:"workflow_execution_id,omitempty"`
	WorkflowRunID       string         `json:"workflow_run_id,omitempty"`
	ObjectiveSpec       map[string]any `json:"objective_spec,omitempty"`
}

// OptimizationPatch is an optimization's heartbeat or its end.
type OptimizationPatch struct {
	Status  result.Status  `json:"status"`
	Outcome map[string]any `json:"outcome,omitzero"`
}

// Optimization is a stored search.
type Optimization struct {
	Entity
	Sharing
	OptimizationSettings
	ProjectID    string         `json:"project_id,omitempty"`
	EvaluationID string         `json:"evaluation_id,omitempty"`
	Status       result.Status  `json:"status"`
	Outcome      map[string]any `json:"outcome,omitzero"`
}

// OptimizationList is a page of optimizations.
type OptimizationList struct {
	Optimizations Page[Optimization] `json:"optimizations"`
}

// TrialRequest creates a trial: one candidate of an optimization.
type TrialRequest struct {
	Key           string         `json:"algorithm_trial_key"`
	Status        result.Status  `json:"status,omitempty"`
	ParentTrialID string         `json:"parent_trial_id,omitempty"`
	Hypothesis    string         `json:"hypothesis,omitempty"`
	Resolution    string         `json:"resolution,omitempty"`
	Metadata      map[string]any `json:"metadata"`
}

// TrialPatch changes the fields that it has.
type TrialPatch struct {
	Status     result.Status  `json:"status,omitempty"`
	Resolution *string        `json:"resolution,omitzero"`
	Hypothesis *string        `json:"hypothesis,omitzero"`
	Metadata   map[string]any `json:"metadata,omitzero"`
}

// Trial is a stored trial.
type Trial struct {
	Entity
	Meta
	OptimizationID string        `json:"optimization_id"`
	Key            string        `json:"algorithm_trial_key"`
	Status         result.Status `json:"status"`
	ParentTrialID  string        `json:"parent_trial_id,omitempty"`
	Hypothesis     string        `json:"hypothesis,omitempty"`
	Resolution     string        `json:"resolution,omitempty"`
}

// TrialList is a page of trials.
type TrialList struct {
	Trials Page[Trial] `json:"trials"`
}

// TrialRunPatch records the objective that a trial's run reached.
type TrialRunPatch struct {
	Score float64 `json:"score"`
}
