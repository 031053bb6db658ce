package dsl

import (
	"fmt"
	"math"

	"github.com/google/cel-go/common/functions"
	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"
	"github.com/google/cel-go/common/types/traits"

	"github.com/evalspec/evalspec/spec/shape"
)

// bound makes a builtin of a function that was written against cel-go's values.
func bound(binding *functions.Overload, declared *shape.Shape) builtin {
	givesTexts := declared.Kind == shape.List && declared.Elem.Kind == shape.String
	return func(f *frame, args []any) (any, error) {
		held := f.held
		var few [2]ref.Val
		converted := few[:0]
		for _, arg := range args {
			v, err := f.toCEL(arg)
			if err != nil {
				return nil, err
			}
			converted = append(converted, v)
		}
		f.held = held
		var result ref.Val
		switch {
		case len(args) == 1 && binding.Unary != nil:
			result = binding.Unary(converted[0])
		case len(args) == 2 && binding.Binary != nil:
			result = binding.Binary(converted[0], converted[1])
		default:
			result = binding.Function(append([]ref.Val(nil), converted...)...) // a copy keeps few on the stack
		}
		if list, ok := result.(traits.Lister); ok && givesTexts {
			lazy := celTexts{list}
			return lazy, f.hold(lazy.Len() * itemBytes)
		}
		v, err := fromCEL(result)
		if err != nil {
			return nil, err
		}
		return v, f.hold(footprint(v))
	}
}

// toCEL gives a list or an object as a value whose Value method returns users' JSON or a []string.
func (f *frame) toCEL(v any) (ref.Val, error) {
	switch x := v.(type) {
	case string:
		return types.String(x), nil
	case texts:
		return types.NewStringList(types.DefaultTypeAdapter, x), nil
	case celTexts:
		return x.list, nil
	case ref.Val:
		return x, nil
	}
	v, _, err := f.plain(v)
	if err != nil {
		return nil, err
	}
	return types.DefaultTypeAdapter.NativeToValue(v), nil
}

// Lazy lets a Function return a List whose items are worked out when read.
func Lazy(list List) ref.Val { return lazyResult{list: list} }

// lazyResult is unwrapped by fromCEL, so no method of its ref.Val is ever called.
type lazyResult struct {
	ref.Val
	list List
}

func fromCEL(v ref.Val) (any, error) {
	switch x := v.(type) {
	case lazyResult:
		return x.list, nil
	case types.Bool:
		return bool(x), nil
	case types.String:
		return string(x), nil
	case types.Double:
		return float64(x), nil
	case types.Int:
		return int64(x), nil
	case types.Uint:
		if x <= math.MaxInt64 {
			return int64(x), nil
		}
		return uint64(x), nil
	case types.Null:
		return nil, nil
	case types.Bytes, types.Timestamp, types.Duration, *types.Type, refinedDouble:
		return v, nil
	case *types.Err:
		return nil, x.Unwrap()
	case *types.Optional:
		if !x.HasValue() {
			return optional{}, nil
		}
		content, err := fromCEL(x.GetValue())
		return optional{content, true}, err
	case traits.Lister:
		return listFromCEL(x)
	case traits.Mapper:
		return mapFromCEL(x)
	}
	return nil, fmt.Errorf("a %s is not a JSON value", v.Type().TypeName())
}

func listFromCEL(list traits.Lister) (any, error) {
	switch native := list.Value().(type) {
	case []string:
		return texts(native), nil
	case []any:
		return native, nil
	}
	items := make([]any, list.Size().(types.Int))
	for i := range items {
		var err error
		if items[i], err = fromCEL(list.Get(types.Int(i))); err != nil {
			return nil, err
		}
	}
	return items, nil
}

func mapFromCEL(object traits.Mapper) (any, error) {
	if native, ok := object.Value().(map[string]any); ok {
		return native, nil
	}
	fields := map[string]any{}
	for keys := object.Iterator(); keys.HasNext() == types.True; {
		key := keys.Next()
		name, err := keyText(key.Value())
		if err != nil {
			return nil, err
		}
		if fields[name], err = fromCEL(object.Get(key)); err != nil {
			return nil, err
		}
	}
	return fields, nil
}

// footprint estimates the bytes of a value that a function has just built.
func footprint(v any) int {
	size := 0
	switch x := v.(type) {
	case string:
		return len(x)
	case types.Bytes:
		return len(x)
	case texts:
		return len(x) * itemBytes
	case optional:
		return footprint(x.value)
	case []any:
		for _, item := range x {
			size += itemBytes + footprint(item)
		}
	case map[string]any:
		for _, field := range x {
			size += fieldBytes + footprint(field)
		}
	}
	return size
}
