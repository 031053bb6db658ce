package scorers

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/google/cel-go/cel"
	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"
)

// parameter lists the types that the checker accepts, and reads an argument as a Go value.
// An error of read completes a sentence that starts with the parameter's name: "is null, not a string".
type parameter[T any] struct {
	types []*cel.Type
	read  func(any) (T, error)
}

// result is the type of a function's value, and the way from Go to it.
type result[T any] struct {
	celType *cel.Type
	wrap    func(T) ref.Val
}

// body is a Go function with its CEL types. bind gets the parameters' names, for its errors.
type body struct {
	parameters []declaredParameter
	result     *cel.Type
	bind       func(names) cel.FunctionOpt
}

// declaredParameter is what the compiler needs of a parameter.
type declaredParameter struct {
	types []*cel.Type
	check func(any) error
}

func (p parameter[T]) declared() declaredParameter {
	return declaredParameter{p.types, func(v any) error {
		_, err := p.read(v)
		return err
	}}
}

type names []string

func (n names) explain(index int, err error) error {
	return fmt.Errorf("`%s` %w", strings.TrimSuffix(n[index], "?"), err)
}

func (n names) badArgument(index int, err error) ref.Val { return types.WrapErr(n.explain(index, err)) }

// checkConstant reads a literal as a call would, so that its mistake is found before any record is run.
func (b body) checkConstant(parameters names) func(int, any) error {
	return func(index int, argument any) error {
		err := b.parameters[index].check(argument)
		if errors.Is(err, errEmptyList) {
			err = errors.New("is an empty list") // the advice to skip records is for data
		}
		if err != nil {
			return parameters.explain(index, err)
		}
		return nil
	}
}

func (r result[T]) of(v T, err error) ref.Val {
	if err != nil {
		return types.WrapErr(err)
	}
	return r.wrap(v)
}

// overloads declares each combination of parameter types, and the one binding that they share.
func (b body) overloads(name string, parameters []string) []cel.FunctionOpt {
	var all [][]*cel.Type
	signatures := [][]*cel.Type{nil}
	for i, parameter := range b.parameters {
		if strings.HasSuffix(parameters[i], "?") {
			all = signatures
		}
		var longer [][]*cel.Type
		for _, signature := range signatures {
			for _, choice := range parameter.types {
				longer = append(longer, append(slices.Clip(signature), choice))
			}
		}
		signatures = longer
	}
	var options []cel.FunctionOpt
	for i, signature := range append(all, signatures...) {
		options = append(options, cel.Overload(fmt.Sprint("evalspec_", name, "_", i), signature, b.result))
	}
	return append(options, b.bind(parameters))
}

// total adapts a function that cannot fail.
func total[A, R any](f func(A) R) func(A) (R, error) {
	return func(a A) (R, error) { return f(a), nil }
}

func unary[A, R any](pa parameter[A], r result[R], f func(A) (R, error)) body {
	return body{[]declaredParameter{pa.declared()}, r.celType, func(n names) cel.FunctionOpt {
		return cel.SingletonUnaryBinding(func(first ref.Val) ref.Val {
			a, err := pa.read(plain(first))
			if err != nil {
				return n.badArgument(0, err)
			}
			return r.of(f(a))
		})
	}}
}

func binary[A, B, R any](pa parameter[A], pb parameter[B], r result[R], f func(A, B) (R, error)) body {
	return body{[]declaredParameter{pa.declared(), pb.declared()}, r.celType, func(n names) cel.FunctionOpt {
		return cel.SingletonBinaryBinding(func(first, second ref.Val) ref.Val {
			a, err := pa.read(plain(first))
			if err != nil {
				return n.badArgument(0, err)
			}
			b, err := pb.read(plain(second))
			if err != nil {
				return n.badArgument(1, err)
			}
			return r.of(f(a, b))
		})
	}}
}

// ternary passes the given default when the third argument is optional and left out.
func ternary[A, B, C, R any](pa parameter[A], pb parameter[B], pc parameter[C], omitted C, r result[R], f func(A, B, C) (R, error)) body {
	return body{[]declaredParameter{pa.declared(), pb.declared(), pc.declared()}, r.celType, func(n names) cel.FunctionOpt {
		return cel.SingletonFunctionBinding(func(args ...ref.Val) ref.Val {
			a, err := pa.read(plain(args[0]))
			if err != nil {
				return n.badArgument(0, err)
			}
			b, err := pb.read(plain(args[1]))
			if err != nil {
				return n.badArgument(1, err)
			}
			c := omitted
			if len(args) > 2 {
				if c, err = pc.read(plain(args[2])); err != nil {
					return n.badArgument(2, err)
				}
			}
			return r.of(f(a, b, c))
		})
	}}
}
