package run

import (
	"context"
	"math"
	"slices"

	"github.com/evalspec/evalspec/engine/internal/stats"
	"github.com/evalspec/evalspec/engine/internal/store"
	"github.com/evalspec/evalspec/engine/result"
)

// place locates a score; a negative score is the generation itself.
type place struct{ record, generation, score int }

// pile gathers one sort of failure: the errors or the misses of one evaluator, or the errors of the task.
type pile struct {
	// unseen is how many are still to be found, at most.
	unseen int
	// telling has those that are in a record of their own and bear on the verdict; others has the rest.
	telling, others []place
}

func (p *pile) add(at place, bears bool, limit int) {
	if p == nil {
		return
	}
	p.unseen--
	list := &p.others
	if n := len(p.telling); bears && (n == 0 || p.telling[n-1].record != at.record) {
		list = &p.telling
	}
	if len(*list) < limit {
		*list = append(*list, at)
	}
}

// sorting is how one evaluator's scores go to piles, which are nil where nothing is wanted.
type sorting struct {
	errors, misses *pile
	// judge is the evaluator, with the goal that tells a miss.
	judge result.Evaluator
	// missed has the goals that the evaluator missed.
	missed []result.GoalResult
}

func pileOf(count int) *pile {
	if count == 0 {
		return nil
	}
	return &pile{unseen: count}
}

func sortingOf(run *result.Run, e result.Evaluator) sorting {
	figures := run.Summary.Evaluators[e.Name]
	s := sorting{errors: pileOf(figures.Errors), judge: e}
	for _, goal := range run.Summary.Goals {
		if goal.Evaluator == e.Name && goal.Missed() {
			s.missed = append(s.missed, goal)
		}
	}
	if len(s.missed) > 0 || !slices.ContainsFunc(run.Summary.Goals, result.GoalResult.Missed) {
		s.misses = pileOf(figures.Failed)
	}
	// Numbers with no goal of their own, such as latencies, are held to the missed one on their mean or percentile.
	for _, goal := range s.missed {
		if s.misses == nil && stats.InUnitOfScores(&e, goal.Statistic) {
			s.judge.Goal, s.misses = &goal.Goal, pileOf(math.MaxInt)
		}
	}
	return s
}

// bears reports whether a score is behind a missed goal: where that is one for each group, the score is in a group that missed.
func (s *sorting) bears(record *result.Record, score *result.Score) bool {
	return len(s.missed) == 0 || slices.ContainsFunc(s.missed, func(goal result.GoalResult) bool {
		group := record.ID
		if at := slices.Index(s.judge.Dimensions, goal.Per); at >= 0 && at < len(score.Dimensions) {
			group = score.Dimensions[at]
		}
		return goal.Per == "" || slices.ContainsFunc(goal.Worst, func(worst result.GroupFigure) bool { return worst.Group == group })
	})
}

// pickFailures chooses up to limit failures, in turn from each pile, errors first.
func pickFailures(ctx context.Context, s store.Store, run *result.Run, limit int) ([]place, error) {
	task := pileOf(run.Summary.Generations.Errors)
	errors, misses := []*pile{task}, []*pile{}
	sortings := make([]sorting, len(run.Evaluators))
	for i, e := range run.Evaluators {
		sortings[i] = sortingOf(run, e)
		errors, misses = append(errors, sortings[i].errors), append(misses, sortings[i].misses)
	}
	piles := slices.DeleteFunc(slices.Concat(errors, misses), func(p *pile) bool { return p == nil })
	wantsMore := func() bool {
		return slices.ContainsFunc(piles, func(p *pile) bool { return p.unseen > 0 && len(p.telling) < limit })
	}
	if !wantsMore() {
		return nil, nil
	}
	for record, err := range s.Records(ctx, run.ID, store.RecordQuery{ScoresOnly: true, Borrowed: true}) {
		if err != nil {
			return nil, err
		}
		if sortRecord(record, task, sortings, limit); !wantsMore() {
			break
		}
	}
	return inTurn(piles, limit), nil
}

func sortRecord(record *result.Record, task *pile, sortings []sorting, limit int) {
	for g, generation := range record.Generations {
		if generation.Error != "" {
			task.add(place{record.Index, g, -1}, true, limit)
		}
		for i := range generation.Scores {
			score, at := &generation.Scores[i], place{record.Index, g, i}
			if s := &sortings[score.Evaluator]; score.Error != "" {
				s.errors.add(at, true, limit)
			} else if s.misses != nil {
				if met, judged := stats.Passes(&s.judge, score); judged && !met {
					s.misses.add(at, s.bears(record, score), limit)
				}
			}
		}
	}
}

func inTurn(piles []*pile, limit int) (places []place) {
	for round := 0; len(places) < limit && len(piles) > 0; round++ {
		piles = slices.DeleteFunc(piles, func(p *pile) bool { return round >= len(p.telling)+len(p.others) })
		for _, p := range piles {
			if round < len(p.telling) {
				places = append(places, p.telling[round])
			} else {
				places = append(places, p.others[round-len(p.telling)])
			}
		}
	}
	return places[:min(len(places), limit)]
}
