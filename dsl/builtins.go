package dsl

import (
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"

	"github.com/evalspec/evalspec/spec/shape"
	"github.com/evalspec/evalspec/spec/value"
)

// builtins replaces the code, but not the signatures, of those of cel-go's functions that are slow on
// long text, cannot be stopped, can exhaust memory, or would have to load a whole lazy value.
func builtins() map[string]builtin {
	return map[string]builtin{
		"dyn":         func(_ *frame, args []any) (any, error) { return args[0], nil },
		"type":        typeOf,
		"size":        size,
		"string":      toString,
		"json.encode": encodeJSON,

		"contains":    textTest(strings.Contains),
		"startsWith":  textTest(strings.HasPrefix),
		"endsWith":    textTest(strings.HasSuffix),
		"trim":        func(_ *frame, args []any) (any, error) { return strings.TrimSpace(args[0].(string)), nil },
		"lowerAscii":  flipCase('A'),
		"upperAscii":  flipCase('a'),
		"indexOf":     indexOf,
		"lastIndexOf": lastIndexOf,
		"substring":   substring,
		"split":       split,
		"replace":     replace,
		"join":        joinTexts,

		"lists.range":     listRange,
		"first":           endItem(func(List) int { return 0 }),
		"last":            endItem(func(list List) int { return list.Len() - 1 }),
		"slice":           slice,
		"reverse":         reverse,
		"flatten":         flatten,
		"distinct":        distinct,
		"sets.contains":   func(f *frame, args []any) (any, error) { return f.containsAll(args[0], args[1]) },
		"sets.equivalent": equivalent,
		"sets.intersects": func(f *frame, args []any) (any, error) { return f.anyItem(args[0], args[1], true) },

		"optional.of":             func(_ *frame, args []any) (any, error) { return optional{args[0], true}, nil },
		"optional.ofNonZeroValue": ofNonZeroValue,
		"optional.unwrap":         unwrap,
		"unwrapOpt":               unwrap,
		"hasValue":                func(_ *frame, args []any) (any, error) { return args[0].(optional).present, nil },
		"value":                   optionalValue,
	}
}

func typeOf(_ *frame, args []any) (any, error) {
	switch kindOf(args[0]) {
	case shape.List:
		return types.ListType, nil
	case shape.Map:
		return types.MapType, nil
	case optionalKind:
		return types.OptionalType, nil
	}
	return types.DefaultTypeAdapter.NativeToValue(args[0]).Type(), nil
}

func size(_ *frame, args []any) (any, error) { return int64(sizeOf(args[0])), nil }

// sizeOf returns -1 for a value that has no size.
func sizeOf(v any) int {
	switch x := v.(type) {
	case string:
		return countRunes(x)
	case []any:
		return len(x)
	case map[string]any:
		return len(x)
	case types.Bytes:
		return len(x)
	case List:
		return x.Len()
	case Object:
		return len(x.Keys())
	}
	return -1
}

func toString(f *frame, args []any) (any, error) {
	switch x := args[0].(type) {
	case float64:
		return strconv.FormatFloat(x, 'f', -1, 64), nil
	case ref.Val:
		if err := f.hold(footprint(x)); err != nil {
			return nil, err
		}
		return fromCEL(x.ConvertToType(types.StringType))
	}
	return value.Text(args[0])
}

// encodeJSON keeps integers exact, which cel-go's way through protobuf does not.
func encodeJSON(f *frame, args []any) (any, error) {
	v, _, err := f.plain(args[0])
	if err != nil {
		return nil, err
	}
	encoded, err := value.Encode(v)
	if err != nil {
		return nil, err
	}
	return string(encoded), f.holdText(len(encoded))
}

func ofNonZeroValue(_ *frame, args []any) (any, error) {
	v := args[0]
	zeroer, isCEL := v.(interface{ IsZeroValue() bool })
	if number, isNumber := numberOf(v); v == nil || v == false || isNumber && number == 0 || sizeOf(v) == 0 || isCEL && zeroer.IsZeroValue() {
		return optional{}, nil
	}
	return optional{v, true}, nil
}

func optionalValue(_ *frame, args []any) (any, error) {
	if o := args[0].(optional); o.present {
		return o.value, nil
	}
	return nil, errors.New("there is no value; `.orValue(fallback)` gives one")
}

func unwrap(f *frame, args []any) (any, error) {
	items, err := f.items(args[0])
	present := []any{}
	for _, item := range items {
		if o := item.(optional); o.present {
			present = append(present, o.value)
		}
	}
	if err != nil {
		return nil, err
	}
	return present, f.hold(len(present) * itemBytes)
}

// intArg returns an argument that may be left out.
func intArg(args []any, at int, fallback int64) int64 {
	if at < len(args) {
		return args[at].(int64)
	}
	return fallback
}

func checkRange(start, end int64, size int) error {
	if start < 0 || start > end || end > int64(size) {
		return fmt.Errorf("cannot take %d to %d of something whose size is %d", start, end, size)
	}
	return nil
}
