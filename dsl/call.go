package dsl

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/google/cel-go/common/ast"

	"github.com/evalspec/evalspec/spec"
	"github.com/evalspec/evalspec/spec/shape"
)

func (c *compiler) call(e ast.Expr, in scope) *node {
	call := e.AsCall()
	key := callee{call.FunctionName(), call.IsMemberFunction()}
	var target *node
	if key.method {
		if qualified := call.Target().AsIdent() + "." + key.name; c.isQualified(qualified, in) {
			key = callee{name: qualified}
		} else {
			target = c.compile(call.Target(), in)
		}
	}
	if expand := macros()[key]; expand != nil {
		return expand(c, e, target, call.Args(), in)
	}
	signatures := c.env.functions[key]
	if signatures == nil {
		return c.unknownFunction(e, key, target, in)
	}
	args := c.compileAll(call.Args(), in)
	if target != nil {
		args = slices.Insert(args, 0, target)
	}
	n := &node{parts: args}
	if signatures, n.shape = c.candidates(e, key, signatures, args); n.shape == nil {
		return &node{shape: dynShape}
	}
	if key.name == "hasValue" {
		n.ifTrue = target.ifTrue
	}
	c.checkConstants(key.name, signatures, args)
	n.eval = c.invoke(e, key.name, c.withPattern(key.name, signatures, args), args)
	return n
}

// checkConstants reports the literal arguments that would fail the call for every record.
func (c *compiler) checkConstants(name string, signatures []*signature, args []*node) {
	for i, arg := range args {
		if !arg.constant || signatures[0].check == nil {
			continue
		}
		f := &frame{ctx: context.Background()}
		v, fitting, _ := f.conform(signatures[0].params[i], arg.value, true)
		if !fitting {
			v = arg.value
		}
		v, _, err := f.plain(v)
		if err != nil {
			continue // it is no JSON, which the call reports
		}
		if err := signatures[0].check(i, v); err != nil {
			c.fail(c.spanOf(arg.expr), codeArgument, "`evalspec functions "+name+"` says what it takes", "in `%s`, %v", name, err)
		}
	}
}

// isQualified tells `math.ceil`, and a near miss of it, from a method of a variable.
func (c *compiler) isQualified(name string, in scope) bool {
	if key := (callee{name: name}); c.env.functions[key] != nil || macros()[key] != nil {
		return true
	}
	prefix, _, _ := strings.Cut(name, ".")
	if prefix == "" || in.find(prefix) != nil || c.env.variables[prefix] != nil {
		return false
	}
	return functionHint(name) != "" ||
		slices.ContainsFunc(c.env.Functions(), func(known string) bool { return strings.HasPrefix(known, strings.ToLower(prefix)+".") })
}

func (c *compiler) unknownFunction(e ast.Expr, key callee, target *node, in scope) *node {
	args := e.AsCall().Args()
	var written []string
	for _, arg := range args {
		written = append(written, c.textOf(arg))
	}
	// The arguments may have mistakes of their own, but a name that a misspelt loop declares is none.
	mayLoop := key.method || macros()[callee{key.name, true}] != nil
	for i, arg := range args {
		if name := arg.AsIdent(); mayLoop && name != "" && in.find(name) == nil && i < len(args)-1 && c.env.variables[name] == nil {
			in = c.declare(arg, dynShape, in)
		}
		c.compile(arg, in)
	}
	at, other := c.nameSpan(e), callee{key.name, !key.method}
	if target == nil && e.AsCall().IsMemberFunction() {
		at.start = c.nameSpan(e.AsCall().Target()).start
	}
	switch exists := c.env.functions[other] != nil || macros()[other] != nil; {
	case exists && key.method:
		hint := fmt.Sprintf("write `%s(%s)`", key.name, strings.Join(slices.Insert(written, 0, c.textOf(target.expr)), ", "))
		return c.fail(at, codeUnknownFunction, hint, "`%s` is a function, not a method", key.name)
	case exists && len(args) > 0:
		hint := fmt.Sprintf("write `%s.%s(%s)`", written[0], key.name, strings.Join(written[1:], ", "))
		return c.fail(at, codeUnknownFunction, hint, "`%s` is a method, not a function", key.name)
	}
	hint := cmp.Or(functionHint(key.name), spec.Suggest(key.name, c.env.callable(key.method)),
		spec.Suggest(key.name, c.env.callable(!key.method)), "`evalspec functions` lists them")
	return c.fail(at, codeUnknownFunction, hint, "unknown function `%s`", key.name)
}

// candidates returns the signatures that the arguments may fit, and the result's shape; nil if there are none.
func (c *compiler) candidates(e ast.Expr, key callee, all []*signature, args []*node) (fitting []*signature, result *shape.Shape) {
	var counts []string
	var nearest mismatch
	for _, s := range all {
		if len(s.params) != len(args) {
			counts = append(counts, strconv.Itoa(len(s.params)-len(args)+len(e.AsCall().Args())))
		} else if shape, misfit := s.resultFor(args); shape != nil {
			fitting, result = append(fitting, s), join(result, shape)
		} else {
			nearest.add(s, misfit)
		}
	}
	switch {
	case result != nil:
	case nearest.wanted == nil:
		slices.Sort(counts)
		takes := strings.Join(slices.Compact(counts), " or ") + " arguments"
		if takes == "1 arguments" {
			takes = "1 argument"
		}
		c.fail(c.spanOf(e), codeType, "", "`%s` takes %s, not %d", key.name, takes, len(e.AsCall().Args()))
	default:
		arg, wanted := args[nearest.at], nearest.wanted[0]
		if wanted.Kind == genericKind || wanted.Elem != nil && wanted.Elem.Kind == genericKind && mayBe(arg.shape, wanted.Kind) {
			c.incomparable(e, args[0], arg)
			break
		}
		hint := c.conversionHint(arg, wanted)
		if key.name == "contains" && nearest.at == 0 && arg.shape.Kind == shape.List {
			hint = fmt.Sprintf("write `%s in %s`", c.textOf(args[1].expr), c.textOf(arg.expr))
		}
		c.fail(c.spanOf(arg.expr), codeType, hint, "%s is %s, but `%s` needs %s", c.quote(arg.expr), describe(arg.shape), key.name, nearest.needs(describe))
	}
	return fitting, result
}

// mismatch is the furthest argument at which signatures stop fitting, and what they want there.
type mismatch struct {
	at     int
	wanted []*shape.Shape
}

func (m *mismatch) add(s *signature, at int) {
	if at > m.at {
		*m = mismatch{at: at}
	}
	if at == m.at {
		m.wanted = append(m.wanted, s.params[at])
	}
}

func (m *mismatch) needs(name func(*shape.Shape) string) string {
	var names []string
	for _, wanted := range m.wanted {
		if !slices.Contains(names, name(wanted)) {
			names = append(names, name(wanted))
		}
	}
	return strings.Join(names, " or ")
}
