package result

import (
	"errors"
	"fmt"

	"github.com/go-json-experiment/json"
)

// Direction says which way a score is better.
type Direction string

// The directions.
const (
	Maximize Direction = "maximize"
	Minimize Direction = "minimize"
)

// ScoreKind is what an evaluator's scores are known to be before the run.
type ScoreKind string

// The kinds. The empty one means that only the scores themselves can tell.
const (
	Booleans ScoreKind = "boolean"
	Numbers  ScoreKind = "number"
	Labels   ScoreKind = "label"
)

// Evaluator declares a metric. A run evaluator uses only the fields that make sense for one score.
type Evaluator struct {
	Name        string    `json:"name"`
	Description string    `json:"description,omitempty"`
	Tags        []string  `json:"tags,omitempty"`
	Kind        ScoreKind `json:"kind,omitempty"`
	// NumScores is the most scores that one generation can get: the for_each bound times the repeats.
	NumScores int `json:"num_scores,omitzero"`
	// Goal marks each score as met or missed, and gates the mean.
	Goal *Goal `json:"goal,omitzero"`
	// Statistics is nil for the default list.
	Statistics []Statistic `json:"statistics,omitzero"`
	// Dimensions names the entries of each Score's Dimensions.
	Dimensions []string  `json:"dimensions,omitempty"`
	Weight     float64   `json:"weight"`
	Direction  Direction `json:"direction,omitempty"`
	MinValue   *float64  `json:"min_value,omitzero"`
	MaxValue   *float64  `json:"max_value,omitzero"`
	Display    Display   `json:"display,omitzero"`
	// Fingerprint changes when the way of scoring does, so that a comparison can say so.
	Fingerprint string `json:"fingerprint,omitempty"`
	// File and Line locate the evaluator in its spec, for annotations.
	File string `json:"file,omitempty"`
	Line int    `json:"line,omitzero"`
}

// Display says how reports print a number.
type Display struct {
	Format   string `json:"format,omitempty"` // number, percent or integer
	Unit     string `json:"unit,omitempty"`
	Decimals *int   `json:"decimals,omitzero"`
}

// PerRecord is the Statistic.Per that groups by record rather than by a dimension.
const PerRecord = "record"

// Statistic declares one figure over an evaluator's scores.
type Statistic struct {
	ID string `json:"id"` // avg, p95, pass@2, f1_macro, ...
	// Name is the figure's key in a summary. It is the ID unless the spec gives one.
	Name string `json:"name"`
	Goal *Goal  `json:"goal,omitzero"`
	// Per makes the goal hold for every group of at least MinCount scores.
	Per           string   `json:"per,omitempty"`
	MinCount      int      `json:"min_count,omitzero"`
	PositiveLabel *string  `json:"positive_label,omitzero"`
	Labels        []string `json:"labels,omitzero"`
	// ExpectedKey is the score metadata that holds the truth; empty means ExpectedKey's default.
	ExpectedKey string `json:"expected_key,omitempty"`
}

// Goal is a closed interval with at least one end.
type Goal struct {
	Min *float64 `json:"min,omitzero"`
	Max *float64 `json:"max,omitzero"`
}

// Met reports whether x lies in the interval.
func (g Goal) Met(x float64) bool {
	return (g.Min == nil || x >= *g.Min) && (g.Max == nil || x <= *g.Max)
}

func (g Goal) String() string {
	switch {
	case g.Max == nil:
		return fmt.Sprintf("≥ %v", *g.Min)
	case g.Min == nil:
		return fmt.Sprintf("≤ %v", *g.Max)
	}
	return fmt.Sprintf("%v to %v", *g.Min, *g.Max)
}

// UnmarshalJSON refuses a goal with neither end, which everything would meet.
func (g *Goal) UnmarshalJSON(data []byte) error {
	type plain Goal
	if err := json.Unmarshal(data, (*plain)(g)); err != nil {
		return err
	}
	if g.Min == nil && g.Max == nil {
		return errors.New("a goal needs a min or a max")
	}
	return nil
}
