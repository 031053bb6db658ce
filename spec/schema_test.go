package spec

import (
	"bytes"
	"maps"
	"os"
	"reflect"
	"slices"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v5"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/evalspec/evalspec/schemas"
	"github.com/evalspec/evalspec/spec/value"
)

// keyedFields returns the types of a struct's fields by key.
func keyedFields(t reflect.Type) map[string]reflect.Type {
	fields := map[string]reflect.Type{}
	for _, field := range reflect.VisibleFields(t) {
		if key := field.Tag.Get("key"); key != "" {
			fields[key] = field.Type
		}
	}
	return fields
}

func TestTheSchemaAndTheStructsHaveTheSameKeys(t *testing.T) {
	untagged := map[reflect.Type]string{reflect.TypeFor[Spec](): "evalspec", reflect.TypeFor[Evaluator](): "scorer"}
	scalars := map[string]string{"Field[int]": "integer", "Field[float64]": "number", "Field[bool]": "boolean"}
	var compare func(r rule, goType reflect.Type, path string)
	compare = func(r rule, goType reflect.Type, path string) {
		require.True(t, r.exists(), path)
		switch {
		case goType == reflect.TypeFor[*Node]():
		case goType.Kind() == reflect.Pointer:
			compare(r, goType.Elem(), path)
		case goType.Kind() == reflect.Slice && reflect.PointerTo(goType.Elem()).Implements(reflect.TypeFor[namedForm]()):
			compare(r.named(), goType.Elem().Field(1).Type, path+".*")
		case goType.Kind() == reflect.Slice:
			compare(ruleOf(r.Items), goType.Elem(), path+"[]")
		case scalars[goType.Name()] != "":
			assert.Equal(t, []string{scalars[goType.Name()]}, r.Types, path)
		default:
			fields := keyedFields(goType)
			if len(fields) > 0 && r.named().exists() { // name: {options}
				r = r.named()
			}
			keys := slices.DeleteFunc(r.keys(), func(key string) bool { return key == untagged[goType] })
			assert.ElementsMatch(t, slices.Collect(maps.Keys(fields)), keys, path)
			assert.Equal(t, len(fields) > 0, r.isClosed(), path)
			for key, field := range fields {
				compare(r.property(key), field, path+"."+key)
			}
		}
	}
	compare(language(), reflect.TypeFor[Spec](), "spec")
}

func TestEveryKeyHasADescriptionAndIsInTheReference(t *testing.T) {
	schema, err := value.Decode(schemas.Spec())
	require.NoError(t, err)
	reference, err := os.ReadFile("../docs/spec.md")
	require.NoError(t, err)
	keys := 0
	var visit func(v any)
	visit = func(v any) {
		object, _ := v.(map[string]any)
		properties, _ := object["properties"].(map[string]any)
		for key, property := range properties {
			keys++
			assert.Contains(t, property, "description", key)
			assert.True(t, bytes.Contains(reference, []byte("`"+key+"`")), "docs/spec.md lacks `%s`", key)
		}
		for _, child := range object {
			visit(child)
		}
	}
	visit(schema)
	assert.Greater(t, keys, 100)
}

// An editor has the schema alone.
func TestTheSchemaAloneJudgesAsLoadDoes(t *testing.T) {
	everyKey, err := os.ReadFile("testdata/every-key.yaml")
	require.NoError(t, err)
	const start = "evalspec: 1\ndataset: a.csv\n"
	for text, valid := range map[string]bool{
		string(everyKey): true,
		start + "task: {command: [a]}\nevaluators: {}":                       true,
		start + "task: {func: a}":                                            false,
		start + "task: {func: a, recorded: b}\nevaluators: {}":               false,
		start + "task: {func: a}\nevaluators: {a: {goal: {gte: 1}}}":         false,
		start + "task: {func: a}\nevaluators: {a: {scorer: a, colour: red}}": false,
	} {
		root, _ := ParseYAML("a.yaml", []byte(text))
		_, found := Load(SourcesOf(map[string]string{"a.yaml": text}), "a.yaml")
		assert.Equal(t, []bool{valid, valid}, []bool{language().Validate(root.Value()) == nil, len(found) == 0}, text)
	}
}

func BenchmarkCompileSchema(b *testing.B) {
	b.ReportAllocs()
	for b.Loop() {
		jsonschema.MustCompileString("evalspec:///spec.schema.json", string(schemas.Spec()))
	}
}
