package dsl

import (
	"cmp"
	"maps"

	"github.com/evalspec/evalspec/spec/shape"
)

// join returns the shape of a value that is an a or a b. Nil stands for no value at all.
func join(a, b *shape.Shape) *shape.Shape { return new(shapeWalk).join(a, b) }

// shapeWalk counts the shapes visited. Shapes share their parts, so a short expression can have a
// shape that is huge when written out; past maxShapeParts, the rest is dyn.
type shapeWalk int

const maxShapeParts = 20_000

func (w *shapeWalk) exhausted() bool {
	*w++
	return *w > maxShapeParts
}

func (w *shapeWalk) join(a, b *shape.Shape) *shape.Shape {
	switch {
	case a == nil || b == nil || a == b:
		return cmp.Or(a, b)
	case a.Kind == shape.Null:
		return orNull(b)
	case b.Kind == shape.Null:
		return orNull(a)
	case family(a.Kind) != family(b.Kind) || w.exhausted():
		return dynShape
	}
	joined := &shape.Shape{Kind: a.Kind, Nullable: a.Nullable || b.Nullable, Elem: w.join(a.Elem, b.Elem)}
	if a.MaxItems > 0 && b.MaxItems > 0 {
		joined.MaxItems = max(a.MaxItems, b.MaxItems)
	}
	if a.Kind != b.Kind {
		joined.Kind = family(a.Kind)
	}
	switch joined.Kind {
	case shape.Map:
		joined.Elem = w.join(w.elemOf(a), w.elemOf(b))
	case shape.Object:
		joined.Fields = w.joinFields(a.Fields, b.Fields)
	}
	return joined
}

func (w *shapeWalk) joinFields(a, b map[string]shape.Field) map[string]shape.Field {
	*w += shapeWalk(len(a))
	joined := map[string]shape.Field{}
	for _, fields := range []map[string]shape.Field{a, b} {
		for name := range fields {
			if _, done := joined[name]; done {
				continue
			}
			x, inA := a[name]
			y, inB := b[name]
			field := shape.Field{Shape: w.join(x.Shape, y.Shape), LackedBy: cmp.Or(x.LackedBy, y.LackedBy)}
			if !inA || !inB {
				field.LackedBy = "one of the objects that this can be"
			}
			joined[name] = field
		}
	}
	return joined
}

func orNull(s *shape.Shape) *shape.Shape {
	if s.Kind == shape.Dyn || s.Kind == shape.Null {
		return s
	}
	nullable := *s
	nullable.Nullable = true
	return &nullable
}

// exported returns the shape that a value of s has once it is plain JSON.
func (w *shapeWalk) exported(s *shape.Shape) *shape.Shape {
	if s == nil {
		return nil
	}
	if (s.Elem != nil || s.Fields != nil) && w.exhausted() {
		return shape.Of(shape.Dyn)
	}
	*w += shapeWalk(len(s.Fields))
	plain := *s
	plain.Elem, plain.Fields = w.exported(s.Elem), maps.Clone(s.Fields)
	for name, field := range s.Fields {
		field.Shape = w.exported(field.Shape)
		plain.Fields[name] = field
	}
	switch s.Kind {
	case optionalKind:
		plain = *orNull(cmp.Or(plain.Elem, dynShape))
	case bytesKind, timestampKind, durationKind, typeKind:
		plain.Kind = shape.String
	}
	return &plain
}
