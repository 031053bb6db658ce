package dsl

import (
	"encoding/base64"
	"fmt"
	"maps"
	"slices"

	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"
)

// plain turns a value into users' JSON, copying only what must change. It counts the value as held
// in full, since a list that holds one list many times is small here and huge once written out.
func (f *frame) plain(v any) (result any, changed bool, err error) {
	switch x := v.(type) {
	case nil, bool, int64, uint64, float64:
		return v, false, nil
	case string:
		return v, false, f.hold(len(x))
	case []any:
		return f.plainList(v, x)
	case map[string]any:
		return f.plainMap(x)
	case optional:
		result, _, err = f.plain(x.value)
	case error:
		err = x
	case types.Bytes:
		result, _, err = f.plain(base64.StdEncoding.EncodeToString(x))
	case refinedDouble:
		result = x.Value()
	case ref.Val:
		result, err = fromCEL(x.ConvertToType(types.StringType))
	case List:
		if result, err = f.items(x); err == nil {
			result, _, err = f.plain(result)
		}
	case Object:
		fields := map[string]any{}
		for _, key := range x.Keys() {
			fields[key], _ = x.Field(key)
		}
		result, _, err = f.plainMap(fields)
	default:
		err = fmt.Errorf("a Go %T is not a JSON value", v)
	}
	return result, true, err
}

func (f *frame) plainList(whole any, items []any) (any, bool, error) {
	var copied []any
	for i, item := range items {
		item, changed, err := f.plain(item)
		if err != nil {
			return nil, false, err
		}
		if changed {
			if copied == nil {
				copied = slices.Clone(items)
			}
			copied[i] = item
		}
	}
	if copied != nil {
		whole = copied
	}
	return whole, copied != nil, f.hold(len(items) * itemBytes)
}

func (f *frame) plainMap(fields map[string]any) (any, bool, error) {
	var copied map[string]any
	var failure error
	var failedKey string
	size := 0
	for key, field := range fields {
		size += len(key) + itemBytes
		field, changed, err := f.plain(field)
		switch {
		case f.stopped != nil:
			return nil, false, f.stopped
		case err != nil && (failure == nil || key < failedKey): // the same error on every run
			failure, failedKey = err, key
		case changed:
			if copied == nil {
				copied = maps.Clone(fields)
			}
			copied[key] = field
		}
	}
	if failure != nil {
		return nil, false, failure
	}
	if copied != nil {
		fields = copied
	}
	return fields, copied != nil, f.hold(size)
}
