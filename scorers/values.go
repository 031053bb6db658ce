package scorers

import (
	"errors"
	"fmt"

	"github.com/google/cel-go/cel"
	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"

	"github.com/evalspec/evalspec/spec/value"
)

// plain returns an argument as users' JSON. dsl passes values whose Value is that already, or a []string.
func plain(v ref.Val) any {
	if v == types.NullValue {
		return nil
	}
	native := v.Value()
	if texts, ok := native.([]string); ok {
		items := make([]any, len(texts))
		for i, text := range texts {
			items[i] = text
		}
		return items
	}
	return native
}

func aBool() result[bool] {
	return result[bool]{cel.BoolType, func(v bool) ref.Val { return types.Bool(v) }}
}

func aDouble() result[float64] {
	return result[float64]{cel.DoubleType, func(v float64) ref.Val { return types.Double(v) }}
}

func anInt() result[int64] {
	return result[int64]{cel.IntType, func(v int64) ref.Val { return types.Int(v) }}
}

func aString() result[string] {
	return result[string]{cel.StringType, func(v string) ref.Val { return types.String(v) }}
}

// aValue is users' JSON of the given type.
func aValue(t *cel.Type) result[any] { return result[any]{t, types.DefaultTypeAdapter.NativeToValue} }

func textParameter() parameter[string] {
	return parameter[string]{[]*cel.Type{cel.StringType}, func(v any) (string, error) {
		if s, ok := v.(string); ok {
			return s, nil
		}
		return "", wrongKind(v, "a string")
	}}
}

func doubleParameter() parameter[float64] {
	return parameter[float64]{[]*cel.Type{cel.DoubleType}, func(v any) (float64, error) {
		if f, ok := value.Number(v); ok {
			return f, nil
		}
		return 0, wrongKind(v, "a number")
	}}
}

// valueParameter takes users' JSON of the given types as it is. dsl has checked the type.
func valueParameter(allowed ...*cel.Type) parameter[any] {
	return parameter[any]{allowed, func(v any) (any, error) { return v, nil }}
}

func jsonParameter() parameter[any] { return valueParameter(cel.DynType) }

// textOrNumber lets one scorer serve data that holds "7" or 7. Integers are listed so that they stay exact.
func textOrNumber() parameter[any] {
	return valueParameter(cel.StringType, cel.IntType, cel.UintType, cel.DoubleType)
}

// convert is the parameter that reads as p does, and then applies f.
func convert[A, B any](p parameter[A], f func(A) (B, error)) parameter[B] {
	return parameter[B]{p.types, func(v any) (b B, err error) {
		a, err := p.read(v)
		if err != nil {
			return b, err
		}
		return f(a)
	}}
}

// mixed lets the items of a list differ in type. p must check the type itself.
func mixed[T any](p parameter[T]) parameter[T] {
	return parameter[T]{[]*cel.Type{cel.DynType}, p.read}
}

func listOf[T any](item parameter[T]) parameter[[]T] {
	var listTypes []*cel.Type
	for _, t := range item.types {
		listTypes = append(listTypes, cel.ListType(t))
	}
	return parameter[[]T]{listTypes, func(v any) ([]T, error) {
		list, ok := v.([]any)
		if !ok {
			return nil, wrongKind(v, "a list")
		}
		items := make([]T, len(list))
		for i := range list {
			var err error
			if items[i], err = item.read(list[i]); err != nil {
				return nil, fmt.Errorf("has an item, at index %d, that %w", i, err)
			}
		}
		return items, nil
	}}
}

var errEmptyList = errors.New("is an empty list; to skip such records, give the evaluator a `when` that tests its size")

func nonEmpty[T any](list parameter[[]T]) parameter[[]T] {
	return convert(list, func(items []T) ([]T, error) {
		if len(items) == 0 {
			return nil, errEmptyList
		}
		return items, nil
	})
}

func wrongKind(v any, want string) error { return fmt.Errorf("is %s, not %s", value.Describe(v), want) }
