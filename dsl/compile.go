package dsl

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/google/cel-go/common/ast"
	"github.com/google/cel-go/common/operators"
	"github.com/google/cel-go/common/types"

	"github.com/evalspec/evalspec/spec"
	"github.com/evalspec/evalspec/spec/shape"
)

type evalFunc func(*frame) (any, error)

// node is a typed expression that is ready to run.
type node struct {
	expr  ast.Expr
	shape *shape.Shape
	eval  evalFunc

	constant bool
	value    any // of a constant

	// path spells a chain of fields from a variable, alike wherever it stands; "" for anything else.
	path string
	// ifTrue and ifFalse are the paths that must exist if the node has that value.
	ifTrue, ifFalse []string
	// read is the place in compiler.reads, from 1, of a node that is a variable.
	read int

	// parts explain the node's value. Those of an operator that combines conditions are opened in turn.
	parts    []*node
	combines bool
	label    string // of a list of a loop's items, shown instead of the source unless the list is empty
	// guarded is set on an operand that may use the fields which another tests for.
	guarded bool
}

// compiler types a tree and builds its closures in one pass.
type compiler struct {
	*source
	env      *Env
	problems []Problem
	reads    []Read
	locals   int
	// outer has the longest chains of fields from the Env's variables, which explain a loop that reads them.
	outer []*node
}

// scope is what holds at one place in an expression.
type scope struct {
	local   *local
	present []string
	negated bool // under an odd number of `!`
}

// local is a variable of a loop or of cel.bind.
type local struct {
	name  string
	shape *shape.Shape
	slot  int
	outer *local
}

func (l *local) path() string { return "#" + strconv.Itoa(l.slot) }

func isLocalPath(path string) bool { return path[0] == '#' || strings.Contains(path, "[#") }

func (s scope) assuming(paths []string) scope {
	s.present = slices.Concat(s.present, paths)
	return s
}

func (s scope) find(name string) *local {
	l := s.local
	for l != nil && l.name != name {
		l = l.outer
	}
	return l
}

func (c *compiler) compile(e ast.Expr, in scope) *node {
	var n *node
	before := len(c.outer)
	switch e.Kind() {
	case ast.LiteralKind:
		n = literal(e)
	case ast.IdentKind:
		n = c.variable(e, in)
	case ast.SelectKind:
		n = c.access(e, in, required)
	case ast.ListKind:
		n = c.list(e, in)
	case ast.MapKind:
		n = c.object(e, in)
	case ast.CallKind:
		n = c.operation(e, in)
	default:
		n = c.fail(c.nameSpan(e), codeSyntax, `write an object as {"key": value}`, "a name cannot stand before `{`")
	}
	n.expr = e
	if n.path != "" && !isLocalPath(n.path) {
		c.outer = append(c.outer[:before], n)
	}
	return n
}

func (c *compiler) operation(e ast.Expr, in scope) *node {
	switch e.AsCall().FunctionName() {
	case operators.Index:
		return c.access(e, in, required)
	case operators.OptIndex, operators.OptSelect:
		return c.access(e, in, ifPresent)
	case operators.LogicalAnd:
		return c.logic(e, in, false)
	case operators.LogicalOr:
		return c.logic(e, in, true)
	case operators.LogicalNot:
		return c.not(e, in)
	case operators.Conditional:
		return c.conditional(e, in)
	case operators.Equals, operators.NotEquals:
		return c.equality(e, in)
	case operators.Less, operators.LessEquals, operators.Greater, operators.GreaterEquals:
		return c.ordering(e, in)
	case operators.In:
		return c.membership(e, in)
	case operators.Add, operators.Subtract, operators.Multiply, operators.Divide, operators.Modulo:
		return c.arithmetic(e, in)
	case operators.Negate:
		return c.negation(e, in)
	}
	return c.call(e, in)
}

func (c *compiler) compileAll(exprs []ast.Expr, in scope) []*node {
	nodes := make([]*node, len(exprs))
	for i, e := range exprs {
		nodes[i] = c.compile(e, in)
	}
	return nodes
}

// fail reports a mistake. Its node fits anywhere, so that the mistake is reported once.
func (c *compiler) fail(at span, code, hint, format string, args ...any) *node {
	c.problems = append(c.problems, at.problem(code, hint, format, args...))
	return &node{shape: dynShape}
}

// expect reports a node that cannot be of a kind.
func (c *compiler) expect(n *node, kind shape.Kind) {
	if !mayBe(n.shape, kind) {
		c.wrongShape(n, describe(shape.Of(kind)), c.conversionHint(n, shape.Of(kind)))
	}
}

func (c *compiler) wrongShape(n *node, wanted, hint string) *node {
	return c.fail(c.spanOf(n.expr), codeType, hint, "%s is %s, but %s is needed here", c.quote(n.expr), describe(n.shape), wanted)
}

// conversionHint says how to make a value of the wanted shape from n.
func (c *compiler) conversionHint(n *node, wanted *shape.Shape) string {
	text := shorten(c.textOf(n.expr), 80)
	switch from, to := family(n.shape.Kind), family(wanted.Kind); {
	case from == optionalKind:
		return "add `.orValue(fallback)`"
	case from == shape.String && to == shape.Double && n.constant:
		return "write the number without quotes, or convert with `double(" + text + ")`"
	case from == shape.String && (to == shape.Double || to == shape.Bool && n.path != ""):
		return fmt.Sprintf("convert it with `%s(%s)`; CSV and spreadsheet cells are strings unless `dataset.schema` says otherwise", to, text)
	case n.constant && to == shape.List:
		return "write `[" + text + "]`"
	case from == shape.String && (to == shape.Map || to == shape.List):
		return "if it holds JSON, write `parseJSON(" + text + ")`"
	case to == shape.String && (from == shape.Double || from == shape.Bool || from == bytesKind):
		return "convert it with `string(" + text + ")`"
	case to == shape.String && (from == shape.Map || from == shape.List):
		return "for its JSON text, write `toJSON(" + text + ")`"
	case from == shape.Bool && to == shape.Double:
		return "write `(" + text + " ? 1 : 0)`"
	}
	return ""
}

// wrongValue is wrongShape at run time.
func (s *source) wrongValue(n *node, v any, wanted string) error {
	return fmt.Errorf("%s is %s, but %s is needed here", s.quote(n.expr), describeValue(v), wanted)
}

func (s *source) errorAt(e ast.Expr, err error) error { return fmt.Errorf("%s: %w", s.quote(e), err) }

func (c *compiler) variable(e ast.Expr, in scope) *node {
	name := e.AsIdent()
	if l := in.find(name); l != nil {
		return &node{shape: l.shape, path: l.path(), eval: func(f *frame) (any, error) { return read(f.stack[l.slot]) }}
	}
	at := c.nameSpan(e)
	if s, declared := c.env.variables[name]; declared {
		c.reads = append(c.reads, Read{Variable: name, Start: at.start, End: at.end})
		return &node{shape: s, path: name, read: len(c.reads), eval: func(f *frame) (any, error) {
			v, found := f.vars.Lookup(name)
			if !found {
				return nil, fmt.Errorf("`%s` has no value here", name)
			}
			return read(v)
		}}
	}
	if hint, elsewhere := c.env.hints[name]; elsewhere {
		return c.fail(at, codeUnknownVariable, hint, "`%s` is not available here", name)
	}
	for _, t := range []*types.Type{types.BoolType, types.IntType, types.UintType, types.DoubleType, types.StringType,
		types.BytesType, types.ListType, types.MapType, types.NullType, types.TypeType} {
		if t.TypeName() == name {
			return constant(t, shape.Of(typeKind))
		}
	}
	return c.fail(at, codeUnknownVariable, c.variableSuggestion(name, in), "unknown variable `%s`", name)
}

func (c *compiler) variableSuggestion(name string, in scope) string {
	names := slices.Sorted(maps.Keys(c.env.variables))
	for _, variable := range names {
		if _, has := c.env.variables[variable].Fields[name]; has {
			return fmt.Sprintf("did you mean `%s.%s`?", variable, name)
		}
	}
	for l := in.local; l != nil; l = l.outer {
		names = append(names, l.name)
	}
	return cmp.Or(variableHint(name), spec.Suggest(name, names))
}

// both evaluates two operands in order.
func both(f *frame, left, right *node) (a, b any, err error) {
	if a, err = left.eval(f); err == nil {
		b, err = right.eval(f)
	}
	return a, b, err
}
