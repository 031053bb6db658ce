// Package shape describes the type of users' JSON, as inferred from records or declared by a JSON Schema.
package shape

// Kind is the sort of value that a Shape allows.
type Kind string

// The kinds. Int and Double are both numbers: a value of either may turn up where the other is declared.
const (
	Dyn    Kind = "dyn" // anything
	Null   Kind = "null"
	Bool   Kind = "bool"
	Int    Kind = "int"
	Double Kind = "double"
	String Kind = "string"
	List   Kind = "list"
	Object Kind = "object" // known fields, so a typo can be told
	Map    Kind = "map"    // any keys
)

// Shape is a type. It is stored with a run, so that a plan can be rebuilt without its data.
type Shape struct {
	Kind     Kind `json:"kind"`
	Nullable bool `json:"nullable,omitzero"`
	// Elem is the shape of a List's items or a Map's values; nil if none was seen.
	Elem   *Shape           `json:"elem,omitzero"`
	Fields map[string]Field `json:"fields,omitempty"`
	// MaxItems is a schema's bound on a List or Map; 0 if it declares none.
	MaxItems int `json:"max_items,omitzero"`

	// origin names the first record that held this Object, which lacks any field that turns up later.
	// It is set only inside an Inference.
	origin string
}

// Field is one field of an Object.
type Field struct {
	Shape *Shape `json:"shape"`
	// LackedBy names a record without this field, such as `record 3 (data.jsonl:3)`.
	// Where it is set, a bare use of the field is a compile error.
	LackedBy string `json:"lacked_by,omitempty"`
	// Doc is shown in editors.
	Doc string `json:"doc,omitempty"`
}

// Of returns the shape of a kind that has no parts.
func Of(kind Kind) *Shape { return &Shape{Kind: kind} }

// ListOf returns the shape of a list of elem.
func ListOf(elem *Shape) *Shape { return &Shape{Kind: List, Elem: elem} }

// MapOf returns the shape of a map with values of elem.
func MapOf(elem *Shape) *Shape { return &Shape{Kind: Map, Elem: elem} }

// ObjectOf returns the shape of an object that always has the given fields.
func ObjectOf(fields map[string]*Shape) *Shape {
	object := &Shape{Kind: Object, Fields: make(map[string]Field, len(fields))}
	for name, field := range fields {
		object.Fields[name] = Field{Shape: field}
	}
	return object
}
