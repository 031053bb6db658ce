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
	// Usage covers the task and the judges. It is nil if no model was called.
	Usage *Usage `json:"usage,omitzero"`
	// Causes has the commonest errors, most frequent first.
	Causes []Cause `json:"error_causes,omitempty"`
}

// Generations counts the task's outputs.
type Generations struct {
	Total     int `json:"total"`
	Errors    int `json:"errors"`
	Truncated int `json:"truncated"`
	Cached    int `json:"cached"`
	// LatencyMS is the mean over the calls that succeeded.
	LatencyMS *float64 `json:"latency_ms,omitzero"`
}

// Mixed is the kind of scores that are not all numbers, all strings or all JSON booleans. Only a summary has it.
const Mixed ScoreKind = "mixed"

// EvaluatorSummary is one evaluator's figures, over the run or over one group of a dimension.
type EvaluatorSummary struct {
	// Kind is what the scores turned out to be: Numbers, Labels, Mixed, or empty if there are none.
	Kind    ScoreKind `json:"kind,omitempty"`
	Scored  int       `json:"scored"`
	Errors  int       `json:"errors"`
	Skipped int       `json:"skipped"`
	// Passed and Failed count the scores that could be judged, which a number with no goal cannot.
	Passed int `json:"passed"`
	Failed int `json:"failed"`
	// Statistics is keyed by name. A nil figure is undefined, and meets no goal. A statistic with Per
	// gives the number of groups that miss; inside a group of that dimension it gives the group's own figure.
	Statistics map[string]*float64 `json:"statistics"`
	// Mean is the average of numbers, or the share of labels that equal the expected one.
	Mean *float64 `json:"mean,omitzero"`
	// Interval and StandardError are those of Mean, with the record as the unit.
	Interval      *Interval `json:"interval,omitzero"`
	StandardError *float64  `json:"standard_error,omitzero"`

	// The fields below are not set for a group.

	// Unscored counts the outputs that had nothing to score, as when a for_each list is empty.
	Unscored int `json:"unscored,omitzero"`
	// Dimensions is keyed by dimension, then by label.
	Dimensions map[string]map[string]*EvaluatorSummary `json:"dimensions,omitempty"`
	Histogram  []Bin                                   `json:"histogram,omitempty"`
	// Frequencies and Modes hold at most the 1,000 commonest labels.
	Frequencies map[string]int `json:"frequencies,omitempty"`
	Modes       []string       `json:"modes,omitempty"`
	// Excluded counts the scores that classification left out because they have no expected label.
	Excluded  int        `json:"excluded,omitzero"`
	Confusion *Confusion `json:"confusion_matrix,omitzero"`
	// Usage is the share of a judge or an embedding.
	Usage *Usage `json:"usage,omitzero"`
}

// Interval is a 95% confidence interval: its low end, then its high end.
type Interval [2]float64

// Bin counts the scores from From up to, but not including, To. The two are equal if all scores are.
type Bin struct {
	From  float64 `json:"from"`
	To    float64 `json:"to"`
	Count int     `json:"count"`
}

// Confusion counts pairs of labels, with the expected one as the row.
type Confusion struct {
	Labels []string `json:"labels"`
	Matrix [][]int  `json:"matrix"`
}

// Usage totals model calls, cached ones included. A total is nil if any call's part of it is unknown.
type Usage struct {
	Calls        int      `json:"calls"`
	Cached       int      `json:"cached"`
	InputTokens  *int64   `json:"input_tokens"`
	OutputTokens *int64   `json:"output_tokens"`
	Cost         *float64 `json:"cost"`
	// Spent is the cost of the calls that the cache did not answer.
	Spent *float64 `json:"spent"`
	// KnownTokens and KnownCost total the parts that are known, and so are lower bounds.
	KnownTokens int64   `json:"known_tokens"`
	KnownCost   float64 `json:"known_cost"`
}

// Cause is a set of errors with alike messages.
type Cause struct {
	// Evaluator is empty for the task.
	Evaluator string `json:"evaluator,omitempty"`
	Count     int    `json:"count"`
	// Message and RecordID are those of the first record that has it.
	Message  string `json:"message"`
	RecordID string `json:"record_id"`
}

// GoalResult is one goal and what came of it.
type GoalResult struct {
	Evaluator string `json:"evaluator"`
	// Statistic is empty for a run evaluator.
	Statistic string `json:"statistic"`
	Goal      Goal   `json:"goal"`
	// Actual is, with Per, the number of groups that miss.
	Actual *float64 `json:"actual"`
	Passed bool     `json:"passed"`
	// Undecided says why the goal can be called neither met nor missed. Passed is then false.
	Undecided string `json:"undecided,omitempty"`
	Per       string `json:"per,omitempty"`
	// Groups counts the groups that had enough scores, and Worst has the first few that miss, furthest first.
	Groups int           `json:"groups,omitzero"`
	Worst  []GroupFigure `json:"worst,omitempty"`
}

// Name is evaluator.statistic, or a run evaluator's own name.
func (g GoalResult) Name() string {
	if g.Statistic == "" {
		return g.Evaluator
	}
	return g.Evaluator + "." + g.Statistic
}

// Missed reports whether the goal was judged and not met.
func (g GoalResult) Missed() bool { return !g.Passed && g.Undecided == "" }

// GroupFigure is a statistic's value for one record, or for one label of a dimension.
type GroupFigure struct {
	Group  string  `json:"group"`
	Scored int     `json:"scored"`
	Actual float64 `json:"actual"`
}
