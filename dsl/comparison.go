package dsl

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/google/cel-go/common/ast"
	"github.com/google/cel-go/common/operators"

	"github.com/evalspec/evalspec/spec/shape"
)

func (c *compiler) operands(e ast.Expr, in scope) (left, right *node) {
	args := e.AsCall().Args()
	return c.compile(args[0], in), c.compile(args[1], in)
}

// pairHint says how to bring two operands to one type. A string is the likeliest to be the wrong one.
func (c *compiler) pairHint(a, b *node) string {
	if b.shape.Kind == optionalKind || b.shape.Kind == shape.String && a.shape.Kind != optionalKind {
		a, b = b, a
	}
	return cmp.Or(c.conversionHint(a, b.shape), c.conversionHint(b, a.shape))
}

func (c *compiler) incomparable(e ast.Expr, left, right *node) *node {
	return c.fail(c.spanOf(e), codeType, c.pairHint(left, right), "cannot compare %s with %s", describe(left.shape), describe(right.shape))
}

func (s *source) incomparableValues(e ast.Expr, a, b any) error {
	return s.errorAt(e, fmt.Errorf("cannot compare %s with %s", describeValue(a), describeValue(b)))
}

// equality compiles `==` and `!=`. Values of different kinds are unequal, but a check must not
// pass for that reason alone: where being unequal counts in favour, it is an error.
func (c *compiler) equality(e ast.Expr, in scope) *node {
	left, right := c.operands(e, in)
	if !compatible(left.shape, right.shape) {
		return c.incomparable(e, left, right)
	}
	wanted := e.AsCall().FunctionName() == operators.Equals
	strict := wanted == in.negated && left.shape.Kind != shape.Null && right.shape.Kind != shape.Null
	return &node{shape: boolShape, parts: []*node{left, right}, eval: func(f *frame) (any, error) {
		a, b, err := both(f, left, right)
		if err != nil {
			return nil, err
		}
		if strict && !sameFamily(a, b) {
			return nil, c.incomparableValues(e, a, b)
		}
		same, err := f.equal(a, b)
		return same == wanted, err
	}}
}

func isOrdered(s *shape.Shape) bool {
	return slices.Contains([]shape.Kind{shape.Dyn, shape.Double, shape.String, shape.Bool, bytesKind, timestampKind, durationKind}, family(s.Kind))
}

func (c *compiler) ordering(e ast.Expr, in scope) *node {
	left, right := c.operands(e, in)
	if !compatible(left.shape, right.shape) || !isOrdered(left.shape) || !isOrdered(right.shape) {
		return c.incomparable(e, left, right)
	}
	sign := signOf(e.AsCall().FunctionName())
	holds := [...]bool{below: sign[0] == '<', level: len(sign) == 2, above: sign[0] == '>', unordered: false}
	return &node{shape: boolShape, parts: []*node{left, right}, eval: func(f *frame) (any, error) {
		a, b, err := both(f, left, right)
		if err != nil {
			return nil, err
		}
		result, ok := compare(a, b)
		if !ok {
			return nil, c.incomparableValues(e, a, b)
		}
		return holds[result], f.spend(stepsFor(a))
	}}
}

func (c *compiler) membership(e ast.Expr, in scope) *node {
	item, holder := c.operands(e, in)
	n := &node{shape: boolShape, parts: []*node{item, holder}}
	switch family(holder.shape.Kind) {
	case shape.List:
		if elem := elemOf(holder.shape); !compatible(item.shape, elem) {
			return c.fail(c.spanOf(e), codeType, c.conversionHint(item, elem), "cannot look for %s in %s", describe(item.shape), describe(holder.shape))
		}
	case shape.Dyn:
	case shape.Map:
		c.constantKey(item)
		c.noteField(holder, item)
		n.ifTrue = withPath(nil, pathOf(holder, item))
	case shape.String:
		return c.wrongShape(holder, "a list or an object", fmt.Sprintf("write `%s.contains(%s)`", c.textOf(holder.expr), c.textOf(item.expr)))
	default:
		return c.wrongShape(holder, "a list or an object", c.conversionHint(holder, shape.Of(shape.List)))
	}
	strict := in.negated && item.shape.Kind != shape.Null
	n.eval = func(f *frame) (any, error) {
		wanted, container, err := both(f, item, holder)
		if err != nil {
			return nil, err
		}
		switch kindOf(container) {
		case shape.List:
			found, alike, err := f.search(container, wanted)
			if err == nil && strict && !alike {
				err = c.errorAt(e, fmt.Errorf("cannot compare %s with the items of the list", describeValue(wanted)))
			}
			return found, err
		case shape.Map:
			member, found, err := memberOf(container, wanted)
			if err != nil {
				return nil, c.errorAt(e, err)
			}
			_, failed := member.(error)
			return found && !failed, nil
		}
		return nil, c.wrongValue(holder, container, "a list or an object")
	}
	return n
}
