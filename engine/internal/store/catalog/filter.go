package catalog

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/evalspec/evalspec/engine/internal/stats"
	"github.com/evalspec/evalspec/engine/internal/store"
	"github.com/evalspec/evalspec/engine/internal/studio"
	"github.com/evalspec/evalspec/engine/result"
	"github.com/evalspec/evalspec/spec/value"
)

// matcher is a filter that is bound to a run's evaluators.
type matcher struct {
	studio.RecordFilter
	evaluators []result.Evaluator
	// wanted has, for each evaluator, the filter's dimensions that it has.
	wanted   [][]wantedLabel
	onScores bool
}

type wantedLabel struct {
	position int
	label    string
}

// newMatcher refuses a name that the run lacks, which would otherwise look like a filter with no matches.
func newMatcher(run *result.Run, filter studio.RecordFilter) (*matcher, error) {
	m := &matcher{RecordFilter: filter, evaluators: run.Evaluators, wanted: make([][]wantedLabel, len(run.Evaluators))}
	m.Text = strings.ToLower(m.Text)
	m.onScores = m.Evaluator != "" || m.Min != nil || m.Max != nil || m.Label != nil || m.Passed != nil || len(m.Dimensions) > 0
	if m.Evaluator != "" && !slices.ContainsFunc(run.Evaluators, func(e result.Evaluator) bool { return e.Name == m.Evaluator }) {
		return nil, fmt.Errorf("%w filter: the run has no such evaluator", store.ErrInvalid)
	}
	unknown := maps.Clone(m.Dimensions)
	for i, e := range run.Evaluators {
		for position, name := range e.Dimensions {
			if label, ok := m.Dimensions[name]; ok {
				m.wanted[i] = append(m.wanted[i], wantedLabel{position, label})
				delete(unknown, name)
			}
		}
	}
	if len(unknown) > 0 {
		return nil, fmt.Errorf("%w filter: the run has no such dimension", store.ErrInvalid)
	}
	return m, nil
}

func (m *matcher) selectsAll() bool { return m.Text == "" && m.Errors == nil && !m.onScores }

func (m *matcher) matches(record *result.Record) bool {
	return (m.Errors == nil || *m.Errors == record.HasErrors()) && (!m.onScores || m.hasScore(record)) && (m.Text == "" || m.hasText(record))
}

func (m *matcher) hasScore(record *result.Record) bool {
	for i := range record.Generations {
		for j := range record.Generations[i].Scores {
			if m.matchesScore(&record.Generations[i].Scores[j]) {
				return true
			}
		}
	}
	return false
}

func (m *matcher) matchesScore(s *result.Score) bool {
	if s.Skipped || !m.inGroup(s) || len(m.wanted[s.Evaluator]) < len(m.Dimensions) {
		return false
	}
	e := &m.evaluators[s.Evaluator]
	if m.Evaluator != "" && e.Name != m.Evaluator {
		return false
	}
	if m.Min != nil || m.Max != nil {
		if x, ok := value.Number(s.Value); !ok || s.Error != "" || !(result.Goal{Min: m.Min, Max: m.Max}).Met(x) {
			return false
		}
	}
	if m.Label != nil {
		if label, err := value.Text(s.Value); err != nil || s.Error != "" || label != *m.Label {
			return false
		}
	}
	if m.Passed == nil {
		return true
	}
	met, judged := stats.Passes(e, s)
	return judged && met == *m.Passed
}

// inGroup reports whether a score has the wanted label in each dimension that its evaluator has.
func (m *matcher) inGroup(s *result.Score) bool {
	return s.Evaluator >= 0 && s.Evaluator < len(m.wanted) && !slices.ContainsFunc(m.wanted[s.Evaluator], func(want wantedLabel) bool {
		return want.position >= len(s.Dimensions) || s.Dimensions[want.position] != want.label
	})
}

func (m *matcher) hasText(record *result.Record) bool {
	return m.in(record.ID) || m.inValue(record.Input) || slices.ContainsFunc(record.Generations, func(g result.Generation) bool {
		return m.in(g.Error) || m.inValue(g.Output) ||
			slices.ContainsFunc(g.Scores, func(s result.Score) bool { return m.in(s.Rationale) || m.in(s.Error) })
	})
}

func (m *matcher) in(text string) bool { return strings.Contains(strings.ToLower(text), m.Text) }

func (m *matcher) inValue(v any) bool {
	switch x := v.(type) {
	case []any:
		return slices.ContainsFunc(x, m.inValue)
	case map[string]any:
		for _, item := range x {
			if m.inValue(item) {
				return true
			}
		}
		return false
	}
	text, _ := value.Text(v) // null has no text
	return m.in(text)
}
