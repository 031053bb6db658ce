package dsl

import (
	"cmp"
	"context"
	"slices"

	"github.com/evalspec/evalspec/spec/shape"
)

// Expr is a compiled expression. Goroutines may share it.
type Expr struct {
	text   string
	source *source
	root   *node
	locals int
	shape  *shape.Shape
	reads  []Read
}

// Read is one use of a variable.
type Read struct {
	// Field is "" if the variable is used whole or by a computed key.
	Variable, Field string
	// Start and End count code points in the source.
	Start, End int
}

// Compile checks an expression. It returns either the expression or all of its mistakes.
func (e *Env) Compile(source string) (*Expr, []Problem) {
	parsed, problems := parse(source)
	if parsed == nil {
		return nil, problems
	}
	c := &compiler{source: parsed, env: e, problems: problems}
	root := c.compile(parsed.tree.Expr(), scope{present: e.present})
	if len(c.problems) > 0 {
		slices.SortStableFunc(c.problems, func(a, b Problem) int { return cmp.Compare(a.Start, b.Start) })
		return nil, c.problems
	}
	result := new(shapeWalk).exported(root.shape)
	return &Expr{text: source, source: parsed, root: root, locals: c.locals, shape: result, reads: c.reads}, nil
}

// Shape returns the type of what Eval gives. It is never nil.
func (e *Expr) Shape() *shape.Shape { return e.shape }

// Source returns the expression as it was written.
func (e *Expr) Source() string { return e.text }

// Reads returns the uses of variables, in the order of the source.
func (e *Expr) Reads() []Read { return e.reads }

// Eval returns users' JSON, in which a double may be NaN or infinite. An empty optional gives nil.
func (e *Expr) Eval(ctx context.Context, vars Vars) (any, error) {
	return evaluate(ctx, vars, e.root, e.locals)
}
