package plan

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/evalspec/evalspec/dsl"
	"github.com/evalspec/evalspec/engine/result"
	"github.com/evalspec/evalspec/spec/shape"
)

// The variables of the language.
const (
	varInput       = "input"
	varParams      = "params"
	varMetadata    = "metadata"
	varGeneration  = "generation"
	varOutput      = "output"
	varScores      = "scores"
	varEnv         = "env"
	varIndex       = "index"
	varResponse    = "response"
	varGenerations = "generations"
	varStatistics  = "statistics"
	varRecords     = "records"
	varRunScores   = "run_scores"
)

// Frame gives the variables their values for one generation. One goroutine uses it at a time.
type Frame struct {
	plan  *Plan
	ctx   context.Context
	input any
	index int
	// Generation is nil until the task has run; its Scores grow as the evaluators do.
	Generation *result.Generation
	// Env is set only for connection settings.
	Env  dsl.Object
	lets []letValue
}

type letValue struct {
	known bool
	value any
}

// NewFrame starts the variables of a record's index-th generation.
func (p *Plan) NewFrame(ctx context.Context, input any, index int) *Frame {
	return &Frame{plan: p, ctx: ctx, input: input, index: index}
}

// Lookup implements dsl.Vars.
func (f *Frame) Lookup(name string) (any, bool) {
	switch name {
	case varOutput:
		return outputOf(f.Generation), true
	case varInput:
		return f.input, true
	case varParams:
		if len(f.plan.Templates) > 0 {
			return (*renderedParams)(f), true
		}
		return f.plan.Params, true
	case varMetadata:
		return f.plan.Run.Metadata, true
	case varGeneration:
		return (*generationObject)(f), true
	case varScores:
		return scoresObject{plan: f.plan, generation: f.Generation}, true
	case varEnv:
		return f.Env, true
	}
	return f.let(name)
}

// let computes a name when it is first read.
func (f *Frame) let(name string) (any, bool) {
	i := slices.IndexFunc(f.plan.Lets, func(let Named) bool { return let.Name == name })
	if i < 0 {
		return nil, false
	}
	if f.lets == nil {
		f.lets = make([]letValue, len(f.plan.Lets))
	}
	if !f.lets[i].known {
		v, err := f.plan.Lets[i].Expr.Eval(f.ctx, f)
		if err != nil {
			v = fmt.Errorf("let %s: %w", name, err)
		}
		f.lets[i] = letValue{true, v}
	}
	return f.lets[i].value, true
}

// Request is what a command, a Go function or a workflow is handed: {input, params, generation}.
func (f *Frame) Request() (map[string]any, error) {
	params := f.plan.Params
	if len(f.plan.Templates) > 0 {
		params = maps.Clone(params)
		for name := range f.plan.Templates {
			params[name], _ = (*renderedParams)(f).Field(name)
			if err, failed := params[name].(error); failed {
				return nil, err
			}
		}
	}
	return map[string]any{varInput: f.input, varParams: params, varGeneration: map[string]any{"index": int64(f.index)}}, nil
}

// errTaskFailed is the value of what a failed generation does not have.
var errTaskFailed = errors.New("the task failed, so there is no output; has() tells")

func outputOf(g *result.Generation) any {
	if g == nil || g.Error != "" {
		return errTaskFailed
	}
	return g.Output
}

// With returns vars with more variables.
func With(vars dsl.Vars, more dsl.Values) dsl.Vars { return layered{more, vars} }

type layered struct {
	top   dsl.Values
	below dsl.Vars
}

func (l layered) Lookup(name string) (any, bool) {
	if v, ok := l.top[name]; ok {
		return v, true
	}
	return l.below.Lookup(name)
}

// renderedParams is `params` with each template rendered for the frame's record.
type renderedParams Frame

func (r *renderedParams) Keys() []string { return slices.Sorted(maps.Keys(r.plan.Params)) }

func (r *renderedParams) Field(name string) (any, bool) {
	template, isTemplate := r.plan.Templates[name]
	if !isTemplate {
		v, ok := r.plan.Params[name]
		return v, ok
	}
	text, err := template.Text(r.ctx, With((*Frame)(r), dsl.Values{varParams: r.plan.Params}))
	if err != nil {
		return fmt.Errorf("params.%s: %w", name, err), true
	}
	return text, true
}

// generationObject is `generation`.
type generationObject Frame

func generationShape() *shape.Shape {
	toolCall := shape.ObjectOf(map[string]*shape.Shape{
		"id": shape.Of(shape.String), "name": shape.Of(shape.String), "arguments": shape.Of(shape.Dyn),
	})
	return shape.ObjectOf(map[string]*shape.Shape{
		"index": shape.Of(shape.Int), "latency_ms": shape.Of(shape.Double), "cost": shape.Of(shape.Double),
		"input_tokens": shape.Of(shape.Int), "output_tokens": shape.Of(shape.Int),
		"finish_reason": shape.Of(shape.String), "reasoning": shape.Of(shape.String), "tool_calls": shape.ListOf(toolCall),
	})
}

func (g *generationObject) Keys() []string { return slices.Sorted(maps.Keys(generationShape().Fields)) }

func (g *generationObject) Field(name string) (any, bool) {
	if name == "index" {
		return int64(g.index), true
	}
	if g.Generation == nil || g.Generation.Call == nil {
		return fmt.Errorf("generation.%s is unknown, as no call was made for this output", name), true
	}
	call := g.Generation.Call
	switch name {
	case "latency_ms":
		return call.LatencyMS, true
	case "input_tokens":
		return known(call.InputTokens, "generation.input_tokens is unknown: the reply reports no usage"), true
	case "output_tokens":
		return known(call.OutputTokens, "generation.output_tokens is unknown: the reply reports no usage"), true
	case "cost":
		return known(call.Cost, "generation.cost is unknown: it needs the model's `prices` and a reply that reports usage"), true
	case "finish_reason":
		return call.FinishReason, true
	case "reasoning":
		return call.Reasoning, true
	case "tool_calls":
		return append([]any{}, call.ToolCalls...), true
	}
	return nil, false
}

func known[T int64 | float64](figure *T, otherwise string) any {
	if figure == nil {
		return errors.New(otherwise)
	}
	return *figure
}
