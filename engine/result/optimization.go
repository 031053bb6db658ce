package result

// Outcome is what an optimization amounts to.
type Outcome string

// The outcomes.
const (
	// OutcomeSuccess is a significant gain on the holdout, with every goal met.
	OutcomeSuccess Outcome = "success"
	// OutcomeBestAttempt is a gain that is not significant, or that still misses a goal.
	OutcomeBestAttempt Outcome = "best_attempt"
	OutcomeNoChange    Outcome = "no_change"
	// OutcomeIncomplete is a search that stopped early, and can be resumed.
	OutcomeIncomplete Outcome = "incomplete"
)

// Optimization is a search for better params: what it tried, and what that proved.
type Optimization struct {
	// ID is also the Group of its runs, and the id of the first.
	ID        string  `json:"optimization_id"`
	Name      string  `json:"name"`
	Spec      string  `json:"spec"`
	Algorithm string  `json:"algorithm"`
	Verdict   Outcome `json:"verdict"`
	// Reasons says, a sentence each, why the verdict is not success. Notes says what else a reader should know.
	Reasons []string   `json:"reasons,omitempty"`
	Notes   []string   `json:"notes,omitempty"`
	Splits  SplitSizes `json:"splits"`
	// Candidates is the trajectory. The first is the baseline.
	Candidates []*Candidate `json:"candidates"`
	// Winner is the number of the candidate that met the baseline on the holdout, if any did.
	Winner *int `json:"winner"`
	// Gain is the paired test of the objective there.
	Gain *Difference `json:"gain"`
	// TaskCalls counts the generations of all its runs, and MutatorCalls the answers of the mutator.
	TaskCalls    int `json:"task_calls"`
	MutatorCalls int `json:"mutator_calls"`
	// Written lists the files that the winner was put into.
	Written []string `json:"written,omitempty"`
	// URL is its page on the server that it was uploaded to.
	URL         string `json:"url,omitempty"`
	UploadError string `json:"upload_error,omitempty"`
}

// SplitSizes counts the records of each split.
type SplitSizes struct {
	Feedback   int `json:"feedback"`
	Validation int `json:"pareto"`
	Holdout    int `json:"holdout"`
}

// Resolution is what a search made of a candidate. It is empty until then.
type Resolution string

// The resolutions, as the evaluations API's console knows them.
const (
	ResolvedBaseline Resolution = "baseline"
	ResolvedAccepted Resolution = "accepted"
	ResolvedRejected Resolution = "rejected"
)

// Candidate is one set of values for the tuned params.
type Candidate struct {
	// Number is its position in the trajectory.
	Number     int            `json:"number"`
	Parent     *int           `json:"parent"`
	Params     map[string]any `json:"params"`
	Hypothesis string         `json:"hypothesis,omitempty"`
	Resolution Resolution     `json:"resolution,omitempty"`
	// Reason says why it was rejected.
	Reason string `json:"reason,omitempty"`
	// Score is its objective on the records that candidates are ranked on, if it got that far.
	Score *float64 `json:"score"`
	// Runs are in the order in which they were made.
	Runs []Observation `json:"runs"`
}

// The records that a candidate's run can cover, as the evaluations API names them.
const (
	// OnFeedback is a minibatch.
	OnFeedback   = "feedback"
	OnValidation = "pareto"
	// OnAll is all but the holdout.
	OnAll     = "all"
	OnHoldout = "holdout"
)

// Observation is one run of a candidate.
type Observation struct {
	On      string  `json:"on"`
	RunID   string  `json:"run_id"`
	Records int     `json:"records"`
	Score   float64 `json:"score"`
	// Errors counts the records that have one.
	Errors  int     `json:"errors"`
	Verdict Verdict `json:"verdict"`
}
