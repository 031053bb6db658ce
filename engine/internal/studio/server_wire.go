package studio

import "github.com/evalspec/evalspec/engine/result"

// RunFilter is the body of a search for runs on evalspec's own server. Its zero value selects all.
type RunFilter struct {
	// Name is a part of the run's name, in either case.
	Name    string        `json:"name,omitempty"`
	Status  result.Status `json:"status,omitempty"`
	Tags    []string      `json:"tags,omitempty"`
	TrialID string        `json:"optimization_trial_id,omitempty"`
}

// RecordFilter selects the records that meet all its conditions, on evalspec's own server.
// The conditions from Evaluator on must all hold for one and the same score.
type RecordFilter struct {
	// Text is looked for, in either case, in the id, the input, the outputs, the rationales and the errors.
	Text string `json:"text,omitempty"`
	// Errors selects the records that have an error, or those that have none.
	Errors *bool `json:"errors,omitzero"`

	Evaluator string   `json:"evaluator,omitempty"`
	Min       *float64 `json:"min,omitzero"`
	Max       *float64 `json:"max,omitzero"`
	Label     *string  `json:"label,omitzero"`
	// Passed selects the scores that pass, or those that miss.
	Passed     *bool             `json:"passed,omitzero"`
	Dimensions map[string]string `json:"dimensions,omitempty"`
}

// ComputedStatistics answers a request for statistics. Summary has what the API's figures leave out.
type ComputedStatistics struct {
	Figures
	Summary *result.Summary `json:"summary"`
}

// JudgedRun is a Run with evalspec's verdict, which also tells an incomplete run from one that missed a goal.
type JudgedRun struct {
	Run
	Verdict result.Verdict `json:"verdict,omitempty"`
	Reasons []string       `json:"reasons,omitempty"`
}

// JudgedRunList is a page of runs.
type JudgedRunList struct {
	Runs Page[JudgedRun] `json:"runs"`
}
