package run

import (
	"context"

	"github.com/evalspec/evalspec/dsl"
	"github.com/evalspec/evalspec/engine/internal/call"
	"github.com/evalspec/evalspec/engine/internal/plan"
)

// calledScorer renders an evaluator's request at once, and returns the call, which may then run on any goroutine.
type calledScorer func(ctx context.Context, frame *plan.Frame, vars dsl.Vars) (scoringCall, error)

// scoringCall answers with what a CEL scorer could give.
type scoringCall func(context.Context, call.Terms) (call.Answer, error)

func (x *Executor) newCalledScorer(ctx context.Context, e *plan.Evaluator) (calledScorer, error) {
	switch {
	case e.Judge != nil:
		return x.judgeScorer(ctx, e.Judge)
	case e.Embedding != nil:
		return x.embeddingScorer(ctx, e.Embedding)
	case e.Command != nil:
		return x.commandScorer(e), nil
	}
	return nil, nil
}

func (x *Executor) judgeScorer(ctx context.Context, j *plan.Judge) (calledScorer, error) {
	m, err := x.openModel(ctx, j.Model)
	return func(ctx context.Context, _ *plan.Frame, vars dsl.Vars) (scoringCall, error) {
		subject, err := j.Render(ctx, vars)
		return func(ctx context.Context, terms call.Terms) (call.Answer, error) {
			verdict, err := j.Ask(ctx, m, terms, subject)
			score := map[string]any{"value": verdict.Score, "rationale": verdict.Rationale}
			switch {
			case j.GivesLabels:
				score["value"] = verdict.Label
			case j.SaysYesOrNo():
				score["value"] = verdict.Score == 1
			case verdict.Label != "":
				score["metadata"] = map[string]any{"verdict": verdict.Label}
			}
			return call.Answer{Output: score, Call: verdict.Call}, err
		}, err
	}, err
}

func (x *Executor) embeddingScorer(ctx context.Context, embedding *plan.Embedding) (calledScorer, error) {
	m, err := x.openModel(ctx, embedding.Model)
	return func(ctx context.Context, _ *plan.Frame, vars dsl.Vars) (scoringCall, error) {
		texts, err := embedding.Texts.Render(ctx, vars)
		return func(ctx context.Context, terms call.Terms) (call.Answer, error) {
			return m.Cosine(ctx, terms, texts["text"], texts["reference"])
		}, err
	}, err
}

func (x *Executor) commandScorer(e *plan.Evaluator) calledScorer {
	program := x.openProgram(e.Command, true)
	return func(_ context.Context, frame *plan.Frame, vars dsl.Vars) (scoringCall, error) {
		request, err := frame.Request()
		if err != nil {
			return nil, err
		}
		request["output"] = frame.Generation.Output
		if e.ForEach != nil {
			request["item"], _ = vars.Lookup(e.As)
		}
		return func(ctx context.Context, terms call.Terms) (call.Answer, error) {
			return program.Call(ctx, terms, request)
		}, nil
	}
}
