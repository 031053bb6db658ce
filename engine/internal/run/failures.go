package run

import (
	"context"
	"strings"

	"github.com/evalspec/evalspec/dsl"
	"github.com/evalspec/evalspec/engine/internal/plan"
	"github.com/evalspec/evalspec/engine/internal/store"
	"github.com/evalspec/evalspec/engine/result"
)

// Failures explains up to limit failures of a summarized run, in turn from each sort that there is.
// Where some sorts decide the verdict, only those are shown. p is nil for a run with no spec.
func Failures(ctx context.Context, s store.Store, p *plan.Plan, run *result.Run, limit int) ([]result.Failure, error) {
	places, err := pickFailures(ctx, s, run, limit)
	if err != nil {
		return nil, err
	}
	var failures []result.Failure
	for _, at := range places {
		for record, err := range s.Records(ctx, run.ID, store.RecordQuery{Range: store.Range{From: at.record, To: at.record + 1}}) {
			if err != nil {
				return nil, err
			}
			failures = append(failures, failureAt(ctx, p, run, record, at))
		}
	}
	return failures, nil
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

// Explain works out the parts of the CEL behind a stored score. It is nil where there is none that says anything, or p is.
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
	if scorer == nil || strings.TrimSpace(scorer.Source()) == "output" {
		return nil
	}
	if e.When != nil {
		if _, err := e.Applies(ctx, vars); err != nil {
			return nil // the scorer was never asked
		}
	}
	explanation := &result.Explanation{Expression: scorer.Source(), Parts: []result.Part{}}
	for _, part := range scorer.Explain(ctx, vars) {
		explanation.Parts = append(explanation.Parts, result.Part(part))
	}
	return explanation
}
