package shape

import (
	"cmp"
	"maps"
	"slices"
)

// An object whose keys vary becomes a Map past this many distinct keys: they are data, not names.
// A record's own fields get more room, since typos among them matter most.
const (
	maxNestedFields = 256
	maxRecordFields = 1024
)

// lackedBySome is Field.LackedBy where no record can be named.
const lackedBySome = "some of the values"

// Infer returns the shape of one value.
func Infer(v any) *Shape { return infer(v, "") }

func infer(v any, origin string) *Shape {
	switch x := v.(type) {
	case nil:
		return Of(Null)
	case bool:
		return Of(Bool)
	case int64, uint64:
		return Of(Int)
	case float64:
		return Of(Double)
	case string:
		return Of(String)
	case []any:
		var elem *Shape
		for _, item := range x {
			elem = Merge(elem, infer(item, origin))
		}
		return ListOf(elem)
	case map[string]any:
		object := &Shape{Kind: Object, Fields: make(map[string]Field, len(x)), origin: origin}
		for name, field := range x {
			object.Fields[name] = Field{Shape: infer(field, origin)}
		}
		return object
	}
	return Of(Dyn)
}

// Merge returns the narrowest shape that allows the values of both. Nil is the identity.
// The arguments are not changed, and the result may share parts with them.
func Merge(a, b *Shape) *Shape { return merge(a, b, maxNestedFields) }

func merge(a, b *Shape, maxFields int) *Shape {
	switch {
	case a == nil || b == nil:
		return cmp.Or(a, b)
	case a.Kind == Null:
		return orNull(b)
	case b.Kind == Null:
		return orNull(a)
	}
	var merged *Shape
	switch {
	case a.Kind == Object && b.Kind == Object:
		merged = mergeObjects(a, b, maxFields)
	case a.isKeyed() && b.isKeyed():
		merged = MapOf(Merge(a.values(), b.values()))
	case a.Kind == b.Kind && a.Kind != Dyn:
		merged = &Shape{Kind: a.Kind, Elem: Merge(a.Elem, b.Elem)}
	case a.isNumber() && b.isNumber():
		merged = Of(Double)
	default:
		return Of(Dyn)
	}
	merged.Nullable = a.Nullable || b.Nullable
	if a.MaxItems > 0 && b.MaxItems > 0 {
		merged.MaxItems = max(a.MaxItems, b.MaxItems)
	}
	return merged
}

func mergeObjects(a, b *Shape, maxFields int) *Shape {
	merged := &Shape{Kind: Object, Fields: make(map[string]Field, len(a.Fields)), origin: a.origin}
	for name, field := range a.Fields {
		other, shared := b.Fields[name]
		if !shared {
			other.LackedBy = cmp.Or(b.origin, lackedBySome)
		}
		merged.Fields[name] = Field{
			Shape:    Merge(field.Shape, other.Shape),
			LackedBy: cmp.Or(field.LackedBy, other.LackedBy),
			Doc:      cmp.Or(field.Doc, other.Doc),
		}
	}
	for name, field := range b.Fields {
		if _, shared := a.Fields[name]; !shared {
			field.LackedBy = cmp.Or(a.origin, lackedBySome)
			merged.Fields[name] = field
		}
	}
	if count := len(merged.Fields); count > maxFields && count > min(len(a.Fields), len(b.Fields)) {
		return MapOf(merged.values())
	}
	return merged
}

func orNull(s *Shape) *Shape {
	if s.Nullable || s.Kind == Null || s.Kind == Dyn {
		return s
	}
	nullable := *s
	nullable.Nullable = true
	return &nullable
}

// values returns the shape of whatever a key of an Object or Map leads to.
func (s *Shape) values() *Shape {
	elem := s.Elem
	for _, name := range slices.Sorted(maps.Keys(s.Fields)) {
		elem = Merge(elem, s.Fields[name].Shape)
	}
	return elem
}

func (s *Shape) isKeyed() bool  { return s.Kind == Object || s.Kind == Map }
func (s *Shape) isNumber() bool { return s.Kind == Int || s.Kind == Double }
