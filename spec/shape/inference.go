package shape

import "maps"

// Inference works out the shape of records that are added in order. The zero value has seen none.
type Inference struct{ seen *Shape }

// Add takes in a record. Its name becomes the LackedBy of the fields that it is the first to lack.
func (in *Inference) Add(record any, name string) {
	in.seen = merge(in.seen, infer(record, name), maxRecordFields)
}

// SoFar returns the shape at no cost, for telling whether a record would add anything. It is nil at first.
func (in *Inference) SoFar() *Shape { return in.seen }

// Shape returns the records' shape. The types of a schema, if there is one, win; the records tell
// which optional fields are really lacked, and the types of the fields that it leaves out.
func (in *Inference) Shape(schema *Schema) *Shape {
	if schema == nil || !schema.shape.isKeyed() || schema.shape.Kind == Map && schema.shape.Elem.Kind == Dyn {
		return detached(in.seen)
	}
	return refine(schema.shape, in.seen)
}

func refine(declared, seen *Shape) *Shape {
	if declared == nil || seen == nil {
		return declared
	}
	refined := *declared
	switch {
	case declared.Kind == Object && seen.Kind == Object:
		refined.Fields = refineFields(declared, seen)
	case declared.Kind == Map && seen.isKeyed(), declared.Kind == List && seen.Kind == List:
		refined.Elem = refine(declared.Elem, seen.values())
	}
	return &refined
}

func refineFields(declared, seen *Shape) map[string]Field {
	fields := make(map[string]Field, len(declared.Fields))
	for name, field := range declared.Fields {
		found, ok := seen.Fields[name]
		if !ok {
			found.LackedBy = seen.origin
		}
		if field.LackedBy != "" { // a record that lacks a required field is an error of its own
			field.LackedBy = found.LackedBy
		}
		field.Shape = refine(field.Shape, found.Shape)
		fields[name] = field
	}
	for name, field := range seen.Fields {
		if _, ok := fields[name]; !ok {
			field.Shape = detached(field.Shape)
			fields[name] = field
		}
	}
	return fields
}

// detached copies a shape without its origins, so that it equals its stored form.
func detached(s *Shape) *Shape {
	if s == nil {
		return nil
	}
	copied := &Shape{Kind: s.Kind, Nullable: s.Nullable, Elem: detached(s.Elem), Fields: maps.Clone(s.Fields)}
	for name, field := range copied.Fields {
		field.Shape = detached(field.Shape)
		copied.Fields[name] = field
	}
	return copied
}
