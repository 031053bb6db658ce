package dsl

import (
	"cmp"
	"errors"
	"sync"

	"github.com/google/cel-go/common/ast"

	"github.com/evalspec/evalspec/spec/shape"
)

// macro compiles a call whose arguments are not simply evaluated first. A function has no target.
type macro func(c *compiler, e ast.Expr, target *node, args []ast.Expr, in scope) *node

var (
	macroTable map[callee]macro
	macrosOnce sync.Once // not OnceValue, as the table's functions refer to it
)

func macros() map[callee]macro {
	macrosOnce.Do(func() {
		macroTable = map[callee]macro{
			{"has", false}:              (*compiler).has,
			{"cel.bind", false}:         (*compiler).bind,
			{"math.least", false}:       extreme(below),
			{"math.greatest", false}:    extreme(above),
			{"or", true}:                fallback(true),
			{"orValue", true}:           fallback(false),
			{"sort", true}:              (*compiler).sort,
			{"optMap", true}:            mapOptional(false),
			{"optFlatMap", true}:        mapOptional(true),
			{"all", true}:               looping(loopForm{1, 2, false}, quantifier(false)),
			{"exists", true}:            looping(loopForm{1, 2, false}, quantifier(true)),
			{"exists_one", true}:        looping(loopForm{1, 2, false}, exactlyOne),
			{"existsOne", true}:         looping(loopForm{1, 2, false}, exactlyOne),
			{"filter", true}:            looping(loopForm{1, 1, false}, filter),
			{"sortBy", true}:            looping(loopForm{1, 1, false}, sortBy),
			{"map", true}:               looping(loopForm{1, 1, true}, transformList),
			{"transformList", true}:     looping(loopForm{2, 2, true}, transformList),
			{"transformMap", true}:      looping(loopForm{2, 2, true}, transformMap),
			{"transformMapEntry", true}: looping(loopForm{2, 2, true}, transformMapEntry),
		}
	})
	return macroTable
}

// macroParams names a macro's arguments for a reader. The name is without its library's.
func macroParams(name string) string {
	switch name {
	case "has":
		return "x.field"
	case "bind":
		return "name, value, result"
	case "least", "greatest":
		return "a, b"
	case "or", "orValue":
		return "fallback"
	case "all", "exists", "exists_one", "existsOne", "filter":
		return "x, condition"
	case "sortBy":
		return "x, key"
	case "map", "optMap", "optFlatMap":
		return "x, value"
	case "transformList", "transformMap":
		return "key, x, value"
	case "transformMapEntry":
		return "key, x, object"
	}
	return ""
}

func (c *compiler) misused(e ast.Expr) *node {
	name := e.AsCall().FunctionName()
	return c.fail(c.nameSpan(e), codeType, "write `"+name+"("+macroParams(name)+")`", "`%s` has the wrong number of arguments", name)
}

// declare adds a local variable, which becomes the scope's innermost.
func (c *compiler) declare(name ast.Expr, s *shape.Shape, in scope) scope {
	if name.Kind() != ast.IdentKind {
		c.fail(c.spanOf(name), codeSyntax, "", "%s cannot name a variable", c.quote(name))
	}
	in.local = &local{name: name.AsIdent(), shape: s, slot: c.locals, outer: in.local}
	c.locals++
	return in
}

func (c *compiler) bind(e ast.Expr, _ *node, args []ast.Expr, in scope) *node {
	if len(args) != 3 {
		return c.misused(e)
	}
	bound := c.compile(args[1], in)
	in = c.declare(args[0], bound.shape, in)
	body, slot := c.compile(args[2], in), in.local.slot
	var within func(n *node) *node
	within = func(n *node) *node {
		inner := *n
		inner.constant, inner.value, inner.read, inner.parts = false, nil, 0, nil
		inner.eval = func(f *frame) (any, error) {
			v, err := bound.eval(f)
			if err != nil {
				v = err // fails only if it is read, as a guard may come first
			}
			f.stack[slot] = v
			return n.eval(f)
		}
		for _, part := range n.parts {
			if !part.constant && (n == body || n.combines || n.shape.Kind == shape.Bool) {
				inner.parts = append(inner.parts, within(part))
			}
		}
		return &inner
	}
	return within(body)
}

// fallback compiles `or`, whose argument is optional too, and `orValue`.
func fallback(staysOptional bool) macro {
	return func(c *compiler, e ast.Expr, target *node, args []ast.Expr, in scope) *node {
		if len(args) != 1 {
			return c.misused(e)
		}
		other := c.compile(args[0], in)
		if !mayBe(target.shape, optionalKind) {
			return c.wrongShape(target, "an optional value", "read the field with `.?`, as in `input.?note`")
		}
		content, alternative := elemOf(target.shape), c.entryShape(other, staysOptional)
		if !compatible(content, alternative) {
			return c.wrongShape(other, describe(content), c.conversionHint(other, content))
		}
		n := &node{shape: join(content, alternative), parts: []*node{target, other}}
		if alternative.Kind == shape.Map && alternative.Elem == nil && content.Kind == shape.Object {
			n.shape = join(content, shape.ObjectOf(nil)) // `{}` lacks every field, and typos still show
		}
		if staysOptional {
			n.shape = optionalOf(n.shape)
		}
		n.eval = func(f *frame) (any, error) {
			o, err := c.entry(f, target, true)
			switch {
			case err != nil:
				return nil, err
			case !o.present:
				return other.eval(f)
			case staysOptional:
				return o, nil
			}
			return o.value, nil
		}
		return n
	}
}

func mapOptional(flat bool) macro {
	return func(c *compiler, e ast.Expr, target *node, args []ast.Expr, in scope) *node {
		if len(args) != 2 {
			return c.misused(e)
		}
		in = c.declare(args[0], c.entryShape(target, true), in)
		body, slot := c.compile(args[1], in), in.local.slot
		return &node{shape: optionalOf(c.entryShape(body, flat)), parts: []*node{target}, eval: func(f *frame) (any, error) {
			o, err := c.entry(f, target, true)
			if err != nil || !o.present {
				return o, err
			}
			f.stack[slot] = o.value
			return c.entry(f, body, flat)
		}}
	}
}

// sort is no plain function, as its signatures would have every number converted to one kind.
func (c *compiler) sort(e ast.Expr, target *node, args []ast.Expr, _ scope) *node {
	if len(args) != 0 {
		return c.misused(e)
	}
	if !mayBe(target.shape, shape.List) || !isOrdered(elemOf(target.shape)) {
		return c.wrongShape(target, "a list of numbers or strings", "sort other lists with `.sortBy(x, key)`")
	}
	s := &signature{params: []*shape.Shape{shape.ListOf(dynShape)}, run: sortList}
	return &node{shape: shape.ListOf(target.shape.Elem), parts: []*node{target}, eval: c.invoke(e, "sort", []*signature{s}, []*node{target})}
}

// extreme compiles math.least and math.greatest, which take numbers or one list of them.
func extreme(wanted order) macro {
	return func(c *compiler, e ast.Expr, _ *node, exprs []ast.Expr, in scope) *node {
		if len(exprs) == 0 {
			return c.misused(e)
		}
		args := c.compileAll(exprs, in)
		s := &signature{run: func(f *frame, args []any) (any, error) { return f.extreme(wanted, args) }}
		var result *shape.Shape
		for _, arg := range args {
			number := arg.shape
			if len(args) == 1 && number.Kind == shape.List {
				number = elemOf(number)
			}
			if !mayBe(number, shape.Double) {
				return c.wrongShape(arg, "a number", c.conversionHint(arg, doubleShape))
			}
			s.params, result = append(s.params, dynShape), join(result, number)
		}
		if result.Kind != shape.Int {
			result = doubleShape
		}
		return &node{shape: shape.Of(result.Kind), parts: args, eval: c.invoke(e, "math."+e.AsCall().FunctionName(), []*signature{s}, args)}
	}
}

func (f *frame) extreme(wanted order, numbers []any) (best any, err error) {
	if len(numbers) == 1 && kindOf(numbers[0]) == shape.List {
		if numbers, err = f.items(numbers[0]); len(numbers) == 0 {
			return nil, cmp.Or(err, errors.New("the list is empty"))
		}
	}
	best = numbers[0]
	for _, number := range numbers {
		if family(kindOf(number)) != shape.Double {
			return nil, errors.New(show(number) + " is not a number")
		}
		if result, _ := compare(number, best); result == wanted || isNaN(number) {
			best = number
		}
	}
	return best, nil
}
