package engine

import (
	"fmt"
	"reflect"

	"github.com/google/cel-go/cel"
	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"

	"github.com/evalspec/evalspec/dsl"
	"github.com/evalspec/evalspec/spec/value"
)

// Function is a function that expressions can call. Func1 and Func2 make one.
type Function = dsl.Function

// Func1 declares a CEL function of one argument, for Options.Functions. The argument and the result are any Go
// types with a JSON form; strings, booleans and numbers are checked when the spec is compiled.
func Func1[A, R any](name string, fn func(A) (R, error)) Function {
	return declare[R](name, []*cel.Type{celType[A]()}, func(args []ref.Val) (result R, err error) {
		a, err := argument[A](args[0])
		if err != nil {
			return result, err
		}
		return fn(a)
	})
}

// Func2 is Func1 for two arguments. For more, pass a list or a map, or fill in a Function.
func Func2[A, B, R any](name string, fn func(A, B) (R, error)) Function {
	return declare[R](name, []*cel.Type{celType[A](), celType[B]()}, func(args []ref.Val) (result R, err error) {
		a, err := argument[A](args[0])
		if err != nil {
			return result, err
		}
		b, err := argument[B](args[1])
		if err != nil {
			return result, err
		}
		return fn(a, b)
	})
}

func declare[R any](name string, parameters []*cel.Type, call func([]ref.Val) (R, error)) Function {
	binding := func(args ...ref.Val) ref.Val {
		result, err := call(args)
		if err != nil {
			return types.WrapErr(fmt.Errorf("%s: %w", name, err))
		}
		v, err := value.From(result)
		if err != nil {
			return types.WrapErr(fmt.Errorf("%s: its result has no JSON form: %w", name, err))
		}
		return types.DefaultTypeAdapter.NativeToValue(v)
	}
	return Function{
		Name: name, Group: "custom",
		Overloads: []cel.FunctionOpt{cel.Overload(name+"_go", parameters, celType[R](), cel.FunctionBinding(binding))},
	}
}

func celType[T any]() *cel.Type {
	switch reflect.TypeFor[T]().Kind() {
	case reflect.String:
		return cel.StringType
	case reflect.Bool:
		return cel.BoolType
	case reflect.Int, reflect.Int64:
		return cel.IntType
	case reflect.Float64:
		return cel.DoubleType
	}
	return cel.DynType
}

func argument[T any](given ref.Val) (converted T, err error) {
	var v any
	if given != types.NullValue {
		v = given.Value()
	}
	if same, ok := v.(T); ok {
		return same, nil
	}
	encoded, err := value.Marshal(v)
	if err == nil {
		err = value.Unmarshal(encoded, &converted)
	}
	return converted, err
}
