package scorers

import "github.com/evalspec/evalspec/scorers/internal/toolcall"

func toolFunctions() []function {
	actual := listOf(convert(jsonParameter(), toolcall.Actual))
	expected := listOf(convert(jsonParameter(), toolcall.Expected))
	return []function{{
		call: "toolsMatch(actual, expected, mode)",
		doc: "Whether the calls that were made are the expected ones. Repeats count, and each call pairs with at most one other.\n\n" +
			"| Mode | True when |\n|---|---|\n" +
			"| `exact` | the calls are the same, in the same order |\n" +
			"| `in_order` | every expected call was made, in order; others may come between |\n" +
			"| `any_order` | the calls are the same, in any order |\n" +
			"| `superset` | every expected call was made; others may have been too |\n" +
			"| `subset` | no call was made beyond the expected ones |\n\n" +
			"A call is OpenAI's `{function: {name, arguments}}`, `{name, arguments}`, `{name, kwargs}`, or a bare name (also as `{name}`), which matches any arguments. " +
			"Arguments are an object or its JSON text, and must be equal as JSON. Actual arguments that are not a JSON object match only a bare name; " +
			"expected ones are an error, as is any other shape or mode.",
		empty: "With no expected call, `superset` and `in_order` are true whatever was called, and the other modes ask that nothing was. " +
			"With no actual call, `subset` is true. Null is an error.",
		examples: []example{
			{`toolsMatch(["search", "think", "book"], ["search", "book"], "in_order")`, `true`},
			{`toolsMatch([{"function": {"name": "book", "arguments": '{"seats": 2}'}}], [{"name": "book", "arguments": {"seats": 2}}], "exact")`, `true`},
			{`toolsMatch(["search"], ["search", "search"], "superset")`, `false`},
		},
		body: ternary(actual, expected, convert(textParameter(), toolcall.ModeNamed), nil, aBool(),
			func(actual, expected []toolcall.Call, mode toolcall.Mode) (bool, error) {
				return mode(actual, expected), nil
			}),
	}, {
		call:     "toolF1(actual, expected)",
		doc:      "From 0 to 1: the F1 of the calls that pair up, in any order, as `toolsMatch` pairs them.",
		empty:    "Two empty lists give 1, since calling nothing was right. One gives 0.",
		examples: []example{{`toolF1(["search", "think", "book"], ["search", "book"])`, `0.8`}},
		body: binary(actual, expected, aDouble(), func(actual, expected []toolcall.Call) (float64, error) {
			return toolcall.F1(actual, expected), nil
		}),
	}}
}
