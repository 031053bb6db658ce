package plan

import (
	"maps"
	"math"
	"slices"

	"github.com/evalspec/evalspec/spec"
	"github.com/evalspec/evalspec/spec/value"
)

// The algorithms.
const (
	GEPA   = "gepa"
	Simple = "simple"
)

const (
	defaultIterations = 5
	defaultPatience   = 3
	// ProposalAttempts is how often a mutator is asked for one usable proposal.
	ProposalAttempts = 3
)

// Optimize is a spec's search for better params.
type Optimize struct {
	Algorithm string
	Tune      []Tunable
	Steer     string
	// Command proposes, else Model does. With neither, only a Go program can bring a mutator.
	Command *Command
	Model   *Model

	Iterations, Patience, Seed int
	// Objective has the indexes of the evaluators that count towards it.
	Objective []int
	// AnswerFields are the fields of a record that the evaluators read and the task does not.
	AnswerFields []string
	// Splits is empty in a plan that has no data.
	Splits Splits
	// Obstacles keep the search from starting, and leave the spec fit to run.
	Obstacles spec.Diagnostics
}

// Tunable is a param that the search may change.
type Tunable struct {
	Name string `json:"name"`
	// Type is text, template, boolean, integer or number.
	Type string `json:"type"`
	// Bounds is empty, or the lowest and the highest value of a number.
	Bounds []float64 `json:"bounds,omitempty"`
}

// The types of a Tunable.
const (
	TunesText     = "text"
	TunesTemplate = "template"
	TunesBoolean  = "boolean"
	TunesInteger  = "integer"
	TunesNumber   = "number"
)

func (b *builder) compileOptimize() {
	s := b.spec.Optimize
	if s == nil {
		return
	}
	o := &Optimize{
		Algorithm: s.Algorithm.Or(GEPA), Steer: s.Steer.Value, AnswerFields: b.answerFields(),
		Iterations: s.Iterations.Or(defaultIterations), Patience: s.Patience.Or(defaultPatience), Seed: s.Seed.Value,
	}
	b.plan.Optimize = o
	if s.Node.Get("tune") == nil {
		b.found.Add(s.Node.KeySpan().Errorf("missing-key", "`optimize` does not say which params may change").Hintf("list them under `tune`"))
	}
	for _, tunable := range s.Tune {
		if slices.ContainsFunc(o.Tune, func(t Tunable) bool { return t.Name == tunable.Name.Value }) {
			b.found.Add(tunable.Name.Node.Span().Errorf("duplicate-name", "`%s` is listed twice", tunable.Name.Value).Hintf("remove one"))
			continue
		}
		o.Tune = append(o.Tune, b.compileTunable(tunable))
	}
	for _, size := range []spec.Field[int]{s.ParetoSize, s.MinibatchSize} {
		if size.IsSet() && o.Algorithm != GEPA {
			b.found.Add(size.Node.KeySpan().Warnf("unused-key", "this has no effect, as only `gepa` has a validation set and minibatches").Hintf("remove it"))
		}
	}
	b.compileMutator(s)
	b.compileObjective(s)
	b.compileSplits(s)
}

// obstruct notes what only `optimize` must refuse. Other commands warn of it, unless they chose the records themselves.
func (b *builder) obstruct(d spec.Diagnostic) {
	b.plan.Optimize.Obstacles.Add(d)
	if d.Severity = spec.Warning; b.Given == nil && b.Flags.Limit == 0 && !b.found.HasErrors() {
		b.found.Add(d)
	}
}

func (b *builder) compileTunable(s spec.Tunable) Tunable {
	name, at := s.Name.Value, s.Name.Node.Span()
	current, declared := b.plan.Params[name]
	tunable := Tunable{Name: name, Type: b.tunableType(s)}
	number, isNumber := value.Number(current)
	for _, bound := range s.Bounds {
		tunable.Bounds = append(tunable.Bounds, bound.Value)
	}
	switch {
	case !declared && len(b.plan.Params) == 0:
		b.found.Add(at.Errorf("unknown-param", "there is no param `%s`", name).Hintf("declare it under `system.params`"))
	case !declared:
		b.found.Add(at.Errorf("unknown-param", "there is no param `%s`", name).
			Hintf("%s", suggestOrList(name, slices.Sorted(maps.Keys(b.plan.Params)))))
	case current == nil: // already reported
	case slices.Contains(names(b.spec.Matrix), name):
		b.found.Add(at.Errorf("bad-value", "`%s` gets its values from the matrix, so it cannot be tuned", name).Hintf("take it out of `matrix` or of `tune`"))
	case len(s.Bounds) > 0 && !isNumber:
		b.found.Add(at.Errorf("wrong-type", "`%s` is %s, and only a number has bounds", name, value.Describe(current)).Hintf("remove `bounds`"))
	case len(s.Bounds) == 2 && (number < tunable.Bounds[0] || number > tunable.Bounds[1]):
		b.found.Add(at.Warnf("out-of-bounds", "`%s` starts at %v, outside its bounds", name, current).Hintf("widen the bounds, or change the param"))
	case b.spec.Task != nil && !slices.Contains(b.plan.Frozen.TaskParams, name):
		b.found.Add(at.Warnf("tunes-scoring", "the task does not read `%s`, so tuning it cannot change an output", name).
			Hintf("tune a param of the task, unless it is the scoring that should change"))
	}
	return tunable
}

// tunableType keeps a number whole if it and its bounds are written so, unless that would leave nothing between them.
func (b *builder) tunableType(s spec.Tunable) string {
	switch b.plan.Params[s.Name.Value].(type) {
	case bool:
		return TunesBoolean
	case float64:
		return TunesNumber
	case int64, uint64:
		hasFraction := func(bound spec.Field[float64]) bool { _, is := bound.Node.Value().(float64); return is }
		if len(s.Bounds) == 2 && (slices.ContainsFunc(s.Bounds, hasFraction) || math.Abs(s.Bounds[1].Value-s.Bounds[0].Value) <= 1) {
			return TunesNumber
		}
		return TunesInteger
	}
	if b.plan.Templates[s.Name.Value] != nil {
		return TunesTemplate
	}
	return TunesText
}

func (b *builder) compileMutator(s *spec.Optimize) {
	o := b.plan.Optimize
	switch {
	case s.Mutator != nil:
		o.Command = b.compileCommand(&spec.Command{Node: s.Mutator.Node, Argv: s.Mutator.Command})
		if s.Model.IsSet() {
			b.found.Add(s.Model.Node.KeySpan().Warnf("unused-key", "this has no effect, as `mutator` proposes the params").Hintf("remove one of them"))
		}
	case s.Model.IsSet():
		o.Model = new(b.model(s.Model))
		_, priced := b.plan.priceOf(*o.Model)
		if budget := b.spec.Budget; budget != nil && budget.Cost.IsSet() && !priced && *o.Model != (Model{}) {
			b.found.Add(s.Model.Node.Span().Errorf("unpriced-model", "%s has no price, so its cost cannot be held to a budget", o.Model).
				Hintf("give it one under its provider's `prices`, or budget `calls` or `tokens`"))
		}
	case b.plan.Task.Chat != nil:
		o.Model = &b.plan.Task.Chat.Model
	}
}
