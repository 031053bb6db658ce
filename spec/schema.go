package spec

import (
	"bytes"
	"maps"
	"slices"
	"sync"

	"github.com/santhosh-tekuri/jsonschema/v5"

	"github.com/evalspec/evalspec/schemas"
)

// rule is a part of the language's JSON Schema, with any $ref followed.
type rule struct{ *jsonschema.Schema }

var language = sync.OnceValue(func() rule {
	const url = "evalspec:///spec.schema.json"
	compiler := jsonschema.NewCompiler()
	compiler.ExtractAnnotations = true // messages use the titles and examples
	if err := compiler.AddResource(url, bytes.NewReader(schemas.Spec())); err != nil {
		panic(err)
	}
	return ruleOf(compiler.MustCompile(url))
})

// ruleOf takes a subschema, which jsonschema holds as any. The rule is empty if there is none.
func ruleOf[T any](subschema T) rule {
	s, _ := any(subschema).(*jsonschema.Schema)
	for s != nil && s.Ref != nil {
		s = s.Ref
	}
	return rule{s}
}

func (r rule) exists() bool { return r.Schema != nil }

// property is the rule of a key that the language names.
func (r rule) property(key string) rule { return ruleOf(r.Properties[key]) }

// named is the rule of the values in a mapping whose keys the user chooses.
func (r rule) named() rule { return ruleOf(r.AdditionalProperties) }

func (r rule) isClosed() bool { return r.AdditionalProperties == false }

func (r rule) keys() []string { return slices.Sorted(maps.Keys(r.Properties)) }

func (r rule) allows(jsonType string) bool { return slices.Contains(r.Types, jsonType) }

func (r rule) takesExpression() bool { return r.ContentMediaType == "text/x-cel" }

// choices returns the keys of which a mapping has exactly one.
func (r rule) choices() (keys []string) {
	alternatives := r.OneOf
	if r.Then != nil {
		alternatives = r.Then.OneOf
	}
	for _, alternative := range alternatives {
		keys = append(keys, alternative.Required...)
	}
	return keys
}

// broken returns the first keyword that n itself breaks, or "". Keys and children are left to the caller,
// which walks the schema beside the nodes so that each mistake has one message and one place.
func (r rule) broken(n *Node) string {
	own := *r.Schema
	own.Properties, own.AdditionalProperties, own.Items = nil, nil, nil
	own.Required, own.OneOf, own.AnyOf, own.If = nil, nil, nil, nil
	failure, ok := own.Validate(r.outline(n)).(*jsonschema.ValidationError) //nolint:errorlint // it is returned bare
	if !ok {
		return ""
	}
	for len(failure.Causes) > 0 {
		failure = failure.Causes[0]
	}
	return failure.KeywordLocation[1:]
}

// outline is n's value without its children. No rule counts beyond a few of them.
func (r rule) outline(n *Node) any {
	const mostCounted = 3
	switch n.Kind {
	case List:
		return make([]any, min(len(n.Items), mostCounted))
	case Map:
		object := map[string]any{}
		for _, entry := range n.Entries[:min(len(n.Entries), mostCounted)] {
			object[entry.Key.Text] = nil
		}
		return object
	}
	return n.Value()
}
