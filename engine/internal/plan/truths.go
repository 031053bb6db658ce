package plan

import (
	"maps"
	"slices"
	"strings"

	"github.com/evalspec/evalspec/dsl"
	"github.com/evalspec/evalspec/engine/result"
	"github.com/evalspec/evalspec/spec/shape"
)

// A boolean score is stored as 1 or 0, so that scores can be weighed. An expression that needs one
// to be true or false, such as `scores.valid && scores.polite`, gets it that way.

// scoreTypes overrides the types of some evaluators' scores.
type scoreTypes map[string]shape.Kind

// truths finds the scores that an expression types only as booleans. Each is tried by itself, with the others left open.
func (s Scope) truths(source string, want []shape.Kind) scoreTypes {
	if s.withScores == nil || !strings.Contains(source, varScores) {
		return nil
	}
	open := scoreTypes{}
	for _, e := range s.evaluators {
		if (e.Kind == result.Booleans || e.Kind == "") && strings.Contains(source, e.Name) {
			open[e.Name] = shape.Dyn
		}
	}
	types := func(name string, kind shape.Kind) bool {
		trial := maps.Clone(open)
		trial[name] = kind
		x, _ := compileAs(s.withScores(s.Env, trial), source, want)
		return x != nil
	}
	truths := scoreTypes{}
	for name := range open {
		if !types(name, shape.Double) && types(name, shape.Bool) {
			truths[name] = shape.Bool
		}
	}
	return truths
}

// scoreScope lets expressions read the scores of the evaluators that are compiled so far, through the variables that declare adds.
func (p *Plan) scoreScope(env *dsl.Env, declare func(env *dsl.Env, scores *shape.Shape) *dsl.Env) Scope {
	known := len(p.Evaluators)
	withScores := func(env *dsl.Env, types scoreTypes) *dsl.Env { return declare(env, p.scoresShape(known, types)) }
	return Scope{Env: withScores(env, nil), evaluators: slices.Clip(p.Run.Evaluators), withScores: withScores}
}

// truthView is variables in which some scores are true or false, wherever they are held.
type truthView struct {
	vars   dsl.Vars
	truths scoreTypes
}

func (t truthView) Lookup(name string) (any, bool) {
	v, found := t.vars.Lookup(name)
	if name == varScores || name == varGenerations || name == varRecords {
		v = t.truths.view(v)
	}
	return v, found
}

func (t scoreTypes) view(v any) any {
	switch holder := v.(type) {
	case scoresObject:
		holder.truths = t
		return holder
	case fields:
		viewed := make(fields, len(holder))
		for name, field := range holder {
			viewed[name] = t.view(field)
		}
		return viewed
	case dsl.List:
		return truthList{holder, t}
	}
	return v
}

type truthList struct {
	dsl.List
	truths scoreTypes
}

func (l truthList) At(i int) any { return l.truths.view(l.List.At(i)) }
