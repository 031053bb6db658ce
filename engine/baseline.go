package engine

import (
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/evalspec/evalspec/engine/result"
	"github.com/evalspec/evalspec/spec"
)

// Subject is what a run evaluates: a spec, and a combination of its matrix.
type Subject struct {
	Spec        string
	Combination map[string]string
}

// Subject says which runs of other commands this one can be compared with.
func (r *Run) Subject() Subject { return Subject{r.Spec, r.Combination} }

// Subject is that of the plan's runs.
func (p *Plan) Subject() Subject { return Subject{p.Spec, p.Combination} }

func (s Subject) String() string { return s.Spec + result.CombinationSuffix(s.Combination) }

// Pair finds each candidate's baseline in a group of runs. One run on each side is paired whatever their subjects.
// A candidate that is new gets nil, and each run on one side only gets a warning. With no pair at all, the error is a *UsageError.
func Pair(baselines []*Run, candidates []Subject) (paired []*Run, unpaired spec.Diagnostics, err error) {
	if len(baselines) == 1 && len(candidates) == 1 {
		return baselines, nil, nil
	}
	paired = make([]*Run, len(candidates))
	// The same spec has another path if it was run from another folder.
	for _, name := range []func(string) string{path.Clean, path.Base} {
		for i, candidate := range candidates {
			matches := slices.DeleteFunc(slices.Clone(baselines), func(r *Run) bool {
				return slices.Contains(paired, r) || name(r.Spec) != name(candidate.Spec) || !maps.Equal(r.Combination, candidate.Combination)
			})
			if paired[i] == nil && len(matches) == 1 {
				paired[i] = matches[0]
			}
		}
	}
	var lacking []string
	for i, candidate := range candidates {
		if paired[i] == nil {
			lacking = append(lacking, candidate.String())
			unpaired.Add(spec.Span{File: candidate.Spec}.Warnf("unpaired-run", "the baseline has no run of %s, so only its goals hold it", candidate))
		}
	}
	if len(lacking) == len(candidates) {
		return nil, nil, usagef("the baseline has no run of %s; make one, or name a single run on each side", strings.Join(lacking, " or "))
	}
	for _, baseline := range baselines {
		if !slices.Contains(paired, baseline) {
			unpaired.Add(spec.Span{File: baseline.Spec}.Warnf("unpaired-run", "only the baseline has a run of %s, so it is not compared", baseline.Subject()))
		}
	}
	return paired, unpaired, nil
}
