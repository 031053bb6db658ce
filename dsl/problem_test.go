package dsl_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/evalspec/evalspec/dsl"
	"github.com/evalspec/evalspec/spec"
)

func TestOneMistakeGivesOneProblem(t *testing.T) {
	for _, c := range []struct{ source, code, underlined, says string }{
		{`size("é") + input.qestion.size() > 1`, "unknown-field", "qestion", "did you mean `question`?"},
		{`input["Best Answr"]`, "unknown-field", `"Best Answr"`, "`Best Answer`"},
		{`has(input.nte)`, "unknown-field", "nte", "`note`"},
		{`has(input["My Nte"])`, "unknown-field", `"My Nte"`, "`My Note`"},
		{`input.?nte.orValue("")`, "unknown-field", "nte", "`note`"},
		{`input.?extra.nme`, "unknown-field", "nme", "`name`"},
		{`input.?extra.orValue({}).nme`, "unknown-field", "nme", "`name`"},
		{"input.steps\n  .filter(s, true)[0]\n  .nme", "unknown-field", "nme", "`name`"},
		{`output.length > 3`, "unknown-field", "length", "`size(output)`"},
		{`output.answer`, "unknown-field", "answer", "`parseJSON(output)`"},
		{`input.note`, "optional-field", "note", lacking + " | test for it with `has(input.note)`, or give a fallback with `input.?note.orValue(...)`"},
		{`input["My Note"]`, "optional-field", `"My Note"`, `input[?"My Note"].orValue`},
		{`has(input.note) || input.note == ""`, "optional-field", "note", lacking},
		{`has(input.note) ? "" : input.note`, "optional-field", "note", lacking},
		{`(has(input.note) || true) && input.note == ""`, "optional-field", "note", lacking},
		{`has(input.extra.name)`, "optional-field", "extra", lacking},
		{`input.steps.all(s, has(s.ms) && input.steps.all(s, s.ms > 1))`, "optional-field", "ms", lacking},
		{`outpt.trim() == "a"`, "unknown-variable", "outpt", "`output`"},
		{`question == ""`, "unknown-variable", "question", "`input.question`"},
		{`env.KEY`, "unknown-variable", "env", "for connection settings"},
		{`any == True`, "unknown-variable", "True", "write `true`"},
		{`twise(output)[0] == 1`, "unknown-function", "twise", "`twice`"},
		{`math.cel(1)`, "unknown-function", "math.cel", "`math.ceil`"},
		{`json.loads(output)`, "unknown-function", "json.loads", "parseJSON"},
		{`output.twice()`, "unknown-function", "twice", "write `twice(output)`"},
		{`contains(output, "a")`, "unknown-function", "contains", "write `output.contains(\"a\")`"},
		{`len(output) > 1`, "unknown-function", "len", "size(x)"},
		{`output.includes("a")`, "unknown-function", "includes", "contains"},
		{`input.tags.some(t, t == "a")`, "unknown-function", "some", "exists"},
		{`true && (1 == 'a')`, "type-mismatch", `1 == 'a'`, "cannot compare a number with a string"},
		{`input.count == "3"`, "type-mismatch", `input.count == "3"`, "without quotes"},
		{`(input.cell) > -2`, "type-mismatch", `(input.cell) > -2`, "`double(input.cell)`; CSV and spreadsheet cells are strings"},
		{`input.?note == "a"`, "type-mismatch", `input.?note == "a"`, "orValue"},
		{`input.?note != null`, "type-mismatch", `input.?note != null`, "an optional value"},
		{`"a" in output`, "type-mismatch", "output", "`output.contains(\"a\")`"},
		{`1 in input.tags`, "type-mismatch", "1 in input.tags", "a list of strings"},
		{`input.tags.contains("a")`, "type-mismatch", "input.tags", "`\"a\" in input.tags`"},
		{`"n: " + input.count`, "type-mismatch", `"n: " + input.count`, "`string(input.count)`"},
		{`output.contains(1 + 2)`, "type-mismatch", "1 + 2", "is a number, but `contains` needs a string"},
		{`output.split()`, "type-mismatch", "output.split()", "takes 1 or 2 arguments, not 0"},
		{`size(output) && true`, "type-mismatch", "size(output)", "a boolean is needed"},
		{`true ? 1 : "a"`, "type-mismatch", `true ? 1 : "a"`, "one branch"},
		{`input.tags[-1]`, "type-mismatch", "-1", "last()"},
		{`sets.contains(input.tags, [1])`, "type-mismatch", "sets.contains(input.tags, [1])", "a list of numbers"},
		{`input.tags.all(t == "a")`, "type-mismatch", "all", "all(x, condition)"},
		{`{"a": 1, "a": 2}`, "type-mismatch", `{"a": 1, "a": 2}`, "given twice"},
		{`output.matches("(?=a)")`, "invalid-regex", `"(?=a)"`, "lookaround"},
		{`output.matches("\bword\b")`, "invalid-regex", `"\bword\b"`, "backspace"},
		{`regex.extract(output, "(a)(b)")`, "invalid-regex", `"(a)(b)"`, "more than one group"},
		{`output.matches("\d+")`, "syntax", `"\d+"`, "raw string"},
		{`true and false`, "syntax", "and", "`&&`"},
		{`true or false`, "syntax", "or", "`||`"},
		{`not true`, "syntax", "not", "`!`"},
		{`"a" not in input.tags`, "syntax", "not", "`!(a in b)`"},
		{`any is not null`, "syntax", "is", "`!=`"},
		{`output = "a"`, "syntax", "=", "`==`"},
		{`output === "a"`, "syntax", "===", "`==`"},
		{`1 if true else 0`, "syntax", "if", "condition ? a : b"},
		{`input.tags.all(t => t)`, "syntax", "=>", "list.all(x"},
		{`${{ output }}`, "syntax", "$", "leave out"},
		{`size(output`, "syntax", "(", "never closed"},
		{`output == "a`, "syntax", `"a`, "never closed"},
		{`output ==`, "syntax", "==", "incomplete"},
		{`99999999999999999999`, "syntax", "99999999999999999999", "out of range"},
		{` `, "syntax", " ", "empty"},
		{strings.Repeat("[", 10_000), "expression-too-large", "[", "nested"},
		{strings.Repeat("1+", 1000) + "1", "expression-too-large", "1", "nested"},
		{strings.Repeat("1", 60_000), "expression-too-large", "1", "limit"},
	} {
		expr, problems := testEnv().Compile(c.source)
		assert.Nil(t, expr)
		if assert.Len(t, problems, 1, c.source) {
			assert.Equal(t, c.code, problems[0].Code, c.source)
			assert.Equal(t, c.underlined, underlined(c.source, problems[0]), c.source)
			assert.Contains(t, problems[0].Message+" | "+problems[0].Hint, c.says, c.source)
		}
	}
}

func TestEveryMistakeIsReported(t *testing.T) {
	source := `input.qestion == "a" and len(outpt) > 1`
	_, problems := testEnv().Compile(source)
	var got []string
	for _, p := range problems {
		got = append(got, underlined(source, p))
	}
	assert.Equal(t, []string{"qestion", "and", "len", "outpt"}, got)
}

func TestGuardsAllowOptionalFields(t *testing.T) {
	for _, source := range []string{
		`has(input.note) && true && input["note"] == ""`,
		`!has(input.note) || input.note == ""`,
		`has(input.note) ? input.note : ""`,
		`!has(input.note) ? "" : input.note`,
		`"My Note" in input && input["My Note"] == ""`,
		`input.?note.hasValue() && input.note == ""`,
		`has(input.?extra.ms) && input.extra.ms > 1`,
		`has(input.steps[0].ms) && input.steps[0].ms > 1`,
		`input.steps.exists(s, has(s.ms) && s.ms > 1)`,
		`input.steps.map(s, has(s.ms), s.ms)`,
	} {
		_, err := compile(t, source).Eval(t.Context(), testVars(t))
		assert.NoError(t, err, source)
	}
}

func TestAssumingCarriesAGuardOver(t *testing.T) {
	_, problems := testEnv().Assuming(compile(t, `has(input.note) && true`)).With("x", nil).Template(`${{ input.note }}`)
	assert.Empty(t, problems)
	_, problems = testEnv().Assuming(compile(t, `!has(input.note)`)).Compile(`input.note`)
	assert.Len(t, problems, 1)
}

func TestDiagnosePointsIntoTheFile(t *testing.T) {
	root, found := spec.ParseYAML("a.yaml", []byte("scorer: |\n  true &&\n\n  input.qestion == ''\n"))
	require.Empty(t, found)
	_, problems := testEnv().Compile(root.Get("scorer").Text)
	found = dsl.Diagnose(root.Get("scorer"), problems)
	require.Len(t, found, 1)
	assert.Equal(t, "a.yaml:4:9: `input` has no field `qestion` (did you mean `question`?)", found[0].String())
}

func FuzzCompile(f *testing.F) {
	for _, seed := range []string{`input.steps.map(s, has(s.ms), s.ms)[0] / 2`, `cel.bind(x, {?"a": any.?b}, x == {})`, "a.`b c` and -1 // c",
		`regex.replace(output, r"(\w)", "\\1\\1", 2).split("").sortBy(x, x)`, `T{a: 1}.x[?1e-3]`, `math.least([any]) in b"\x00"`} {
		f.Add(seed)
	}
	vars := testVars(f)
	f.Fuzz(func(t *testing.T, source string) {
		expr, problems := testEnv().Compile(source)
		require.Equal(t, expr == nil, len(problems) > 0)
		for _, p := range problems {
			require.True(t, 0 <= p.Start && p.Start <= p.End && p.End <= len([]rune(source)), "%+v", p)
		}
		if expr != nil {
			if _, err := expr.Eval(t.Context(), vars); err != nil && !strings.Contains(source, "crash") {
				require.NotContains(t, err.Error(), "internal error")
			}
			expr.Explain(t.Context(), vars)
		}
	})
}
