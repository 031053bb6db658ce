package dsl

import (
	"fmt"
	"maps"
	"slices"

	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/traits"

	"github.com/evalspec/evalspec/spec/shape"
	"github.com/evalspec/evalspec/spec/value"
)

// Vars gives the variables' values: users' JSON, an Object, a List, or an error that reading fails with.
type Vars interface {
	Lookup(name string) (any, bool)
}

// Values is Vars in a map.
type Values map[string]any

// Lookup implements Vars.
func (v Values) Lookup(name string) (any, bool) {
	found, ok := v[name]
	return found, ok
}

// Object is an object whose fields are worked out when read. For a field that is an error, has() is
// false, .? gives nothing, and reading fails with that error.
type Object interface {
	Keys() []string
	Field(name string) (any, bool)
}

// List is a list whose items are worked out when read. Reading an item that is an error fails with it.
type List interface {
	Len() int
	At(i int) any
}

// While an expression runs, a value is users' JSON, an Object, a List, an optional, or one of
// cel-go's bytes, timestamps, durations and types.
type (
	optional struct {
		value   any
		present bool
	}
	// texts spares a list of strings, such as a text's words, an allocation for each.
	texts []string
	// celTexts is a function's list of strings, which may know its size without being built.
	celTexts struct{ list traits.Lister }
	values   []any
)

func (t texts) Len() int      { return len(t) }
func (t texts) At(i int) any  { return t[i] }
func (v values) Len() int     { return len(v) }
func (v values) At(i int) any { return v[i] }

func (t celTexts) Len() int     { return int(t.list.Size().(types.Int)) }
func (t celTexts) At(i int) any { return t.list.Get(types.Int(i)).Value() }

func asTexts(v any) (texts, bool) {
	if lazy, ok := v.(celTexts); ok {
		return asTexts(lazy.list.Value())
	}
	if native, ok := v.([]string); ok {
		return native, true
	}
	list, ok := v.(texts)
	return list, ok
}

// kindOf returns a value's kind, or Dyn for a Go type that is no value.
func kindOf(v any) shape.Kind {
	switch v.(type) {
	case string:
		return shape.String
	case int64:
		return shape.Int
	case float64:
		return shape.Double
	case bool:
		return shape.Bool
	case nil:
		return shape.Null
	case uint64:
		return uintKind
	case optional:
		return optionalKind
	case types.Bytes:
		return bytesKind
	case types.Timestamp:
		return timestampKind
	case types.Duration:
		return durationKind
	case *types.Type:
		return typeKind
	case []any, List:
		return shape.List
	case map[string]any, Object:
		return shape.Map
	case refinedDouble:
		return refinedKind
	}
	return shape.Dyn
}

func describeValue(v any) string {
	one, _ := nouns(kindOf(v))
	return one
}

func asList(v any) (List, bool) {
	if items, ok := v.([]any); ok {
		return values(items), true
	}
	if list, ok := asTexts(v); ok {
		return list, true
	}
	list, ok := v.(List)
	return list, ok
}

// read separates the errors that Vars, an Object or a List can hold from their values.
func read(v any) (any, error) {
	if err, failed := v.(error); failed {
		return nil, err
	}
	return v, nil
}

// fieldOf returns a field, which may be an error. A value that is no object has no fields.
func fieldOf(object any, name string) (v any, found bool) {
	switch o := object.(type) {
	case map[string]any:
		v, found = o[name]
	case Object:
		v, found = o.Field(name)
	}
	return v, found
}

// keysOf returns an object's keys in order, so that results repeat.
func keysOf(object any) []string {
	if lazy, ok := object.(Object); ok {
		return slices.Sorted(slices.Values(lazy.Keys()))
	}
	fields, _ := object.(map[string]any)
	return slices.Sorted(maps.Keys(fields))
}

// keyText spells a key as JSON has it.
func keyText(key any) (string, error) {
	switch key.(type) {
	case string, int64, uint64, float64, bool:
		return value.Text(key)
	}
	return "", fmt.Errorf("%s cannot be a key", describeValue(key))
}

// items returns a list's items as a slice, which the caller must not change.
func (f *frame) items(list any) ([]any, error) {
	if items, ok := list.([]any); ok {
		return items, f.spend(len(items))
	}
	lazy, _ := asList(list)
	if err := f.hold(lazy.Len() * itemBytes); err != nil {
		return nil, err
	}
	f.allowFor(lazy)
	items := make([]any, lazy.Len())
	for i := range items {
		var err error
		if items[i], err = read(lazy.At(i)); err != nil {
			return nil, err
		}
		if err = f.spend(1); err != nil {
			return nil, err
		}
	}
	return items, nil
}
