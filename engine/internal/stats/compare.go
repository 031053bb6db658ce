package stats

import (
	"fmt"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/evalspec/evalspec/engine/result"
)

const maxUnpairedIDs = 100

// Compare pairs two runs' records by id, and tests each evaluator that both have. It reads the two sides at the same time.
func Compare(baseline, candidate Side) (*result.Comparison, error) {
	var before, after *side
	var reading errgroup.Group
	reading.Go(func() (err error) { before, err = readSide(baseline); return err })
	reading.Go(func() (err error) { after, err = readSide(candidate); return err })
	if err := reading.Wait(); err != nil {
		return nil, err
	}

	c := &result.Comparison{
		Baseline: before.against(after), Candidate: after.against(before),
		Order: []string{}, Evaluators: map[string]*result.EvaluatorComparison{},
	}
	c.Paired = c.Candidate.Records - c.Candidate.Unpaired
	for _, reason := range after.summary.Reasons {
		c.Reasons = append(c.Reasons, "the candidate is incomplete: "+reason)
	}
	for _, reason := range before.summary.Reasons {
		c.Notes = append(c.Notes, "the baseline is incomplete: "+reason)
	}

	matched := matchRecords(before, after)
	var pairings, testable []*pairing
	for _, column := range after.columns {
		if old := before.column(column.Name); old != nil {
			pairings = append(pairings, newPairing(matched, old, column))
		}
	}
	for _, p := range pairings {
		if p.seen.changes.count() > 0 {
			testable = append(testable, p)
		}
	}
	correct(testable)
	for _, p := range pairings {
		e := p.compare(len(testable))
		c.Order, c.Evaluators[p.after.Name] = append(c.Order, p.after.Name), e
		if c.Paired > 0 {
			remark(c, p, e)
		}
	}
	switch {
	case c.Paired == 0:
		c.Reasons = append(c.Reasons, "the runs have no record id in common")
	case len(testable) == 0:
		c.Reasons = append(c.Reasons, "no evaluator scored the same record in both runs")
	}
	c.Verdict = verdictOf(c)
	return c, nil
}

func (s *side) column(name string) *column {
	if i := slices.IndexFunc(s.columns, func(c *column) bool { return c.Name == name }); i >= 0 {
		return s.columns[i]
	}
	return nil
}

// against describes a side, with what the other lacks.
func (s *side) against(other *side) result.ComparedRun {
	run := result.ComparedRun{RunID: s.run.ID, Name: s.run.Name, Spec: s.run.Spec, Combination: s.run.Combination, Records: len(s.ids)}
	for _, id := range s.ids {
		if _, shared := other.places[id]; !shared {
			run.UnpairedIDs = append(run.UnpairedIDs, id)
		}
	}
	slices.Sort(run.UnpairedIDs)
	run.Unpaired, run.UnpairedIDs = len(run.UnpairedIDs), head(run.UnpairedIDs, maxUnpairedIDs)
	for _, c := range s.columns {
		if other.column(c.Name) == nil {
			run.UnpairedEvaluators = append(run.UnpairedEvaluators, c.Name)
		}
	}
	return run
}

// matching leads from the candidate's records to the baseline's.
type matching struct {
	ids []string
	// partners has the place of each record in the baseline, or -1.
	partners []int
}

func matchRecords(before, after *side) *matching {
	m := &matching{ids: after.ids, partners: make([]int, len(after.ids))}
	for i, id := range after.ids {
		place, shared := before.places[id]
		if !shared {
			place = -1
		}
		m.partners[i] = place
	}
	return m
}

// correct applies Holm's correction, to the results as they are and as the errors could make them.
func correct(pairings []*pairing) {
	seen, feared := make([]float64, len(pairings)), make([]float64, len(pairings))
	for i, p := range pairings {
		_, seen[i] = p.seen.test()
		_, feared[i] = p.feared.test()
	}
	seen, feared = holm(seen), holm(feared)
	for i, p := range pairings {
		p.seenP, p.fearedP = seen[i], feared[i]
	}
}

// remark says in words what the figures of one evaluator leave out.
func remark(c *result.Comparison, p *pairing, e *result.EvaluatorComparison) {
	name := p.after.Name
	if e.ScorerChanged {
		c.Notes = append(c.Notes, fmt.Sprintf("the scorer of `%s` changed, so a difference need not come from the system", name))
	}
	switch {
	case e.Paired == 0 && e.Lost > 0:
		c.Reasons = append(c.Reasons, fmt.Sprintf("`%s` scored %s in the baseline, and none of them in the candidate", name, Count(e.Lost, "record")))
	case e.Paired == 0:
		c.Notes = append(c.Notes, fmt.Sprintf("`%s` is not compared: no record has a number, or a label with an expected one, in both runs", name))
	case e.Verdict == result.ChangeIncomplete:
		c.Reasons = append(c.Reasons, fmt.Sprintf("errors in %s could hide a regression in `%s`", Count(p.erred, "record"), name))
	case e.Lost+e.Gained > 0:
		c.Notes = append(c.Notes, fmt.Sprintf("`%s` leaves out %s scored only in the baseline and %d only in the candidate", name, Count(e.Lost, "record"), e.Gained))
	}
}

func verdictOf(c *result.Comparison) result.Change {
	if len(c.Reasons) > 0 {
		return result.ChangeIncomplete
	}
	verdict := result.ChangeNone
	for _, e := range c.Evaluators {
		switch e.Verdict {
		case result.ChangeRegression:
			return e.Verdict
		case result.ChangeImprovement:
			verdict = e.Verdict
		}
	}
	return verdict
}
