package scorers

import (
	"errors"
	"fmt"

	"github.com/google/cel-go/cel"

	"github.com/evalspec/evalspec/scorers/internal/jsonfind"
	"github.com/evalspec/evalspec/spec/value"
)

// FindJSON returns the JSON inside prose or a code fence, as the function findJSON does.
func FindJSON(text string) (any, bool) { return jsonfind.Find(text) }

func jsonFunctions() []function {
	anyJSON := aValue(cel.DynType)
	return []function{{
		call:     "isJSON(text)",
		doc:      "Whether the whole text is one JSON value of any kind. A code fence, a trailing comma or a key given twice makes it false.",
		empty:    "Empty text gives false.",
		examples: []example{{`isJSON('{"a": [1, 2]}')`, `true`}, {`isJSON('Sure! {"a": 1}')`, `false`}},
		body:     unary(textParameter(), aBool(), total(jsonfind.IsValid)),
	}, {
		call: "parseJSON(text)",
		doc: "The value of a JSON text, with integers exact. Text that is not JSON is an error; to make it a miss, write `isJSON(output) && ...`. " +
			fmt.Sprintf("So are integers beyond 64 bits and nesting more than %d deep.", value.MaxDepth),
		empty:    "Empty text is an error.",
		examples: []example{{`parseJSON('{"id": 9007199254740993}').id`, `9007199254740993`}},
		body:     unary(convert(textParameter(), parseJSON), anyJSON, total(func(v any) any { return v })),
	}, {
		call:     "containsJSON(text)",
		doc:      "Whether `findJSON` finds a value.",
		empty:    "Empty text gives false.",
		examples: []example{{`containsJSON('Sure! {"a": 1}')`, `true`}, {`containsJSON("No {data} here")`, `false`}},
		body: unary(textParameter(), aBool(), total(func(s string) bool {
			_, found := FindJSON(s)
			return found
		})),
	}, {
		call: "findJSON(text)",
		doc: "The JSON inside a reply. In order of preference: the whole text, a code fence marked `json`, a fence with no language, " +
			"an object or a list of objects in the prose, any other list. Among equals the first wins. " +
			"A part of a broken or cut-off object is not returned.",
		empty: "Text with no JSON is an error; to make it a miss, write `containsJSON(output) && ...`.",
		examples: []example{
			{`findJSON('As [1] says, it is {"city": "Paris"}.')`, `{"city": "Paris"}`},
			{"findJSON('Not {\"a\": 1} but:\\n```json\\n{\"a\": 2}\\n```').a", `2`},
		},
		body: unary(textParameter(), anyJSON, func(s string) (any, error) {
			if v, found := FindJSON(s); found {
				return v, nil
			}
			return nil, errors.New("the text holds no JSON; to score that as a miss, test containsJSON first")
		}),
	}, {
		call:     "toJSON(value)",
		doc:      "The value as compact JSON, with sorted keys. NaN and infinity are errors.",
		empty:    "Null gives `null`, and empty text gives `\"\"`.",
		examples: []example{{`toJSON({"b": [1, 2], "a": "x"})`, `"{\"a\":\"x\",\"b\":[1,2]}"`}},
		body: unary(jsonParameter(), aString(), func(v any) (string, error) {
			encoded, err := value.Encode(v)
			return string(encoded), err
		}),
	}, {
		call: "matchesSchema(value, schema)",
		doc: "Whether a value is valid under a JSON Schema, which is a map or JSON text. A string value is read as JSON text, " +
			"and is false if it is not JSON, unless the schema's type is `string`. Give the schema a `type`: `required` alone holds for anything that is not an object. An invalid schema is an error, and `$ref` reaches no file or URL.",
		empty: "An empty schema is an error, since every value would match. Empty text is not JSON.",
		examples: []example{
			{`matchesSchema('{"age": 30}', {"type": "object", "required": ["age"]})`, `true`},
			{`matchesSchema({"age": "30"}, '{"properties": {"age": {"type": "integer"}}}')`, `false`},
			{`matchesSchema("I cannot say", {"required": ["age"]})`, `false`},
		},
		body: binary(jsonParameter(), convert(jsonParameter(), new(schemaCache).compile), aBool(), matchesSchema),
	}, {
		call: "jsonSimilarity(output, reference)",
		doc: "From 0 to 1: the leaves that are equal and at the same path in both values, over the leaves of either. " +
			"Lists are compared by position, and 1 equals 1.0. A string argument is read as JSON text: " +
			"an output that is not JSON gives 0, and a reference that is not is an error.",
		empty: "An empty list or object is one leaf, so two of them give 1. Empty text is not JSON. A null reference is an error.",
		examples: []example{
			{`jsonSimilarity({"a": 1, "b": [2, 3]}, '{"a": 1, "b": [2, 4], "c": 5}')`, `0.5`},
			{`jsonSimilarity("no idea", {"a": 1})`, `0`},
		},
		body: binary(jsonParameter(), convert(jsonParameter(), parseReference), aDouble(), jsonSimilarity),
	}}
}

func parseJSON(s string) (any, error) {
	v, err := value.Decode([]byte(s))
	if err != nil {
		return nil, fmt.Errorf("cannot be read as JSON: %w", err)
	}
	return v, nil
}

func parseIfText(v any) (any, error) {
	if s, isText := v.(string); isText {
		return parseJSON(s)
	}
	return v, nil
}

func parseReference(reference any) (any, error) {
	if reference == nil {
		return nil, errors.New("is null")
	}
	return parseIfText(reference)
}

// parseOutput is parseIfText for a model's answer, where text that is not JSON is a miss. JSON that cannot be held stays an error.
func parseOutput(output any) (v any, isJSON bool, err error) {
	v, err = parseIfText(output)
	if s, _ := output.(string); err != nil && !jsonfind.IsValid(s) {
		return nil, false, nil
	}
	if err != nil {
		return nil, false, fmt.Errorf("the text %w", err)
	}
	return v, true, nil
}
