package dsl

import (
	"cmp"
	"slices"

	"github.com/google/cel-go/common/ast"

	"github.com/evalspec/evalspec/spec/shape"
)

func (c *compiler) condition(e ast.Expr, in scope) *node {
	n := c.compile(e, in)
	c.expect(n, shape.Bool)
	return n
}

func (s *source) truth(f *frame, n *node) (bool, error) {
	v, err := n.eval(f)
	truth, ok := v.(bool)
	if err == nil && !ok {
		err = s.wrongValue(n, v, "a boolean")
	}
	return truth, err
}

// logic compiles `||`, for which true is decisive, and `&&`. As in all CEL, a decisive operand
// outweighs an error in the other.
func (c *compiler) logic(e ast.Expr, in scope, decisive bool) *node {
	args := e.AsCall().Args()
	left := c.condition(args[0], in)
	n := &node{shape: boolShape, combines: true}
	var right *node
	if decisive {
		right = c.condition(args[1], in.assuming(left.ifFalse))
		n.ifTrue, n.ifFalse = inBoth(left.ifTrue, right.ifTrue), slices.Concat(left.ifFalse, right.ifFalse)
	} else {
		right = c.condition(args[1], in.assuming(left.ifTrue))
		n.ifTrue, n.ifFalse = slices.Concat(left.ifTrue, right.ifTrue), inBoth(left.ifFalse, right.ifFalse)
	}
	n.parts, right.guarded = []*node{left, right}, left.isGuard()
	n.eval = func(f *frame) (any, error) {
		a, errA := c.truth(f, left)
		if errA == nil && a == decisive {
			return decisive, nil
		}
		b, errB := c.truth(f, right)
		if errB == nil && b == decisive {
			return decisive, nil
		}
		return !decisive, cmp.Or(errA, errB)
	}
	return n
}

func (n *node) isGuard() bool { return len(n.ifTrue)+len(n.ifFalse) > 0 }

func inBoth(a, b []string) []string {
	return slices.DeleteFunc(slices.Clone(a), func(path string) bool { return !slices.Contains(b, path) })
}

func (c *compiler) not(e ast.Expr, in scope) *node {
	in.negated = !in.negated
	operand := c.condition(e.AsCall().Args()[0], in)
	return &node{shape: boolShape, ifTrue: operand.ifFalse, ifFalse: operand.ifTrue, parts: []*node{operand}, combines: true,
		eval: func(f *frame) (any, error) {
			truth, err := c.truth(f, operand)
			return !truth, err
		}}
}

func (c *compiler) conditional(e ast.Expr, in scope) *node {
	args := e.AsCall().Args()
	test := c.condition(args[0], in)
	yes, no := c.compile(args[1], in.assuming(test.ifTrue)), c.compile(args[2], in.assuming(test.ifFalse))
	if !compatible(yes.shape, no.shape) {
		return c.fail(c.spanOf(e), codeType, c.pairHint(yes, no), "one branch is %s and the other is %s", describe(yes.shape), describe(no.shape))
	}
	n := &node{shape: join(yes.shape, no.shape), parts: []*node{test, yes, no}, combines: true}
	yes.guarded, no.guarded = test.isGuard(), test.isGuard()
	if no.value == false {
		n.ifTrue = slices.Concat(test.ifTrue, yes.ifTrue)
	}
	n.eval = func(f *frame) (any, error) {
		truth, err := c.truth(f, test)
		switch {
		case err != nil:
			return nil, err
		case truth:
			return yes.eval(f)
		}
		return no.eval(f)
	}
	return n
}
