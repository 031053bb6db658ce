package dsl

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/google/cel-go/cel"
	"github.com/google/cel-go/common/decls"
	"github.com/google/cel-go/common/functions"
	"github.com/google/cel-go/ext"

	"github.com/evalspec/evalspec/spec/shape"
)

// builtin runs a function on arguments that fit its signature. It must not keep the slice.
type builtin func(f *frame, args []any) (any, error)

// callee is a function's name, and whether it is called as x.f().
type callee struct {
	name   string
	method bool
}

// signature is one way to call a function. A method's first parameter is its target.
type signature struct {
	params []*shape.Shape
	result *shape.Shape
	run    builtin
	check  func(index int, argument any) error // of constants; may be nil
}

type functionTable map[callee][]*signature

func newFunctionTable(added []Function) (functionTable, error) {
	options := []cel.EnvOption{cel.OptionalTypes(), ext.Strings(), ext.Lists(), ext.Sets(), ext.Math(), ext.Regex(), ext.Encoders()}
	libraries, err := cel.NewEnv(options...)
	if err != nil {
		return nil, err
	}
	table, replaced := functionTable{}, builtins()
	for name, declaration := range libraries.Functions() {
		if !declaration.IsDeclarationDisabled() && isFunctionName(name) {
			if err := table.add(declaration, signature{run: replaced[name]}); err != nil {
				return nil, err
			}
		}
	}
	for _, function := range added {
		declaration, err := decls.NewFunction(function.Name, function.Overloads...)
		if err == nil {
			err = table.add(declaration, signature{check: function.CheckConstant})
		}
		if err != nil {
			return nil, err
		}
	}
	return table, nil
}

// isFunctionName tells a name that users can write from an operator's or a macro's helper's.
func isFunctionName(name string) bool {
	return !slices.ContainsFunc([]rune(name), func(r rune) bool { return r != '.' && !isWordRune(r) })
}

// add declares each overload, with the check of shared and with its code if it has any.
func (t functionTable) add(declaration *decls.FunctionDecl, shared signature) error {
	bindings, err := declaration.Bindings()
	if err != nil {
		return err
	}
	for _, overload := range declaration.OverloadDecls() {
		key := callee{declaration.Name(), overload.IsMemberFunction()}
		if macros()[key] != nil {
			continue
		}
		s := &signature{result: shapeOfType(overload.ResultType()), run: shared.run, check: shared.check}
		for _, param := range overload.ArgTypes() {
			s.params = append(s.params, shapeOfType(param))
		}
		if s.run == nil {
			at := slices.IndexFunc(bindings, func(b *functions.Overload) bool { return b.Operator == overload.ID() || b.Operator == key.name })
			if at < 0 {
				return fmt.Errorf("%s has no implementation", key.name)
			}
			s.run = bound(bindings[at], s.result)
		}
		t[key] = append(t[key], s)
	}
	return nil
}

// resultFor returns the result's shape for these arguments, or nil and the first that does not fit.
func (s *signature) resultFor(args []*node) (result *shape.Shape, misfit int) {
	var generic *shape.Shape
	for i, arg := range args {
		if !fits(s.params[i], arg.shape, &generic) {
			return nil, i
		}
	}
	return instantiate(s.result, generic), 0
}

func fits(param, arg *shape.Shape, generic **shape.Shape) bool {
	switch {
	case param == nil || arg == nil || param.Kind == shape.Dyn:
		return true
	case param.Kind == genericKind:
		ok := compatible(*generic, arg)
		*generic = join(*generic, arg)
		return ok
	case param.Elem != nil && (arg.Kind == shape.Dyn || arg.Kind == shape.Object):
		return mayBe(arg, param.Kind) && fits(param.Elem, elemOf(arg), generic)
	}
	return mayBe(arg, param.Kind) && fits(param.Elem, arg.Elem, generic)
}

func instantiate(s, generic *shape.Shape) *shape.Shape {
	switch {
	case s.Kind == genericKind:
		return cmp.Or(generic, dynShape)
	case s.Kind == uintKind:
		return intShape
	case s.Elem != nil && s.Elem.Kind == genericKind:
		return &shape.Shape{Kind: s.Kind, Elem: generic}
	case s.Elem != nil:
		return &shape.Shape{Kind: s.Kind, Elem: instantiate(s.Elem, generic)}
	}
	return s
}

// takes returns the first argument that is not of its parameter's type, or -1. With convert set,
// a number of another kind fits if it has the same value, and is replaced.
func (s *signature) takes(f *frame, args []any, convert bool) (misfit int, err error) {
	for i, arg := range args {
		v, ok, err := f.conform(s.params[i], arg, convert)
		if !ok || err != nil {
			return i, err
		}
		args[i] = v
	}
	return -1, nil
}

func (f *frame) conform(param *shape.Shape, v any, convert bool) (any, bool, error) {
	switch kind := kindOf(v); {
	case param.Kind == shape.Dyn || param.Kind == genericKind:
		return v, true, nil
	case kind == shape.List && param.Kind == shape.List:
		return f.conformList(param.Elem, v, convert)
	case kind == param.Kind || !convert:
		return v, kind == param.Kind, nil
	case param.Kind == shape.Double:
		number, ok := numberOf(v)
		return number, ok, nil
	}
	whole, ok := wholeNumber(v)
	if param.Kind == uintKind {
		return uint64(whole), ok && whole >= 0, nil
	}
	return whole, ok && param.Kind == shape.Int, nil
}

func (f *frame) conformList(elem *shape.Shape, list any, convert bool) (any, bool, error) {
	if elem.Kind == shape.Dyn || elem.Kind == genericKind {
		return list, true, nil
	}
	if _, isTexts := asTexts(list); isTexts && elem.Kind == shape.String {
		return list, true, nil
	}
	items, err := f.items(list)
	if convert {
		items = slices.Clone(items)
		list = items
	}
	for i, item := range items {
		item, ok, err := f.conform(elem, item, convert)
		if !ok || err != nil {
			return nil, false, err
		}
		if convert {
			items[i] = item
		}
	}
	return list, true, err
}
