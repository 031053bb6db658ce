package stats

import (
	"cmp"
	"math"
	"slices"

	"github.com/evalspec/evalspec/engine/result"
	"github.com/evalspec/evalspec/spec/value"
)

// Passes reports whether one score is a pass: it meets the evaluator's goal, else is true, else equals its
// expected label. judged is false for an error, a skip, and a score with nothing to hold it to, such as a latency with no goal.
func Passes(e *result.Evaluator, s *result.Score) (met, judged bool) {
	if s.Skipped || errorOf(s) != "" {
		return false, false
	}
	r := rulesOf(e)
	return r.passes(s)
}

// rules is how one evaluator's scores are read.
type rules struct {
	goal *result.Goal
	// classifies means that every score is a label, whatever its type.
	classifies bool
	// booleans means that 1 and 0 stand for true and false; truthPasses, that true is a pass.
	booleans, truthPasses bool
	// mayBeBooleans marks a spec's scorer of unknown type, which is taken for a boolean one if it gives only 1 and 0.
	mayBeBooleans bool
	expectedKey   string
}

func rulesOf(e *result.Evaluator) rules {
	countsPasses := declares(e, Pass)
	r := rules{
		goal:        e.Goal,
		classifies:  declares(e, Label),
		booleans:    e.Kind == result.Booleans || countsPasses,
		truthPasses: countsPasses || DirectionOf(e) == result.Maximize,
		expectedKey: result.ExpectedKey,
	}
	r.mayBeBooleans = e.Kind == "" && e.Fingerprint != "" && e.Goal == nil && !r.booleans && !r.classifies
	if r.classifies {
		r.expectedKey = cmp.Or(e.Statistics[0].ExpectedKey, r.expectedKey)
		r.booleans = r.booleans || e.Kind == "" && slices.ContainsFunc(e.Statistics, namesTruth)
	}
	return r
}

// namesTruth tells that a scorer of unknown type gives booleans, which its stored 1s and 0s cannot.
func namesTruth(s result.Statistic) bool {
	isTruth := func(label string) bool { return label == "true" || label == "false" }
	return s.PositiveLabel != nil && isTruth(*s.PositiveLabel) || slices.ContainsFunc(s.Labels, isTruth)
}

func (r *rules) passes(s *result.Score) (met, judged bool) {
	x, isNumber := value.Number(s.Value)
	truth, isBoolean := s.Value.(bool)
	if isBoolean {
		x = oneIf(truth)
	}
	switch {
	case r.classifies || !isNumber && !isBoolean:
		expected := s.Metadata[r.expectedKey]
		return expected != nil && r.label(expected) == r.label(s.Value), expected != nil
	case r.goal != nil:
		return r.goal.Met(x), true
	case r.truthPasses && (isBoolean || (r.booleans || r.mayBeBooleans) && (x == 0 || x == 1)):
		return x == 1, true
	}
	return false, false
}

// label spells a predicted or an expected value as a class. A stored boolean is 1 or 0, and must still equal an expected true or false.
func (r *rules) label(v any) string {
	text, _ := value.Text(v) // fails only for what errorOf has caught
	switch {
	case r.booleans && text == "1":
		return "true"
	case r.booleans && text == "0":
		return "false"
	}
	return text
}

// errorOf is a score's error. A run that arrived over HTTP can hold values that a spec's run would have refused.
func errorOf(s *result.Score) string {
	if s.Error != "" {
		return s.Error
	}
	switch v := s.Value.(type) {
	case nil:
		return "the score is null"
	case float64:
		if finite(v) {
			return ""
		}
		return "the score is not a finite number"
	}
	return ""
}

func finite(x float64) bool { return math.Abs(x) <= math.MaxFloat64 }

// figure is x, or nil where the arithmetic gave no number, as for 0/0 or an overflow.
func figure(x float64) *float64 {
	if !finite(x) {
		return nil
	}
	return &x
}

func ratio(part, whole int) float64 { return float64(part) / float64(whole) }

func oneIf(b bool) float64 {
	if b {
		return 1
	}
	return 0
}
