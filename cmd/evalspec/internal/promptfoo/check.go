package promptfoo

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/evalspec/evalspec/spec"
)

// method is how a check is scored. Checks with the same method can share an evaluator.
type method struct {
	// kind is llm-rubric, similar, or empty for an expression.
	kind string
	grader
	negated bool
	// ranged is set if the score is a number that is held to threshold.
	ranged    bool
	threshold float64
	weight    float64
	metric    string
}

// check is a converted assertion.
type check struct {
	method
	// scorer is an expression's CEL, and text a rubric or the text to be similar to.
	scorer string
	text   template
}

// maxScorerBytes stays under the length that an expression may have.
const maxScorerBytes = 50_000

// check converts an assertion with the value v, which may be a template if the assertion takes any text.
func (c *converter) check(a assertion, v any, testGrader *spec.Node) (converted check, err error) {
	converted.method = method{weight: a.weight, metric: a.metric}
	switch a.kind {
	case "llm-rubric", "similar", "similar:cosine":
		converted.kind, _, _ = strings.Cut(a.kind, ":")
		if list, _ := v.([]any); len(list) == 1 && converted.kind == "similar" {
			v = list[0]
		}
		if list, _ := v.([]any); len(list) > 1 {
			return converted, errors.New("it has several values")
		}
		if converted.text, err = someText(v, false); err != nil {
			return converted, err
		}
		converted.negated, converted.ranged = a.negated, a.threshold != nil || converted.kind == "similar"
		converted.threshold = *cmp.Or(a.threshold, new(0.75))
		if !converted.ranged && c.hasThresholds {
			// A test's score takes the grader's number, not its verdict.
			converted.ranged, converted.threshold = true, 0.5
		}
		converted.grader, err = c.grader(a.at, cmp.Or(a.grader, testGrader), converted.kind == "similar")
	default:
		if converted.scorer, err = c.scorer(a, v); len(converted.scorer) > maxScorerBytes {
			err = errors.New("its value is longer than an expression may be")
		}
	}
	return converted, err
}

// supported tells why an assertion cannot be converted, whatever its value.
func supported(a assertion) error {
	switch {
	case !convertedTypes().MatchString(a.kind):
		return errors.New("evalspec has no check that is sure to agree with it; write one in CEL or as a command")
	case a.unknownKey != "":
		return fmt.Errorf("it has `%s`", a.unknownKey)
	case a.weight < 0:
		return errors.New("its weight is negative")
	case tagStart().MatchString(a.metric):
		return errors.New("its metric is a template")
	}
	return nil
}

var convertedTypes = pattern(`^(i?contains(-any|-all)?|equals|starts-with|regex|is-json|llm-rubric|similar(:cosine)?|latency|cost)$`)
