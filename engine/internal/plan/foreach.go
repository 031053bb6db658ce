package plan

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"

	"github.com/evalspec/evalspec/dsl"
	"github.com/evalspec/evalspec/spec"
	"github.com/evalspec/evalspec/spec/shape"
	"github.com/evalspec/evalspec/spec/value"
)

// compileSelection compiles `when` and `for_each`, which say what is scored, and returns the scope inside them.
func (b *builder) compileSelection(e *Evaluator, s *spec.Evaluator, scope Scope) Scope {
	assume := func() {
		if e.When = b.exprIn(scope, s.When, shape.Bool); e.When != nil {
			scope.Env = scope.Assuming(e.When.Expr)
		}
	}
	if !s.ForEach.IsSet() {
		if s.Node.Get("for_each") == nil {
			b.refuseWithoutForEach(s.As.Node, s.MaxItems.Node)
		}
		scope.Env = scope.Explaining("item", "`item` comes with `for_each`")
		assume()
		return scope
	}
	if e.As = s.As.Or("item"); s.As.IsSet() {
		b.checkName(s.As)
	}
	// A condition that compiles without the item comes first, so that it can guard the list.
	if s.When.IsSet() {
		outside, _ := scope.Compile(s.When.Value)
		e.WhenPerItem = outside == nil
	}
	if !e.WhenPerItem {
		assume()
	}
	e.ForEach = b.exprIn(scope, s.ForEach, collectionKinds...)
	b.bound(e, s)
	scope = scope.with(e.As, itemShape(shapeOf(e.ForEach))).with(varIndex, shape.Of(shape.Int))
	if e.WhenPerItem {
		assume()
	}
	return scope
}

func (b *builder) refuseWithoutForEach(nodes ...*spec.Node) {
	for _, node := range nodes {
		if node != nil {
			b.found.Add(node.KeySpan().Errorf("missing-key", "this needs `for_each`").Hintf("add `for_each` with the list to score, or remove this"))
		}
	}
}

func itemShape(of *shape.Shape) *shape.Shape {
	values := of.Elem
	switch of.Kind {
	case shape.List:
		return values
	case shape.Object:
		for _, key := range slices.Sorted(maps.Keys(of.Fields)) {
			values = shape.Merge(values, of.Fields[key].Shape)
		}
	case shape.Map:
	default:
		return nil
	}
	if values == nil {
		values = shape.Of(shape.Dyn)
	}
	return shape.ObjectOf(map[string]*shape.Shape{"key": shape.Of(shape.String), "value": values})
}

// Items evaluates for_each. A map gives an object with key and value for each entry, in the order of its keys.
func (e *Evaluator) Items(ctx context.Context, vars dsl.Vars) ([]any, error) {
	v, err := e.ForEach.Eval(ctx, vars)
	if err != nil {
		return nil, fmt.Errorf("for_each: %w", err)
	}
	switch collection := v.(type) {
	case []any:
		return collection, nil
	case map[string]any:
		items := make([]any, 0, len(collection))
		for _, key := range slices.Sorted(maps.Keys(collection)) {
			items = append(items, map[string]any{"key": key, "value": collection[key]})
		}
		return items, nil
	}
	return nil, fmt.Errorf("for_each gives %s, not a list or a map", value.Describe(v))
}

// Applies evaluates `when`.
func (e *Evaluator) Applies(ctx context.Context, vars dsl.Vars) (bool, error) {
	v, err := e.When.Eval(ctx, vars)
	if err != nil {
		return false, fmt.Errorf("when: %w", err)
	}
	applies, isBool := v.(bool)
	if !isBool {
		return false, fmt.Errorf("when gives %s, not true or false", value.Describe(v))
	}
	return applies, nil
}

// bound settles the most items that one generation may have.
func (b *builder) bound(e *Evaluator, s *spec.Evaluator) {
	if e.ForEach == nil {
		return
	}
	list := e.ForEach.Shape()
	measured, wasMeasured := b.data.Bounds[e.Name]
	fromInput := b.plan.knownBeforeRun(e.ForEach)
	switch {
	case s.MaxItems.IsSet():
		e.MaxItems = s.MaxItems.Value
	case wasMeasured:
		e.MaxItems = measured
	case list.MaxItems > 0:
		e.MaxItems = list.MaxItems
	case !fromInput && s.Node.Get("max_items") == nil:
		b.found.Add(s.ForEach.Node.Span().Errorf("unbounded-for-each", "this list has no bound, so the run's fan-out cannot be known").
			Hintf("add `max_items: N` beside `for_each`, or `maxItems` to the list in the task's `output_schema`"))
	}
	if fromInput {
		b.measure(e, s)
	}
}

// measure finds the longest list in the dataset.
func (b *builder) measure(e *Evaluator, s *spec.Evaluator) {
	var (
		mutex   sync.Mutex
		longest = 1
		over    recordFailures
	)
	visit := func(index int, vars dsl.Vars) {
		items, _ := b.itemsBeforeRun(e, vars) // a list that fails is an error score, and so one score
		if s.MaxItems.IsSet() && len(items) > e.MaxItems {
			over.note(index, fmt.Errorf("%s items > %s", count(len(items)), count(e.MaxItems)))
		}
		mutex.Lock()
		defer mutex.Unlock()
		longest = max(longest, len(items))
	}
	b.scanEvaluator(e, scan{visit, func() {
		if over.count > 0 {
			b.found.Add(s.MaxItems.Node.Span().Warnf("too-many-items", "the list is too long in %s", over.describe(b.data.Data)).
				Hintf("that is an error score; raise `max_items` to %d, or remove it", longest))
		}
		if !s.MaxItems.IsSet() {
			if e.MaxItems = longest; b.plan.Frozen.Bounds == nil {
				b.plan.Frozen.Bounds = map[string]int{}
			}
			b.plan.Frozen.Bounds[e.Name] = longest
		}
	}})
}

// itemsBeforeRun gives a record's items, and none if the record is known to be skipped.
func (b *builder) itemsBeforeRun(e *Evaluator, vars dsl.Vars) ([]any, error) {
	if !e.WhenPerItem && b.skippedBeforeRun(e, vars) {
		return nil, nil
	}
	return e.Items(b.ctx, vars)
}

func (b *builder) skippedBeforeRun(e *Evaluator, vars dsl.Vars) bool {
	if e.When == nil {
		return false
	}
	applies, err := e.Applies(b.ctx, vars) // one that needs the output fails here
	return err == nil && !applies
}
