package result

// Verdict is what a run amounts to.
type Verdict string

// The verdicts. Incomplete outranks a missed goal.
const (
	VerdictPassed     Verdict = "passed"
	VerdictFailed     Verdict = "failed"
	VerdictIncomplete Verdict = "incomplete"
	VerdictUngated    Verdict = "ungated"
)

// Summary is a run's statistics, goals and verdict.
type Summary struct {
	Verdict Verdict `json:"verdict"`
	// Reasons says, a sentence each, why the verdict is incomplete.
	Reasons []string `json:"reasons,omitempty"`
	// Records counts the finished records.
	Records     int         `json:"records"`
	Generations Generations `json:"generations"`
	// Evaluators is keyed by name; the run has their order.
	Evaluators map[string]*EvaluatorSummary `json:"evaluators"`
	Goals      []GoalResult                 `json:"goals"`
}

// Generations counts the task's outputs.
type Generations struct {
	Total     int `json:"total"`
	Errors    int `json:"errors"`
	Truncated int `json:"truncated"`
	Cached    int `json:"cached"`
}

// EvaluatorSummary is one evaluator's figures.
type EvaluatorSummary struct {
	Scored  int `json:"scored"`
	Errors  int `json:"errors"`
	Skipped int `json:"skipped"`
	// Statistics is keyed by name. A nil figure is undefined, and meets no goal.
	Statistics map[string]*float64 `json:"statistics"`
}

// GoalResult is one goal and what came of it.
type GoalResult struct {
	Evaluator string `json:"evaluator"`
	// Statistic is empty for a run evaluator.
	Statistic string   `json:"statistic"`
	Goal      Goal     `json:"goal"`
	Actual    *float64 `json:"actual"`
	Passed    bool     `json:"passed"`
}
