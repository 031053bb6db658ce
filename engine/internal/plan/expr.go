package plan

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/evalspec/evalspec/dsl"
	"github.com/evalspec/evalspec/engine/result"
	"github.com/evalspec/evalspec/spec"
	"github.com/evalspec/evalspec/spec/shape"
)

// Expr is a compiled expression.
type Expr struct {
	*dsl.Expr
	// truths has the scores that are read as true and false rather than as 1 and 0.
	truths scoreTypes
}

// Eval gives the expression's value.
func (x *Expr) Eval(ctx context.Context, vars dsl.Vars) (any, error) {
	return x.Expr.Eval(ctx, x.view(vars))
}

// Explain gives the values of the expression's parts.
func (x *Expr) Explain(ctx context.Context, vars dsl.Vars) []dsl.Part {
	return x.Expr.Explain(ctx, x.view(vars))
}

func (x *Expr) view(vars dsl.Vars) dsl.Vars {
	if len(x.truths) == 0 {
		return vars
	}
	return truthView{vars, x.truths}
}

// Scope is the variables that an expression may read.
type Scope struct {
	*dsl.Env
	// evaluators are those whose scores can be read, and withScores types them anew. Both may be nil.
	evaluators []result.Evaluator
	withScores func(*dsl.Env, scoreTypes) *dsl.Env
}

// Compile types an expression.
func (s Scope) Compile(source string, want ...shape.Kind) (*Expr, []dsl.Problem) {
	env, truths := s.Env, s.truths(source, want)
	if len(truths) > 0 {
		env = s.withScores(env, truths)
	}
	x, problems := compileAs(env, source, want)
	if x == nil {
		return nil, problems
	}
	return &Expr{x, truths}, nil
}

func (s Scope) with(name string, of *shape.Shape) Scope {
	s.Env = s.With(name, of)
	return s
}

func compileAs(env *dsl.Env, source string, want []shape.Kind) (*dsl.Expr, []dsl.Problem) {
	x, problems := env.Compile(source)
	if x == nil || fits(x.Shape(), want...) {
		return x, problems
	}
	return nil, []dsl.Problem{wrongType(source, x.Shape(), want)}
}

func wrongType(source string, got *shape.Shape, want []shape.Kind) dsl.Problem {
	var wanted []string
	for _, kind := range want {
		wanted = append(wanted, describeKind(kind))
	}
	wanted = slices.Compact(wanted)
	return dsl.Problem{
		End: len([]rune(strings.TrimRight(source, " \n"))), Code: "wrong-type",
		Message: "this gives " + describeKind(got.Kind) + ", but " + orList(wanted) + " is needed here",
		Hint:    "change the expression so that it gives " + wanted[0],
	}
}

// fits reports whether a value of this shape can be of a wanted kind. No kinds means any.
func fits(s *shape.Shape, want ...shape.Kind) bool {
	return len(want) == 0 || s == nil || s.Kind == shape.Dyn || slices.Contains(want, s.Kind)
}

var (
	numberKinds     = []shape.Kind{shape.Int, shape.Double}
	labelKinds      = []shape.Kind{shape.String, shape.Bool, shape.Int, shape.Double}
	collectionKinds = []shape.Kind{shape.List, shape.Object, shape.Map}
)

func describeKind(kind shape.Kind) string {
	switch kind {
	case shape.Null:
		return "null"
	case shape.Bool:
		return "true or false"
	case shape.Int, shape.Double:
		return "a number"
	case shape.Object, shape.Map:
		return "a map"
	}
	return "a " + string(kind)
}

// expr compiles a key's expression, and is nil if the key is absent or wrong.
func (c *compiler) expr(env *dsl.Env, text spec.Text, want ...shape.Kind) *Expr {
	return c.exprIn(Scope{Env: env}, text, want...)
}

func (c *compiler) exprIn(scope Scope, text spec.Text, want ...shape.Kind) *Expr {
	if !text.IsSet() {
		return nil
	}
	c.announce(text.Node, scope.Env)
	x, problems := scope.Compile(text.Value, want...)
	for i := range problems {
		problems[i].Hint = cmp.Or(c.whyUnreadable(problems[i]), meantAsText(text.Value, problems[i]), problems[i].Hint)
	}
	c.found.Add(dsl.Diagnose(text.Node, problems)...)
	return x
}

// meantAsText is the hint for a bare word that is like no variable, as in `metadata: {source: manual}`.
func meantAsText(source string, problem dsl.Problem) string {
	if problem.Code != "unknown-variable" || dsl.CheckName(source) != nil || !strings.HasPrefix(problem.Hint, "expected ") {
		return ""
	}
	return fmt.Sprintf(`%s; this is CEL, so the text itself is written '"%s"'`, problem.Hint, source)
}

func (c *compiler) exprs(scope Scope, entries []spec.Named[spec.Text], want ...shape.Kind) []Named {
	var named []Named
	for _, entry := range entries {
		named = append(named, Named{entry.Name.Value, c.exprIn(scope, entry.Value, want...)})
	}
	return named
}

// template compiles a scalar's template, and is nil if the scalar is absent or wrong.
func (c *compiler) template(env *dsl.Env, node *spec.Node) *dsl.Template {
	if node == nil {
		return nil
	}
	c.announce(node, env)
	t, problems := env.Template(node.Text)
	c.found.Add(dsl.Diagnose(node, problems)...)
	return t
}

func (c *compiler) announce(node *spec.Node, env *dsl.Env) {
	if c.OnCompile != nil {
		c.OnCompile(node, env)
	}
}

func shapeOf(x *Expr) *shape.Shape {
	if x == nil {
		return shape.Of(shape.Dyn)
	}
	return x.Shape()
}
