// Package stats turns scores into figures, goals and verdicts, and compares runs.
// Its results do not depend on the order in which records arrive.
package stats

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/evalspec/evalspec/engine/result"
)

// Family is what a statistic is computed from.
type Family int

// The families. Label statistics cannot be mixed with the others.
const (
	Numeric Family = iota // the scores as numbers
	Pass                  // whether each generation passed
	Label                 // pairs of a predicted and an expected label
)

// Info is what a statistic's id means.
type Info struct {
	Family Family
	// Kind is the id without its parameter, and the API's name where it has one:
	// avg, percentile, pass@, pass^, f1, ...
	Kind       string
	Percentile float64
	// K is the number of generations that pass@k and pass^k draw.
	K int
	// Average is macro, micro, weighted or empty.
	Average            string
	NeedsPositiveLabel bool
	// InAPI reports whether Mistral's evaluations API computes it too.
	InAPI bool
}

// IDs lists the ids, with examples for those that take a number.
func IDs() []string {
	ids := []string{"avg", "sum", "min", "max", "std", "count", "p50", "p95", "p99", "pass_rate", "pass@2", "pass^2", "accuracy", "kappa"}
	for _, kind := range []string{"precision", "recall", "f1"} {
		ids = append(ids, kind, kind+"_macro", kind+"_micro", kind+"_weighted")
	}
	return ids
}

// Parse reads a statistic's id.
func Parse(id string) (Info, error) {
	switch id {
	case "avg", "sum", "min", "max", "std", "count":
		return Info{Family: Numeric, Kind: id, InAPI: true}, nil
	case "pass_rate":
		return Info{Family: Pass, Kind: id}, nil
	case "accuracy", "kappa":
		return Info{Family: Label, Kind: id}, nil
	case "precision", "recall", "f1":
		return Info{Family: Label, Kind: id, NeedsPositiveLabel: true, InAPI: true}, nil
	}
	kind, average, _ := strings.Cut(id, "_")
	switch {
	case slices.Contains([]string{"precision", "recall", "f1"}, kind) && slices.Contains([]string{"macro", "micro", "weighted"}, average):
		return Info{Family: Label, Kind: kind, Average: average, InAPI: true}, nil
	case strings.HasPrefix(id, "pass@"), strings.HasPrefix(id, "pass^"):
		kind, digits := id[:len("pass@")], id[len("pass@"):]
		k, err := strconv.Atoi(digits)
		if err != nil || k < 1 || strconv.Itoa(k) != digits {
			return Info{}, fmt.Errorf("`%s` needs a whole number of at least 1, as in `%s2`", id, kind)
		}
		return Info{Family: Pass, Kind: kind, K: k}, nil
	case len(id) > 1 && id[0] == 'p' && strings.Trim(id[1:], "0123456789.") == "":
		p, err := strconv.ParseFloat(id[1:], 64)
		if err != nil || p > 100 {
			return Info{}, fmt.Errorf("`%s` is not a percentile from `p0` to `p100`", id)
		}
		// The API derives the id from the number, so another spelling would not find its figure.
		if plain := "p" + strconv.FormatFloat(p, 'f', -1, 64); plain != id {
			return Info{}, fmt.Errorf("the percentile `%s` is written `%s`", id, plain)
		}
		return Info{Family: Numeric, Kind: "percentile", Percentile: p, InAPI: true}, nil
	}
	return Info{}, fmt.Errorf("unknown statistic `%s`", id)
}

// Effective lists an evaluator's statistics under the names that they have in its summary: those declared
// or the default ones, then avg (not for labels) and count. Those two names always mean the plain figures,
// so an unnamed `avg: {per: node}` is called avg_per_node. A statistic with Per and no goal takes the evaluator's.
func Effective(e *result.Evaluator) []result.Statistic {
	list := slices.Clone(e.Statistics)
	for i := range list {
		s := &list[i]
		if s.Name == "" || s.Name == "avg" || s.Name == "count" {
			s.Name = s.ID
		}
		if s.Per != "" && (s.Name == "avg" || s.Name == "count") {
			s.Name += "_per_" + s.Per
		}
		if s.Per != "" && s.Goal == nil {
			s.Goal = e.Goal
		}
	}
	always := []string{"avg", "count"}
	switch {
	case e.Kind == result.Labels || declares(e, Label):
		always = []string{"count"}
	case e.Statistics == nil:
		always = []string{"avg", "min", "max", "std", "count"}
	}
	for _, id := range always {
		if !slices.ContainsFunc(list, func(s result.Statistic) bool { return s.Name == id }) {
			list = append(list, result.Statistic{ID: id, Name: id})
		}
	}
	return list
}

func declares(e *result.Evaluator, family Family) bool {
	return slices.ContainsFunc(e.Statistics, func(s result.Statistic) bool {
		info, err := Parse(s.ID)
		return err == nil && info.Family == family
	})
}

// DirectionOf says which way an evaluator's scores are better: as declared, else down for a goal with only an upper end.
func DirectionOf(e *result.Evaluator) result.Direction {
	if e.Direction != "" {
		return e.Direction
	}
	goal := leadingGoal(e)
	if goal != nil && goal.Min == nil {
		return result.Minimize
	}
	return result.Maximize
}

// leadingGoal is the evaluator's goal, else the first one on a statistic that rises with the scores.
func leadingGoal(e *result.Evaluator) *result.Goal {
	if e.Goal != nil {
		return e.Goal
	}
	for _, s := range e.Statistics {
		info, err := Parse(s.ID)
		if err == nil && s.Goal != nil && info.Family != Label && info.Kind != "std" && info.Kind != "count" {
			return s.Goal
		}
	}
	return nil
}

// InUnitOfScores reports whether an evaluator's statistic of this name lies among its scores, as a mean does and a count does not.
func InUnitOfScores(e *result.Evaluator, name string) bool {
	return slices.ContainsFunc(Effective(e), func(s result.Statistic) bool {
		info, _ := Parse(s.ID)
		return s.Name == name && slices.Contains([]string{"avg", "min", "max", "percentile"}, info.Kind)
	})
}
