package shape

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	_ "github.com/evalspec/evalspec/engine/enginetest/seeded"
	"github.com/evalspec/evalspec/spec/value"
)

// spell writes a shape briefly: {a: int, b?: list<string|null>}.
func spell(s *Shape) string {
	if s == nil {
		return ""
	}
	text := string(s.Kind)
	switch s.Kind {
	case List, Map:
		text += "<" + spell(s.Elem) + ">"
	case Object:
		var fields []string
		for _, name := range slices.Sorted(maps.Keys(s.Fields)) {
			field := s.Fields[name]
			if field.LackedBy != "" {
				name += "?"
			}
			fields = append(fields, name+": "+spell(field.Shape))
		}
		text = "{" + strings.Join(fields, ", ") + "}"
	}
	if s.MaxItems > 0 {
		text += fmt.Sprintf("[%d]", s.MaxItems)
	}
	if s.Nullable {
		text += "|null"
	}
	return text
}

func decode(t testing.TB, json string) any {
	v, err := value.Decode([]byte(json))
	require.NoError(t, err)
	return v
}

func TestAListsItemsMerge(t *testing.T) {
	for json, want := range map[string]string{
		`[]`:                                "",
		`[null]`:                            "null",
		`[1, 2.5]`:                          "double",
		`[null, 18446744073709551615]`:      "int|null",
		`[1, null, "a"]`:                    "dyn",
		`[[], [true], null]`:                "list<bool>|null",
		`[[], {}]`:                          "dyn",
		`[{"a":1,"b":"x"}, {"a":1,"c":[]}]`: "{a: int, b?: string, c?: list<>}",
	} {
		assert.Equal(t, want, spell(Infer(decode(t, json)).Elem), json)
	}
}

func TestMergeIgnoresOrderAndChangesNothing(t *testing.T) {
	var anyValue *rapid.Generator[any]
	anyValue = rapid.Deferred(func() *rapid.Generator[any] {
		return rapid.OneOf(
			rapid.SampledFrom([]any{nil, int64(1), 0.5, "a"}), rapid.Just[any](nil),
			rapid.SliceOfN(anyValue, 0, 1).AsAny(), rapid.MapOfN(rapid.SampledFrom([]string{"a", "b"}), anyValue, 0, 2).AsAny())
	})
	rapid.Check(t, func(t *rapid.T) {
		first := anyValue.Draw(t, "a")
		a, b, c := Infer(first), Infer(anyValue.Draw(t, "b")), Infer(anyValue.Draw(t, "c"))
		require.Equal(t, Merge(Merge(a, b), c), Merge(c, Merge(b, a)))
		require.Equal(t, Merge(Merge(a, b), c), Merge(a, Merge(b, c)))
		require.Equal(t, Infer(first), Merge(a, nil))
		require.Equal(t, a, Merge(a, a))
	})
}

func TestKeysThatAreDataMakeAMap(t *testing.T) {
	var inference Inference
	wide := map[string]any{}
	for i := range 2 * maxNestedFields {
		wide[fmt.Sprint(i)] = true
	}
	for i := range maxNestedFields + 10 {
		key := fmt.Sprint("k", i)
		inference.Add(map[string]any{"nodes": map[string]any{key: int64(1)}, "wide": wide, key: nil}, key)
	}
	got := inference.Shape(nil)
	assert.Equal(t, "map<int>", spell(got.Fields["nodes"].Shape))
	assert.Equal(t, Object, got.Fields["wide"].Shape.Kind)
}

func compile(t testing.TB, doc string) *Schema {
	schema, err := CompileSchema([]byte(doc))
	require.NoError(t, err)
	return schema
}

func TestASchemaDeclaresAShape(t *testing.T) {
	for doc, want := range map[string]string{
		`true`:                          "dyn",
		`{"type":["integer","null"]}`:   "int|null",
		`{"type":["string","boolean"]}`: "dyn",
		`{"enum":[1,2.5,null]}`:         "double|null",
		`{"const":"a"}`:                 "string",
		`{"type":"array","items":{"type":"number"},"maxItems":3}`:                                      "list<double>[3]",
		`{"type":"object","additionalProperties":{"type":"string"},"maxProperties":2}`:                 "map<string>[2]",
		`{"properties":{"a":{"type":"string"},"b":{}},"required":["a","c"]}`:                           "{a: string, b?: dyn, c: dyn}",
		`{"anyOf":[{"$ref":"#/$defs/s"},{"type":"null"}],"$defs":{"s":{"type":"string"}}}`:             "string|null",
		`{"allOf":[{"properties":{"a":{"type":"integer"}}},{"properties":{"b":{}}}],"required":["a"]}`: "{a: int, b?: dyn}",
		`{"type":"object","oneOf":[{"properties":{"a":{}},"required":["a"]},{"properties":{"b":{}}}]}`: "{a?: dyn, b?: dyn}",
		`{"properties":{"kids":{"items":{"$ref":"#"}}},"required":["kids"]}`:                           "{kids: list<dyn>}",
		`{"$schema":"http://json-schema.org/draft-07/schema#","items":{"type":"boolean"}}`:             "list<bool>",
	} {
		assert.Equal(t, want, spell(compile(t, doc).Shape()), doc)
	}
}

func TestDefinitionsThatDoubleStayBounded(t *testing.T) {
	defs := `"0":{"type":"string"}`
	for i := range 60 {
		defs += fmt.Sprintf(`,"%d":{"properties":{"a":{"$ref":"#/$defs/%d"},"b":{"$ref":"#/$defs/%[2]d"}}}`, i+1, i)
	}
	assert.Less(t, len(spell(compile(t, `{"$ref":"#/$defs/60","$defs":{`+defs+`}}`).Shape())), 20*maxDeclaredParts)
}

func TestBadSchemasAreRefused(t *testing.T) {
	for doc, want := range map[string]string{
		`{`:                                    "not valid JSON",
		`{"properties":{"a":{"type":"str"}}}`:  "$.properties.a.type: value must be one of",
		`{"$ref":"http://127.0.0.1:1/s.json"}`: "nothing outside a schema is read",
		`{"$ref":"file:///other.json"}`:        "nothing outside a schema is read",
		`{"$ref":"other.json"}`:                "nothing outside a schema is read",
		`{"$ref":"#/$defs/none"}`:              "#/$defs/none",
		`{"$ref":"#"}`:                         "infinite loop",
		`{"pattern":"(?=a)"}`:                  "$.pattern",
	} {
		_, err := CompileSchema([]byte(doc))
		assert.ErrorContains(t, err, want)
	}
}

func TestCheckNamesThePath(t *testing.T) {
	schema := compile(t, `{"required":["a"],"properties":{"a":{"items":{"additionalProperties":{"type":"integer","minimum":0}}}}}`)
	assert.NoError(t, schema.Check(decode(t, `{"a":[{"n":18446744073709551615,"m":2.0}]}`)))
	assert.EqualError(t, schema.Check(decode(t, `{}`)), "$: missing properties: 'a'")
	assert.EqualError(t, schema.Check(decode(t, `{"a":[{},{"b c/é":"x","z":-1}]}`)), `$.a[1]["b c/é"]: expected integer, but got string`)
	assert.ErrorIs(t, schema.Check(map[string]any{"a": []any{map[string]any{"n": math.NaN()}}}), value.ErrNotFinite)
}

func TestRecordsTellWhichOptionalFieldsAreLacked(t *testing.T) {
	var inference Inference
	inference.Add(decode(t, `{"all":1,"some":"x","extra":true,"list":[]}`), "first")
	inference.Add(decode(t, `{"all":2,"extra":false,"list":[]}`), "second")
	got := inference.Shape(compile(t, `{"properties":{"all":{"type":"number"},"some":{},"none":{},"list":{"items":{"properties":{"a":{}}}}}}`))
	assert.Equal(t, "{all: double, extra: bool, list: list<{a?: dyn}>, none?: dyn, some?: dyn}", spell(got))
	assert.Equal(t, "second", got.Fields["some"].LackedBy)
	assert.Equal(t, "first", got.Fields["none"].LackedBy)
	assert.Equal(t, inference.Shape(nil), inference.Shape(compile(t, `{"type":"object","required":["all"]}`)))
}
