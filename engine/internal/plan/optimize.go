package plan

import (
	"maps"
	"slices"

	"github.com/evalspec/evalspec/spec"
	"github.com/evalspec/evalspec/spec/value"
)

// Optimize is a spec's search for better params.
type Optimize struct {
	Tune []Tunable
}

// Tunable is a param that the search may change.
type Tunable struct {
	Name string
	// Bounds is empty, or the lowest and the highest value of a number.
	Bounds []float64
}

func (b *builder) compileOptimize() {
	s := b.spec.Optimize
	if s == nil {
		return
	}
	b.plan.Optimize = &Optimize{}
	for _, tunable := range s.Tune {
		b.plan.Optimize.Tune = append(b.plan.Optimize.Tune, b.compileTunable(tunable))
	}
}

func (b *builder) compileTunable(s spec.Tunable) Tunable {
	tunable := Tunable{Name: s.Name.Value}
	for _, bound := range s.Bounds {
		tunable.Bounds = append(tunable.Bounds, bound.Value)
	}
	current, declared := b.plan.Params[tunable.Name]
	_, isNumber := value.Number(current)
	switch {
	case !declared:
		b.found.Add(s.Name.Node.Span().Errorf("unknown-param", "there is no param `%s`", tunable.Name).
			Hintf("%s", suggestOrList(tunable.Name, slices.Sorted(maps.Keys(b.plan.Params)))))
	case len(s.Bounds) > 0 && !isNumber:
		b.found.Add(s.Name.Node.Span().Errorf("wrong-type", "`%s` is %s, and only a number has bounds", tunable.Name, value.Describe(current)).
			Hintf("remove `bounds`"))
	}
	return tunable
}
