package dsl

import (
	"cmp"
	"maps"
	"slices"

	"github.com/google/cel-go/common/types"

	"github.com/evalspec/evalspec/spec/shape"
)

// The kinds that CEL has beyond JSON's. They never leave the package: see exported.
const (
	optionalKind  shape.Kind = "optional"
	bytesKind     shape.Kind = "bytes"
	timestampKind shape.Kind = "timestamp"
	durationKind  shape.Kind = "duration"
	typeKind      shape.Kind = "type"
	uintKind      shape.Kind = "uint"    // only as a function's parameter
	refinedKind   shape.Kind = "refined" // only of a value, a refinedDouble
	genericKind   shape.Kind = "generic" // in a signature, one type wherever it stands
)

var (
	dynShape    = &shape.Shape{Kind: shape.Dyn}
	boolShape   = &shape.Shape{Kind: shape.Bool}
	intShape    = &shape.Shape{Kind: shape.Int}
	doubleShape = &shape.Shape{Kind: shape.Double}
	stringShape = &shape.Shape{Kind: shape.String}
)

func optionalOf(s *shape.Shape) *shape.Shape { return &shape.Shape{Kind: optionalKind, Elem: s} }

// family groups the kinds whose values can stand in for one another.
func family(kind shape.Kind) shape.Kind {
	switch kind {
	case shape.Int, uintKind, refinedKind:
		return shape.Double
	case shape.Object:
		return shape.Map
	}
	return kind
}

// mayBe reports whether a value of s can be of the kind's family.
func mayBe(s *shape.Shape, kind shape.Kind) bool {
	return s.Kind == shape.Dyn || family(s.Kind) == family(kind)
}

// elemOf returns the shape of the items, values or content of s.
func elemOf(s *shape.Shape) *shape.Shape { return new(shapeWalk).elemOf(s) }

func (w *shapeWalk) elemOf(s *shape.Shape) *shape.Shape {
	elem := s.Elem
	for _, name := range slices.Sorted(maps.Keys(s.Fields)) {
		elem = w.join(elem, cmp.Or(s.Fields[name].Shape, dynShape))
	}
	return cmp.Or(elem, dynShape)
}

// compatible reports whether values of a and b can be equal, or stand in one another's place.
func compatible(a, b *shape.Shape) bool {
	switch {
	case a == nil || b == nil || a == b || a.Kind == shape.Dyn || b.Kind == shape.Dyn:
		return true
	case a.Kind == shape.Null || b.Kind == shape.Null:
		return a.Kind != optionalKind && b.Kind != optionalKind
	}
	return family(a.Kind) == family(b.Kind) && compatible(a.Elem, b.Elem)
}

// shapeOfType translates a type in a function's signature.
func shapeOfType(t *types.Type) *shape.Shape {
	switch t.Kind() {
	case types.BoolKind:
		return boolShape
	case types.IntKind:
		return intShape
	case types.UintKind:
		return shape.Of(uintKind)
	case types.DoubleKind:
		return doubleShape
	case types.StringKind:
		return stringShape
	case types.BytesKind:
		return shape.Of(bytesKind)
	case types.TimestampKind:
		return shape.Of(timestampKind)
	case types.DurationKind:
		return shape.Of(durationKind)
	case types.TypeKind:
		return shape.Of(typeKind)
	case types.NullTypeKind:
		return shape.Of(shape.Null)
	case types.TypeParamKind:
		return shape.Of(genericKind)
	case types.ListKind:
		return shape.ListOf(shapeOfType(t.Parameters()[0]))
	case types.MapKind:
		return shape.MapOf(shapeOfType(t.Parameters()[1]))
	}
	if t.TypeName() == types.OptionalType.TypeName() {
		return optionalOf(shapeOfType(t.Parameters()[0]))
	}
	return dynShape
}

// describe names a shape for a message: "a list of strings".
func describe(s *shape.Shape) string {
	one, _ := nouns(s.Kind)
	if s.Kind == shape.List && s.Elem != nil {
		if _, many := nouns(s.Elem.Kind); many != "" {
			return one + " of " + many
		}
	}
	return one
}

func nouns(kind shape.Kind) (one, many string) {
	switch family(kind) {
	case shape.Dyn, genericKind:
		return "any value", ""
	case shape.Null:
		return "null", "nulls"
	case shape.Bool:
		return "a boolean", "booleans"
	case shape.Double:
		return "a number", "numbers"
	case shape.Map:
		return "an object", "objects"
	case optionalKind:
		return "an optional value", "optional values"
	case bytesKind:
		return "bytes", "bytes"
	}
	return "a " + string(kind), string(kind) + "s"
}
