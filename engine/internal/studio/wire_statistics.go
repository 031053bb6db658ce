package studio

// Figures are the statistics and goals of a run, a record or a generation, by evaluator name.
type Figures struct {
	Statistics  map[string]Statistics `json:"statistics"`
	GoalResults map[string]GoalResult `json:"goal_results"`
}

// The types of Statistics and of StatisticValue.
const (
	TypeNumeric     = "numeric"
	TypeCategorical = "categorical"
	TypeUnsupported = "unsupported"
	TypeScalar      = "scalar"
)

// Statistics are one evaluator's figures. Type says which fields apply.
type Statistics struct {
	Type   string           `json:"type"`
	Count  int              `json:"count"`
	Values []StatisticValue `json:"values,omitzero"`

	// Numeric.
	SampleCount int      `json:"sample_count,omitzero"`
	Avg         *float64 `json:"avg,omitzero"`
	Min         *float64 `json:"min,omitzero"`
	Max         *float64 `json:"max,omitzero"`
	Std         *float64 `json:"std,omitzero"`

	// Categorical. The SDK requires the first two, so they are empty there rather than nil.
	Frequencies     map[string]int   `json:"frequencies,omitzero"`
	Mode            []string         `json:"mode,omitzero"`
	ExcludedCount   int              `json:"excluded_count,omitzero"`
	ConfusionMatrix *ConfusionMatrix `json:"confusion_matrix,omitzero"`
}

// StatisticValue is one declared statistic. A nil Value is undefined.
type StatisticValue struct {
	Type  string   `json:"type"`
	ID    string   `json:"id"`
	Value *float64 `json:"value"`
}

// ConfusionMatrix has a row for each expected label and a column for each predicted one.
type ConfusionMatrix struct {
	Labels []string `json:"labels"`
	Matrix [][]int  `json:"matrix"`
}

// GoalResult is what came of one evaluator's goals.
type GoalResult struct {
	Passed  *bool            `json:"passed"`
	Results []GoalResultItem `json:"results"`
}

// GoalResultItem is what came of one goal.
type GoalResultItem struct {
	Metric    string   `json:"metric"`
	Operator  string   `json:"operator"`
	Target    *float64 `json:"target"`
	TargetMin *float64 `json:"target_min"`
	TargetMax *float64 `json:"target_max"`
	Actual    float64  `json:"actual"`
	Passed    bool     `json:"passed"`
}
