package shape

import (
	"cmp"
	"maps"
	"slices"

	"github.com/santhosh-tekuri/jsonschema/v5"

	"github.com/evalspec/evalspec/spec/value"
)

// lackedByOptional is the LackedBy of a property that a schema does not require.
const lackedByOptional = "some values, as the schema does not require it"

// maxDeclaredParts bounds a shape, since definitions that each use the last one twice expand exponentially.
const maxDeclaredParts = 20_000

// declaration reads a shape out of a schema. What it cannot follow, such as recursion, is Dyn.
type declaration struct {
	open  map[*jsonschema.Schema]bool
	parts int
}

func declaredBy(schema *jsonschema.Schema) *Shape {
	return (&declaration{open: map[*jsonschema.Schema]bool{}}).of(schema)
}

func (d *declaration) of(schema *jsonschema.Schema) *Shape {
	if d.parts++; schema == nil || d.open[schema] || d.parts > maxDeclaredParts {
		return Of(Dyn)
	}
	d.open[schema] = true
	defer delete(d.open, schema)

	declared := d.own(schema)
	for _, part := range append([]*jsonschema.Schema{schema.Ref}, schema.AllOf...) {
		declared = both(declared, d.of(part))
	}
	for _, choices := range [][]*jsonschema.Schema{schema.AnyOf, schema.OneOf} {
		declared = both(declared, d.either(choices))
	}
	for _, name := range schema.Required {
		if field, ok := declared.Fields[name]; ok {
			field.LackedBy = ""
			declared.Fields[name] = field
		}
	}
	return declared
}

// own is the shape that a schema's keywords give without its subschemas' help.
func (d *declaration) own(schema *jsonschema.Schema) *Shape {
	var declared *Shape
	for _, name := range typesOf(schema) {
		declared = Merge(declared, d.typed(schema, name))
	}
	if declared != nil {
		return declared
	}
	for _, allowed := range slices.Concat(schema.Constant, schema.Enum) {
		declared = Merge(declared, ofConstant(allowed))
	}
	return cmp.Or(declared, Of(Dyn))
}

// typesOf takes `properties` or `items` without a `type` to mean what their author did.
func typesOf(schema *jsonschema.Schema) []string {
	switch {
	case len(schema.Types) > 0:
		return schema.Types
	case len(schema.Properties) > 0:
		return []string{"object"}
	case schema.Items != nil || schema.Items2020 != nil:
		return []string{"array"}
	}
	return nil
}

func (d *declaration) typed(schema *jsonschema.Schema, name string) *Shape {
	switch name {
	case "null":
		return Of(Null)
	case "boolean":
		return Of(Bool)
	case "integer":
		return Of(Int)
	case "number":
		return Of(Double)
	case "string":
		return Of(String)
	case "array":
		return d.list(schema)
	}
	return d.object(schema)
}

func (d *declaration) list(schema *jsonschema.Schema) *Shape {
	items, _ := schema.Items.(*jsonschema.Schema)
	elem := d.of(cmp.Or(schema.Items2020, items))
	for _, item := range schema.PrefixItems {
		elem = Merge(elem, d.of(item))
	}
	return &Shape{Kind: List, Elem: elem, MaxItems: max(schema.MaxItems, 0)}
}

func (d *declaration) object(schema *jsonschema.Schema) *Shape {
	object := &Shape{Kind: Object, Fields: map[string]Field{}}
	for _, name := range slices.Sorted(maps.Keys(schema.Properties)) {
		property := schema.Properties[name]
		object.Fields[name] = Field{Shape: d.of(property), LackedBy: lackedByOptional, Doc: property.Description}
	}
	others, _ := schema.AdditionalProperties.(*jsonschema.Schema)
	if len(object.Fields) == 0 {
		if len(schema.PatternProperties) > 0 {
			others = nil
		}
		return &Shape{Kind: Map, Elem: d.of(others), MaxItems: max(schema.MaxProperties, 0)}
	}
	for _, name := range schema.Required {
		if _, ok := object.Fields[name]; !ok {
			object.Fields[name] = Field{Shape: Of(Dyn)}
		}
	}
	return object
}

func (d *declaration) either(choices []*jsonschema.Schema) *Shape {
	var declared *Shape
	for _, choice := range choices {
		declared = Merge(declared, d.of(choice))
	}
	return cmp.Or(declared, Of(Dyn))
}

// both returns a shape for the values that a and b each allow.
func both(a, b *Shape) *Shape {
	switch {
	case a == nil || a.Kind == Dyn:
		return cmp.Or(b, a)
	case b == nil || b.Kind == Dyn:
		return a
	case a.Kind == Map && b.Kind == Object, a.Kind == Double && b.Kind == Int:
		a, b = b, a
	}
	joint := &Shape{Kind: a.Kind, Nullable: a.Nullable && b.Nullable, Elem: a.Elem, Fields: maps.Clone(a.Fields)}
	if a.Kind != b.Kind {
		return joint
	}
	joint.Elem = both(a.Elem, b.Elem)
	joint.MaxItems = cmp.Or(min(a.MaxItems, b.MaxItems), a.MaxItems, b.MaxItems)
	for name, field := range b.Fields {
		if other, shared := a.Fields[name]; shared {
			field.Shape, field.Doc = both(other.Shape, field.Shape), cmp.Or(other.Doc, field.Doc)
			if other.LackedBy == "" {
				field.LackedBy = ""
			}
		}
		joint.Fields[name] = field
	}
	return joint
}

// ofConstant infers the shape of a value as the schema library holds it, with its own type for numbers.
func ofConstant(constant any) *Shape {
	if number, ok := constant.(interface{ String() string }); ok {
		constant, _ = value.ParseNumber(number.String()) // the document has been decoded once already
	}
	return Infer(constant)
}
