package dsl_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/evalspec/evalspec/dsl"
)

func TestExplainShowsTheMeaningfulParts(t *testing.T) {
	for source, want := range map[string][]string{
		`output.trim() == input['Best Answer']`: {`output.trim() = "It is Paris."`, `input['Best Answer'] = "Paris"`},
		`output.contains("Rome")`:               {`output = "It is Paris."`},
		"size(output) > 20 ||\n !((1 + input.count) *\n 2 > 1) // why": {
			`size(output) > 20 = false`, `size(output) = 12`, `(1 + input.count) * 2 > 1 = true`, `(1 + input.count) * 2 = 8`},
		`any.x == nan`:                {"any.x = error: `any` is null, so it has no field `x`", `nan = NaN`},
		`input.tags.all(t, t == "a")`: {`input.tags = ["b", "a"]`, `items that fail = ["b"]`},
		`input.tags.exists(t, t == input["Best Answer"] && size(t) > input.meta.a)`: {
			`input.tags = ["b", "a"]`, `input["Best Answer"] = "Paris"`, `input.meta.a = 1`},
		`!input.tags.exists(t, output.contains(t) || has(input.note) && t == input.note)`: {
			`input.tags.exists(t, output.contains(t) || has(input.note) && t == input.note) = true`,
			`input.tags = ["b", "a"]`, `output = "It is Paris."`, `items that match = ["a"]`},
		`cel.bind(n, size(output), n * 2 < 3)`:    {`n * 2 = 24`},
		`{"value": input.meta == {}, "why": "-"}`: {`input.meta == {} = false`, `input.meta = {"a": 1, "b": 2}`},
		`has(input.note) && input.note == "a"`:    {`has(input.note) = false`},
		`false`:                                   nil,
	} {
		var got []string
		for _, part := range compile(t, source).Explain(t.Context(), testVars(t)) {
			got = append(got, part.Source+" = "+part.Value)
		}
		assert.Equal(t, want, got, source)
	}
}

func TestExplainShortensAndEscapes(t *testing.T) {
	parts := compile(t, `output == ""`).Explain(t.Context(), dsl.Values{"output": "\x1b\n" + strings.Repeat("é", 1000)})
	assert.Equal(t, []dsl.Part{{Source: "output", Value: `"\x1b\n` + strings.Repeat("é", 193) + "…"}}, parts)
}
