package plan

import (
	"context"
	"errors"
	"fmt"
	"sync"

	"github.com/evalspec/evalspec/dsl"
	"github.com/evalspec/evalspec/spec"
	"github.com/evalspec/evalspec/spec/shape"
	"github.com/evalspec/evalspec/spec/value"
)

// maxKeptChecks bounds the memory of a dataset in which every record's check is different.
const maxKeptChecks = 4096

// From is a scorer whose CEL each record brings.
type From struct {
	source *Expr
	scope  Scope

	mutex sync.Mutex
	kept  map[string]*Expr
}

// Scorer compiles the check that vars lead to.
func (f *From) Scorer(ctx context.Context, vars dsl.Vars) (*Expr, error) {
	v, err := f.source.Eval(ctx, vars)
	if err != nil {
		return nil, err
	}
	source, isText := v.(string)
	if !isText {
		return nil, fmt.Errorf("the check is %s, not CEL in a string", value.Describe(v))
	}
	f.mutex.Lock()
	x := f.kept[source]
	f.mutex.Unlock()
	if x != nil {
		return x, nil
	}
	x, problems := f.scope.Compile(source, shape.Bool, shape.Int, shape.Double, shape.String, shape.Object, shape.Map)
	if x == nil {
		message := fmt.Sprintf("in `%s`: %s", source, problems[0].Message)
		if problems[0].Hint != "" {
			message += "; " + problems[0].Hint
		}
		return nil, errors.New(message)
	}
	f.mutex.Lock()
	defer f.mutex.Unlock()
	if len(f.kept) == maxKeptChecks {
		clear(f.kept)
	}
	f.kept[source] = x
	return x, nil
}

// compileFrom arranges for every record's checks to be compiled before the run.
func (b *builder) compileFrom(e *Evaluator, s *spec.Evaluator, scope Scope) {
	from := &From{source: b.exprIn(scope, s.ScorerFrom, shape.String), scope: scope, kept: map[string]*Expr{}}
	if e.From = from; from.source == nil || (s.ForEach.IsSet() && e.ForEach == nil) {
		return
	}
	at := s.ScorerFrom.Node.Span()
	if !b.plan.knownBeforeRun(from.source, e.As, varIndex) || !b.plan.knownBeforeRun(e.ForEach) {
		b.found.Add(at.Errorf("check-from-output", "a check must come from the record: the system under test may not write its own").
			Hintf("let `from` and `for_each` read only `input` and `params`"))
		return
	}
	var failures recordFailures
	check := func(index int, vars dsl.Vars) {
		if !b.skippedBeforeRun(e, vars) {
			_, err := from.Scorer(b.ctx, vars)
			failures.note(index, err)
		}
	}
	visit := check
	if e.ForEach != nil {
		visit = func(index int, vars dsl.Vars) {
			items, err := b.itemsBeforeRun(e, vars)
			failures.note(index, err)
			for i, item := range items {
				check(index, e.ItemVars(vars, i, item))
			}
		}
	}
	b.scanEvaluator(e, scan{visit, func() {
		for _, failure := range failures.kept {
			b.found.Add(b.data.Data.Place(failure.index).Errorf("bad-check", "this record's check for `%s` is wrong: %v", e.Name, failure.err).
				Hintf("fix it in the data%s", failures.others()))
		}
	}})
}
