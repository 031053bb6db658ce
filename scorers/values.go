package scorers

import (
	"errors"
	"fmt"

	"github.com/google/cel-go/cel"
	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"
	"github.com/google/cel-go/common/types/traits"

	"github.com/evalspec/evalspec/spec/value"
)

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

func aValue(t *cel.Type) result[ref.Val] {
	return result[ref.Val]{t, func(v ref.Val) ref.Val { return v }}
}

func textParameter() parameter[string] {
	return parameter[string]{[]*cel.Type{cel.StringType}, readText}
}

func readText(v ref.Val) (string, error) {
	if s, ok := v.(types.String); ok {
		return string(s), nil
	}
	return "", wrongKind(v, "a string")
}

// numberParameter reads an int64, a uint64 or a float64.
func numberParameter() parameter[any] {
	return parameter[any]{[]*cel.Type{cel.IntType, cel.DoubleType, cel.UintType}, func(v ref.Val) (any, error) {
		switch v.(type) {
		case types.Int, types.Uint, types.Double, hugeInteger:
			return v.Value(), nil
		}
		return nil, wrongKind(v, "a number")
	}}
}

func doubleParameter() parameter[float64] {
	return convert(numberParameter(), func(n any) (float64, error) {
		f, _ := value.Number(n)
		return f, nil
	})
}

// jsonParameter reads users' JSON, of any type if none is given.
func jsonParameter(allowed ...*cel.Type) parameter[any] {
	if len(allowed) == 0 {
		allowed = []*cel.Type{cel.DynType}
	}
	return parameter[any]{allowed, toJSON}
}

// convert is the parameter that reads as p does, and then applies f.
func convert[A, B any](p parameter[A], f func(A) (B, error)) parameter[B] {
	return parameter[B]{p.types, func(v ref.Val) (b B, err error) {
		a, err := p.read(v)
		if err != nil {
			return b, err
		}
		return f(a)
	}}
}

func listOf[T any](item parameter[T]) parameter[[]T] {
	var listTypes []*cel.Type
	for _, t := range item.types {
		listTypes = append(listTypes, cel.ListType(t))
	}
	return parameter[[]T]{listTypes, func(v ref.Val) ([]T, error) {
		list, ok := v.(traits.Lister)
		if !ok {
			return nil, wrongKind(v, "a list")
		}
		size, _ := list.Size().(types.Int)
		items := make([]T, size)
		for i := range size {
			var err error
			if items[i], err = item.read(list.Get(i)); err != nil {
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

func wrongKind(v ref.Val, want string) error {
	plain, err := toJSON(v)
	if err != nil {
		return err
	}
	return fmt.Errorf("is %s, not %s", value.Describe(plain), want)
}

func toJSON(v ref.Val) (any, error) {
	switch x := v.(type) {
	case types.Null:
		return nil, nil
	case types.Bool, types.Int, types.Uint, types.Double, types.String, hugeInteger:
		return x.Value(), nil
	case traits.Lister:
		return listOf(jsonParameter()).read(x)
	case traits.Mapper:
		if m, ok := x.Value().(map[string]any); ok {
			return m, nil
		}
		m := map[string]any{}
		for it := x.Iterator(); it.HasNext() == types.True; {
			k := it.Next()
			item, err := toJSON(x.Get(k))
			if err != nil {
				return nil, err
			}
			m[fmt.Sprint(k.Value())] = item
		}
		return m, nil
	}
	return nil, fmt.Errorf("is not JSON: %v", v)
}

func fromJSON(v any) ref.Val { return types.DefaultTypeAdapter.NativeToValue(v) }
