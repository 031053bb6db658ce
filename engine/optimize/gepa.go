package optimize

import (
	"context"
	"fmt"
	"slices"

	"github.com/evalspec/evalspec/engine/result"
)

// evolve is an iteration of `gepa` (Agrawal et al., 2025): a child must beat its parent on a fresh minibatch,
// and is then kept unless another candidate does as well on every validation record.
func (s *search) evolve(ctx context.Context, iteration int) (kept bool, _ error) {
	parent := s.drawParent()
	trial := step{candidate: parent.Candidate, on: result.OnFeedback, iteration: iteration, records: s.drawMinibatch()}
	before, _, err := s.observe(ctx, trial, nil)
	if err != nil {
		return false, err
	}
	if trial.candidate, err = s.mutate(ctx, parent, before); trial.candidate == nil {
		return false, err
	}
	c := trial.candidate
	after, values, err := s.observe(ctx, trial, before)
	if err != nil {
		return false, err
	}
	// So few records cannot settle a goal, so one can let a child through here, and cannot stop it.
	mendsGoal := after.passes() && !before.passes()
	if !mendsGoal && mean(values) <= mean(s.objective.values(before.rows, after.rows, atWorst))+tie {
		s.resolve(c, result.ResolvedRejected, fmt.Sprintf("no better than #%d on a minibatch", parent.Number))
		return false, nil
	}
	child, err := s.rank(ctx, c, iteration)
	if err != nil {
		return false, err
	}
	if i := slices.IndexFunc(s.front, func(other *ranked) bool { return other.covers(child) }); i >= 0 {
		s.resolve(c, result.ResolvedRejected, fmt.Sprintf("better than #%d on no validation record", s.front[i].Number))
		return false, nil
	}
	s.front = append(slices.DeleteFunc(s.front, child.covers), child)
	if child.outranks(s.best) {
		s.best = child
	}
	s.resolve(c, result.ResolvedAccepted, "")
	return true, nil
}

// covers reports whether r is at least as good as other in its goals and on every record.
func (r *ranked) covers(other *ranked) bool {
	for i, x := range r.values {
		if x < other.values[i]-tie {
			return false
		}
	}
	return r.passes() || !other.passes()
}

// drawParent picks a candidate in proportion to the validation records on which it leads.
func (s *search) drawParent() *ranked {
	// Drawing a record, and then one of its leaders, gives just that proportion. A record on which all are equal tells nothing.
	for _, record := range s.random.Perm(len(s.baseline.values)) {
		top := 0.0
		for _, r := range s.front {
			top = max(top, r.values[record])
		}
		leaders := slices.DeleteFunc(slices.Clone(s.front), func(r *ranked) bool { return r.values[record] < top-tie })
		if len(leaders) < len(s.front) {
			return leaders[s.random.IntN(len(leaders))]
		}
	}
	return s.best
}

func (s *search) drawMinibatch() []int {
	records := s.random.Perm(len(s.Splits.Feedback))[:s.Splits.Minibatch]
	for i, position := range records {
		records[i] = s.Splits.Feedback[position]
	}
	slices.Sort(records)
	return records
}
