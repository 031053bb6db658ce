package optimize

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"

	"github.com/evalspec/evalspec/engine/internal/plan"
	"github.com/evalspec/evalspec/engine/result"
)

// tie is the difference in the objective below which two are equal.
const tie = 1e-9

// laboratory is all that a search needs from outside. Asked the same again, it answers the same at no cost,
// and the search has no other input than its seed: so a search is resumed by running it again.
type laboratory interface {
	// evaluate runs a candidate on some of the dataset's records. With an error there is no observation.
	evaluate(ctx context.Context, step step) (*observation, error)
	// record is told the objective that a run reached.
	record(ctx context.Context, o *observation, score float64) error
	// examples describes the records at some positions of a run.
	examples(ctx context.Context, o *observation, positions []int) ([]Example, error)
	// propose asks the mutator. The turn counts the questions from 0.
	propose(ctx context.Context, turn int, request Request) (answer, error)
	// check says why params cannot be run, if so.
	check(ctx context.Context, params map[string]any) error
	// resolved is told of each candidate once its fate is known.
	resolved(c *result.Candidate)
}

// step is one run of a search.
type step struct {
	candidate *result.Candidate
	on        string
	// iteration is 0 before and after the search's loop.
	iteration int
	records   []int
	// decisive marks a run without which the search cannot go on, so its errors may be tried again.
	decisive bool
}

type search struct {
	*plan.Optimize
	lab       laboratory
	objective objective
	random    *rand.Rand
	report    *result.Optimization
	// baseline and best have been run on the records that rank candidates.
	baseline, best *ranked
	// front has the candidates that no other beats on every validation record.
	front []*ranked
}

// ranked is a candidate with its run on the records that all candidates are compared on.
type ranked struct {
	*result.Candidate
	*observation
	values []float64
}

// outranks puts a candidate that meets every goal above any that does not.
func (r *ranked) outranks(other *ranked) bool {
	if r.passes() != other.passes() {
		return r.passes()
	}
	return *r.Score > *other.Score+tie
}

// runSearch fills in the report. With an error, the report is as far as the search came.
func runSearch(ctx context.Context, options *plan.Optimize, terms objective, params map[string]any, lab laboratory, report *result.Optimization) error {
	s := &search{Optimize: options, lab: lab, objective: terms, report: report, random: rand.New(rand.NewPCG(uint64(options.Seed), 0))}
	if err := s.start(ctx, params); err != nil {
		return err
	}
	iterate := s.evolve
	if s.Algorithm == plan.Simple {
		iterate = s.climb
	}
	for iteration, stale := 1, 0; iteration <= s.Iterations && stale < s.Patience && !s.isPerfect(); iteration++ {
		kept, err := iterate(ctx, iteration)
		if err != nil {
			return err
		}
		if stale++; kept {
			stale = 0
		}
	}
	return s.conclude(ctx)
}

func (s *search) isPerfect() bool { return s.best.passes() && *s.best.Score > 1-tie }

func (s *search) start(ctx context.Context, params map[string]any) (err error) {
	baseline := &result.Candidate{Params: map[string]any{}}
	for _, tunable := range s.Tune {
		baseline.Params[tunable.Name] = params[tunable.Name]
	}
	s.report.Candidates = []*result.Candidate{baseline}
	if s.baseline, err = s.rank(ctx, baseline, 0); err != nil {
		return err
	}
	if err := s.baseline.whyIncomplete("the baseline's run"); err != nil {
		return err
	}
	if !slices.ContainsFunc(s.baseline.rows, row.isScored) {
		return errors.New("there is nothing to improve: no evaluator with a weight gave the baseline a number, or a label with an expected one")
	}
	s.best, s.front = s.baseline, []*ranked{s.baseline}
	s.resolve(baseline, result.ResolvedBaseline, "")
	return nil
}

// observe runs a step, and gives each record's share of the objective. against is a run of the same records, or nil.
func (s *search) observe(ctx context.Context, step step, against *observation) (*observation, []float64, error) {
	o, err := s.lab.evaluate(ctx, step)
	if err != nil {
		return nil, nil, err
	}
	values := s.objective.values(o.rows, cmp.Or(against, o).rows, atWorst)
	summary := o.run.Summary
	seen := result.Observation{On: step.on, RunID: o.run.ID, Records: len(values), Score: mean(values), Errors: o.errors, Verdict: summary.Verdict}
	step.candidate.Runs = append(step.candidate.Runs, seen)
	s.report.TaskCalls += summary.Generations.Total
	if o.clipped != "" {
		s.note("`%s` has scores outside its scale, which count as its nearest end; give it `min_value` and `max_value`", o.clipped)
	}
	return o, values, s.lab.record(ctx, o, seen.Score)
}

func (s *search) rank(ctx context.Context, c *result.Candidate, iteration int) (*ranked, error) {
	step := step{candidate: c, on: result.OnValidation, iteration: iteration, records: s.Splits.Validation, decisive: s.baseline == nil}
	if s.Algorithm == plan.Simple {
		step.on, step.records = result.OnAll, s.Splits.Feedback
	}
	var against *observation
	if s.baseline != nil {
		against = s.baseline.observation
	}
	o, values, err := s.observe(ctx, step, against)
	if err != nil {
		return nil, err
	}
	c.Score = new(mean(values))
	return &ranked{c, o, values}, nil
}

func (s *search) resolve(c *result.Candidate, resolution result.Resolution, reason string) {
	c.Resolution, c.Reason = resolution, reason
	s.lab.resolved(c)
}

func (s *search) note(format string, args ...any) {
	if note := fmt.Sprintf(format, args...); !slices.Contains(s.report.Notes, note) {
		s.report.Notes = append(s.report.Notes, note)
	}
}

// climb is an iteration of `simple`: it rewrites the best candidate, and keeps the rewrite if that wins.
func (s *search) climb(ctx context.Context, iteration int) (kept bool, _ error) {
	c, err := s.mutate(ctx, s.best, s.best.observation)
	if c == nil {
		return false, err
	}
	child, err := s.rank(ctx, c, iteration)
	if err != nil {
		return false, err
	}
	if !child.outranks(s.best) {
		s.resolve(c, result.ResolvedRejected, whyOutranked(child, s.best))
		return false, nil
	}
	s.best = child
	s.resolve(c, result.ResolvedAccepted, "")
	return true, nil
}

func whyOutranked(loser, winner *ranked) string {
	switch {
	case loser.passes() == winner.passes():
		return fmt.Sprintf("no better than #%d", winner.Number)
	case loser.run.Summary.Verdict == result.VerdictIncomplete:
		return "its run is incomplete: " + loser.run.Summary.Reasons[0]
	}
	return fmt.Sprintf("misses a goal that #%d meets", winner.Number)
}
