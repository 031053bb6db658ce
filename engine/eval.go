package engine

import (
	"context"

	"github.com/evalspec/evalspec/dsl"
	"github.com/evalspec/evalspec/engine/internal/plan"
	"github.com/evalspec/evalspec/engine/result"
	"github.com/evalspec/evalspec/spec"
)

func compileLoose(scope plan.Scope, source string) (*plan.Expr, error) {
	x, problems := scope.Compile(source)
	if x == nil {
		return nil, &SpecError{dsl.Diagnose(spec.TextNode("expression", source), problems)}
	}
	return x, nil
}

// Eval gives the value of an expression that reads no variable. The error may be a *SpecError.
func (e *Engine) Eval(ctx context.Context, source string) (any, error) {
	const hint = "name a run whose outputs to try it on, with --run"
	x, err := compileLoose(plan.Scope{Env: e.env.Explaining("input", hint).Explaining("output", hint)}, source)
	if err != nil {
		return nil, err
	}
	return x.Eval(ctx, dsl.Values{})
}

// Trial is the value of an expression for one generation, or why it has none.
type Trial struct {
	RecordID   string
	Generation int
	Value      any
	Err        error
}

// Eval calls each with an expression's value for every generation of the run, as an evaluator
// after the run's own would see it. The error may be a *SpecError.
func (r *Run) Eval(ctx context.Context, source string, each func(Trial) error) error {
	p := r.plan(ctx)
	if p == nil {
		p = &plan.Plan{Run: result.Run{Metadata: r.Metadata}, Scope: plan.Scope{Env: r.engine.env.With("input", nil).With("output", nil)}}
	}
	x, err := compileLoose(p.Scope, source)
	if err != nil {
		return err
	}
	for record, err := range r.All(ctx) {
		if err != nil {
			return err
		}
		for i := range record.Generations {
			frame := p.NewFrame(ctx, record.Input, i)
			frame.Generation = &record.Generations[i]
			v, err := x.Eval(ctx, frame)
			if err := each(Trial{record.ID, i, v, err}); err != nil {
				return err
			}
		}
	}
	return nil
}
