package page

import "net/url"

// The query parameters of a run's records. A dimension's is DimensionPrefix and its name.
const (
	TextParam       = "q"
	EvaluatorParam  = "evaluator"
	OutcomeParam    = "outcome"
	MinParam        = "min"
	MaxParam        = "max"
	LabelParam      = "label"
	DimensionPrefix = "by."
)

// The values of OutcomeParam.
const (
	Missed   = "missed"
	Passed   = "passed"
	Errors   = "errors"
	NoErrors = "no-errors"
)

// EmptyLabel stands for a label with no text, on the page and in a query.
const EmptyLabel = `""`

// SortParam names the metric by which a run's heat maps are ordered.
const SortParam = "sort"

// RunURL is the address of a run's view.
func RunURL(runID string) string { return "/runs/" + url.PathEscape(runID) }

// WithQuery adds a query to a path, unless it is empty.
func WithQuery(path string, query url.Values) string {
	if len(query) == 0 {
		return path
	}
	return path + "?" + query.Encode()
}
