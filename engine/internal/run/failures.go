package run

import (
	"context"
	"slices"

	"github.com/evalspec/evalspec/dsl"
	"github.com/evalspec/evalspec/engine/internal/plan"
	"github.com/evalspec/evalspec/engine/internal/stats"
	"github.com/evalspec/evalspec/engine/internal/store"
	"github.com/evalspec/evalspec/engine/result"
)

// place locates a score; a negative score is the generation itself.
type place struct{ record, generation, score int }

// kind is a sort of failure: the errors or the misses of one evaluator, or the errors of the task.
type kind struct {
	evaluator int
	isError   bool
}

const theTask = -1

// Failures explains up to limit failures of a summarized run, in turn from each sort that there is.
// Where some sorts decide the verdict, only those are shown. p is nil for a run with no spec.
func Failures(ctx context.Context, s store.Store, p *plan.Plan, run *result.Run, limit int) ([]result.Failure, error) {
	kinds, counts := failureKinds(run)
	found, err := firstOfEach(ctx, s, run, counts, limit)
	if err != nil {
		return nil, err
	}
	var failures []result.Failure
	for round := 0; round < limit && len(found) > 0; round++ {
		for _, k := range kinds {
			if round >= len(found[k]) {
				delete(found, k)
				continue
			}
			at := found[k][round]
			for record, err := range s.Records(ctx, run.ID, store.RecordQuery{Range: store.Range{From: at.record, To: at.record + 1}}) {
				if err != nil {
					return nil, err
				}
				failures = append(failures, failureAt(ctx, p, run, record, at))
			}
			if len(failures) == limit {
				return failures, nil
			}
		}
	}
	return failures, nil
}

// failureKinds lists the sorts of failure to show, errors first, with how many there are of each.
func failureKinds(run *result.Run) (kinds []kind, counts map[kind]int) {
	counts = map[kind]int{}
	add := func(k kind, count int) {
		if count > 0 {
			kinds, counts[k] = append(kinds, k), count
		}
	}
	summary := run.Summary
	add(kind{theTask, true}, summary.Generations.Errors)
	for i, e := range run.Evaluators {
		add(kind{i, true}, summary.Evaluators[e.Name].Errors)
	}
	anyMissed := slices.ContainsFunc(summary.Goals, result.GoalResult.Missed)
	for i, e := range run.Evaluators {
		if !anyMissed || slices.ContainsFunc(summary.Goals, func(g result.GoalResult) bool { return g.Evaluator == e.Name && g.Missed() }) {
			add(kind{i, false}, summary.Evaluators[e.Name].Failed)
		}
	}
	return kinds, counts
}

func firstOfEach(ctx context.Context, s store.Store, run *result.Run, counts map[kind]int, limit int) (map[kind][]place, error) {
	found, wanted := map[kind][]place{}, 0
	for _, count := range counts {
		wanted += min(count, limit)
	}
	note := func(k kind, at place) {
		if len(found[k]) < min(counts[k], limit) {
			found[k], wanted = append(found[k], at), wanted-1
		}
	}
	if wanted == 0 {
		return nil, nil
	}
	for record, err := range s.Records(ctx, run.ID, store.RecordQuery{ScoresOnly: true}) {
		if err != nil || wanted == 0 {
			return found, err
		}
		for g, generation := range record.Generations {
			if generation.Error != "" {
				note(kind{theTask, true}, place{record.Index, g, -1})
			}
			for i := range generation.Scores {
				score := &generation.Scores[i]
				if met, judged := stats.Passes(&run.Evaluators[score.Evaluator], score); score.Error != "" || (judged && !met) {
					note(kind{score.Evaluator, score.Error != ""}, place{record.Index, g, i})
				}
			}
		}
	}
	return found, nil
}

func failureAt(ctx context.Context, p *plan.Plan, run *result.Run, record *result.Record, at place) result.Failure {
	generation := &record.Generations[at.generation]
	failure := result.Failure{
		RecordIndex: record.Index, RecordID: record.ID, Generation: at.generation, Input: record.Input, Output: generation.Output,
		Score: result.Score{Error: generation.Error},
	}
	if at.score >= 0 {
		failure.Score = generation.Scores[at.score]
		failure.Evaluator = run.Evaluators[failure.Score.Evaluator].Name
		failure.Explanation = Explain(ctx, p, record, at.generation, failure.Score)
	}
	return failure
}

// Explain works out the parts of the CEL behind a stored score. It is nil where there is none, or p is.
func Explain(ctx context.Context, p *plan.Plan, record *result.Record, generation int, score result.Score) *result.Explanation {
	if p == nil || score.Evaluator >= len(p.Evaluators) || score.Skipped {
		return nil
	}
	e, frame := p.Evaluators[score.Evaluator], p.NewFrame(ctx, record.Input, generation)
	frame.Generation = &record.Generations[generation]
	var vars dsl.Vars = frame
	if e.ForEach != nil {
		items, err := e.Items(ctx, frame)
		if err != nil || score.Item >= len(items) || len(items) > e.MaxItems {
			return nil
		}
		vars = e.ItemVars(frame, score.Item, items[score.Item])
	}
	scorer, _ := e.Expression(ctx, vars) // the score has the error
	if scorer == nil {
		return nil
	}
	explanation := &result.Explanation{Expression: scorer.Source(), Parts: []result.Part{}}
	for _, part := range scorer.Explain(ctx, vars) {
		explanation.Parts = append(explanation.Parts, result.Part(part))
	}
	return explanation
}
