// Package dsl compiles and runs the CEL expressions and ${{ }} templates of a spec.
//
// cel-go supplies the parser, the functions' declarations and most of their code. Its checker and
// its operators keep integers apart from doubles and records apart from maps, which users' JSON
// does not, so one pass here types the parsed tree with shapes and turns it into closures that
// work on users' JSON as it is.
package dsl

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/evalspec/evalspec/spec/shape"
)

// Env is what an expression can name. It never changes, so goroutines may share it.
type Env struct {
	functions functionTable
	variables map[string]*shape.Shape
	hints     map[string]string
	present   []string // paths of the optional fields that are known to be there
}

// NewEnv returns an environment with CEL's libraries, the given functions and no variables.
func NewEnv(functions []Function) (*Env, error) {
	table, err := newFunctionTable(functions)
	if err != nil {
		return nil, fmt.Errorf("declaring the functions: %w", err)
	}
	return &Env{functions: table, variables: map[string]*shape.Shape{}, hints: map[string]string{}}, nil
}

// With adds or replaces a variable. A nil shape allows any value.
func (e *Env) With(name string, s *shape.Shape) *Env {
	next := *e
	next.variables = maps.Clone(e.variables)
	next.variables[name] = cmp.Or(s, dynShape)
	return &next
}

// Explaining sets the hint for a use of a variable that exists elsewhere in a spec, but not here.
func (e *Env) Explaining(name, hint string) *Env {
	next := *e
	next.hints = maps.Clone(e.hints)
	next.hints[name] = hint
	return &next
}

// Assuming is for expressions that run only when condition is true: the optional fields that it
// tests for may be used bare. A nil condition changes nothing.
func (e *Env) Assuming(condition *Expr) *Env {
	if condition == nil {
		return e
	}
	next := *e
	next.present = slices.DeleteFunc(slices.Concat(e.present, condition.root.ifTrue), isLocalPath)
	return &next
}

// Variables returns the variables by name.
func (e *Env) Variables() map[string]*shape.Shape { return maps.Clone(e.variables) }

// Functions lists, in order, the names that are called as f(x), such as `size` and `math.ceil`.
func (e *Env) Functions() []string { return e.callable(false) }

// Methods lists, in order, the names that are called as x.f(), such as `contains` and `exists`.
func (e *Env) Methods() []string { return e.callable(true) }

func (e *Env) callable(method bool) []string {
	var names []string
	for _, callee := range slices.AppendSeq(slices.Collect(maps.Keys(macros())), maps.Keys(e.functions)) {
		if callee.method == method {
			names = append(names, callee.name)
		}
	}
	slices.Sort(names)
	return names
}

const reservedWords = "as break const continue else false for function if import in let loop namespace null package return true var void while"

// CheckName reports why a variable cannot take this name, or nil if it can.
func CheckName(name string) error {
	if !isIdentifier(name) {
		return fmt.Errorf("`%s` cannot name a variable: use letters, digits and _, and do not start with a digit", name)
	}
	if slices.Contains(strings.Fields(reservedWords), name) {
		return fmt.Errorf("`%s` cannot name a variable: it is a reserved word in CEL", name)
	}
	return nil
}
