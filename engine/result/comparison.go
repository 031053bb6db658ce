package result

// Change is what a comparison amounts to.
type Change string

// The changes, each outranking those below it.
const (
	ChangeIncomplete  Change = "incomplete"
	ChangeRegression  Change = "regression"
	ChangeImprovement Change = "improvement"
	ChangeNone        Change = "no_change"
)

// Comparison sets a candidate run against a baseline, with records paired by id.
type Comparison struct {
	Verdict Change `json:"verdict"`
	// Reasons says, a sentence each, why the verdict is incomplete.
	Reasons []string `json:"reasons,omitempty"`
	// Notes says what else differs between the runs, such as a scorer.
	Notes     []string    `json:"notes,omitempty"`
	Baseline  ComparedRun `json:"baseline"`
	Candidate ComparedRun `json:"candidate"`
	// Paired counts the records that both runs have.
	Paired int `json:"paired"`
	// Order names the evaluators that both runs have, in the candidate's order.
	Order      []string                        `json:"order"`
	Evaluators map[string]*EvaluatorComparison `json:"evaluators"`
}

// ComparedRun is one side of a comparison, with what it alone has.
type ComparedRun struct {
	RunID       string            `json:"run_id"`
	Name        string            `json:"name"`
	Spec        string            `json:"spec,omitempty"`
	Combination map[string]string `json:"combination,omitempty"`
	Records     int               `json:"records"`
	// Unpaired counts the records that the other side lacks, and UnpairedIDs has the first of them.
	Unpaired           int      `json:"unpaired"`
	UnpairedIDs        []string `json:"unpaired_ids,omitempty"`
	UnpairedEvaluators []string `json:"unpaired_evaluators,omitempty"`
}

// Difference is a paired test of two values for each record.
type Difference struct {
	Paired int `json:"paired"`
	// Baseline and Candidate are means over the paired records, and Delta is the second less the first.
	// They are nil with no pairs.
	Baseline  *float64 `json:"baseline"`
	Candidate *float64 `json:"candidate"`
	Delta     *float64 `json:"difference"`
	// Better and Worse count records.
	Better int `json:"better"`
	Worse  int `json:"worse"`
	// Interval is that of Delta.
	Interval *Interval `json:"interval"`
	// Test is "mcnemar", "sign" or "t".
	Test string `json:"test,omitempty"`
	// PValue is two-sided, and not corrected.
	PValue float64 `json:"p_value"`
	// Detectable is the smallest true change that this sample would show four times in five, if there is one.
	Detectable *float64 `json:"detectable,omitzero"`
	// Needed is how many pairs would show a true change of Delta four times in five; 0 if Delta is 0.
	Needed int `json:"needed,omitzero"`
}

// EvaluatorComparison is how one evaluator moved.
type EvaluatorComparison struct {
	Verdict Change `json:"verdict"`
	Difference
	// AdjustedP is PValue after Holm's correction for the number of evaluators. It decides the verdict.
	AdjustedP float64 `json:"adjusted_p_value"`
	// Direction is, for a between goal, the way towards the goal.
	Direction Direction `json:"direction"`
	// Matches means that the scores are labels, and what was compared is whether they equal the expected one.
	Matches bool `json:"matches,omitzero"`
	// ScorerChanged means that the two runs did not score in the same way.
	ScorerChanged bool `json:"scorer_changed,omitzero"`
	// Lost counts the shared records that only the baseline scored, and Gained those that only the candidate did.
	Lost   int `json:"lost"`
	Gained int `json:"gained"`
	// Worsened and Improved have the records that moved most.
	Worsened []Flip `json:"worsened,omitempty"`
	Improved []Flip `json:"improved,omitempty"`
	// Moved has the groups of the evaluator's dimensions that moved most surely, those that got worse first.
	Moved   []GroupChange `json:"moved,omitempty"`
	Display Display       `json:"display,omitzero"`
	File    string        `json:"file,omitempty"`
	Line    int           `json:"line,omitzero"`
}

// Flip is a record whose value changed.
type Flip struct {
	RecordID  string  `json:"record_id"`
	Baseline  float64 `json:"baseline"`
	Candidate float64 `json:"candidate"`
}

// GroupChange is how one label of a dimension moved. It points to a cause, and decides no verdict.
type GroupChange struct {
	Dimension string `json:"dimension"`
	Group     string `json:"group"`
	Difference
	// AdjustedP is corrected for the number of the evaluator's groups.
	AdjustedP float64 `json:"adjusted_p_value"`
}
