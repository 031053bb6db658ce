package optimize

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/evalspec/evalspec/engine/internal/limits"
	"github.com/evalspec/evalspec/engine/internal/plan"
	"github.com/evalspec/evalspec/engine/result"
	"github.com/evalspec/evalspec/spec/value"
)

const (
	// examplesShown is how many of the worst records a mutator gets.
	examplesShown   = 5
	hypothesisChars = 1000
	// largestWhole is the largest integer that is tuned, as every one up to it is exact in a float64.
	largestWhole = 1 << 53
)

// answer is what a mutator said, before it is checked.
type answer struct {
	Proposal
	// Unreadable says why the reply was not even a proposal.
	Unreadable string `json:"unreadable,omitempty"`
}

// mutate asks for a child of parent, given a run of it on records that the mutator may see.
// There is no child if that run has no failure to learn from, or if no proposal can be used.
func (s *search) mutate(ctx context.Context, parent *ranked, seen *observation) (*result.Candidate, error) {
	positions := s.worst(seen)
	if len(positions) == 0 && parent.passes() {
		return nil, nil
	}
	examples, err := s.lab.examples(ctx, seen, positions)
	if err != nil {
		return nil, err
	}
	request := s.request(parent, examples)
	for range plan.ProposalAttempts {
		given, err := s.lab.propose(ctx, s.report.MutatorCalls, request)
		if err != nil {
			return nil, err
		}
		s.report.MutatorCalls++
		params, problem := s.paramsOf(ctx, given, parent.Params)
		if problem != nil {
			request.Refused = append(request.Refused, Refusal{given.Params, problem.Error()})
			continue
		}
		child := &result.Candidate{
			Number: len(s.report.Candidates), Parent: &parent.Number, Params: params, Hypothesis: limits.Cut(given.Hypothesis, hypothesisChars),
		}
		s.report.Candidates = append(s.report.Candidates, child)
		return child, nil
	}
	s.note("an iteration had no usable proposal in %d attempts; of the last, %s", plan.ProposalAttempts, request.Refused[len(request.Refused)-1].Problem)
	return nil, ctx.Err()
}

// worst gives the positions of the records that did worst. Among equals it draws, so that a mutator sees new ones.
func (s *search) worst(o *observation) []int {
	values := make([]float64, len(o.rows))
	for i, r := range o.rows {
		values[i] = s.objective.own(r)
	}
	positions := slices.DeleteFunc(s.random.Perm(len(values)), func(i int) bool { return values[i] > 1-tie && !o.rows[i].faulty })
	slices.SortStableFunc(positions, func(a, b int) int {
		switch {
		case o.rows[a].faulty == o.rows[b].faulty:
			return cmp.Compare(values[a], values[b])
		case o.rows[a].faulty:
			return -1
		}
		return 1
	})
	return positions[:min(len(positions), examplesShown)]
}

// paramsOf makes a candidate's params of an answer, or says why it cannot be used.
func (s *search) paramsOf(ctx context.Context, given answer, parent map[string]any) (map[string]any, error) {
	if given.Unreadable != "" {
		return nil, errors.New(given.Unreadable)
	}
	params := maps.Clone(parent)
	for _, name := range slices.Sorted(maps.Keys(given.Params)) {
		i := slices.IndexFunc(s.Tune, func(t Tunable) bool { return t.Name == name })
		if i < 0 {
			return nil, fmt.Errorf("`%.100s` is not one of the params that may change", name)
		}
		if params[name] = fit(s.Tune[i], given.Params[name]); params[name] == nil {
			return nil, fmt.Errorf("`%s` is %s, and its type is %s", name, value.Describe(given.Params[name]), s.Tune[i].Type)
		}
	}
	if value.Equal(params, parent) {
		return nil, errors.New("the params are unchanged")
	}
	// One that lost only a minibatch may try again, on other records.
	for _, earlier := range s.report.Candidates {
		if earlier.Score != nil && value.Equal(params, earlier.Params) {
			return nil, fmt.Errorf("these params have been tried, as #%d", earlier.Number)
		}
	}
	return params, s.lab.check(ctx, params)
}

// fit gives a proposed value the type and the bounds of its param. It is nil if the value is of another kind.
func fit(t Tunable, proposed any) any {
	text, isText := proposed.(string)
	truth, isBoolean := proposed.(bool)
	x, isNumber := value.Number(proposed)
	low, high := math.Inf(-1), math.Inf(1)
	if len(t.Bounds) == 2 {
		low, high = t.Bounds[0], t.Bounds[1]
	}
	switch {
	case isText && (t.Type == plan.TunesText || t.Type == plan.TunesTemplate):
		// Only what a file can hold, so that a winner that is written to one is what was measured.
		return asRead(strings.TrimLeft(strings.ReplaceAll(text, "\x00", ""), "\uFEFF"))
	case isBoolean && t.Type == plan.TunesBoolean:
		return truth
	case isNumber && t.Type == plan.TunesNumber:
		return min(max(x, low), high)
	case isNumber && t.Type == plan.TunesInteger:
		return int64(min(max(math.Round(x), low, -largestWhole), high, largestWhole))
	}
	return nil
}
