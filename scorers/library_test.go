package scorers_test

import (
	"bytes"
	"context"
	"flag"
	"fmt"
	"os"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/evalspec/evalspec/dsl"
	"github.com/evalspec/evalspec/scorers"
	"github.com/evalspec/evalspec/spec/value"
)

var update = flag.Bool("update", false, "rewrite docs/functions.md")

var library = sync.OnceValues(func() (*dsl.Env, error) { return dsl.NewEnv(scorers.Library()) })

// compile gives an expression the variables a and b, of any type.
func compile(t testing.TB, source string) *dsl.Expr {
	t.Helper()
	env, err := library()
	require.NoError(t, err)
	expr, problems := env.With("a", nil).With("b", nil).Compile(source)
	require.Empty(t, problems, source)
	return expr
}

func eval(t testing.TB, expr *dsl.Expr, a, b any) any {
	t.Helper()
	got, err := expr.Eval(context.Background(), dsl.Values{"a": a, "b": b})
	require.NoError(t, err, expr.Source())
	return got
}

// assertValue allows a fraction to be written to six places.
func assertValue(t *testing.T, source, wantJSON string) {
	t.Helper()
	want, err := value.Decode([]byte(wantJSON))
	require.NoError(t, err)
	got := eval(t, compile(t, source), nil, nil)
	if fraction, ok := want.(float64); ok {
		assert.InDelta(t, fraction, got, 5e-7, source)
	} else {
		assert.True(t, value.Equal(want, got), "%s is %#v, not %s", source, got, wantJSON)
	}
}

func assertValues(t *testing.T, wants map[string]string) {
	t.Helper()
	for source, want := range wants {
		assertValue(t, source, want)
	}
}

// assertErrors takes literals for a record's values, so it leaves out their check at compile time.
func assertErrors(t *testing.T, wants map[string]string) {
	t.Helper()
	functions := scorers.Library()
	for i := range functions {
		functions[i].CheckConstant = nil
	}
	env, err := dsl.NewEnv(functions)
	require.NoError(t, err)
	for source, want := range wants {
		expr, problems := env.With("a", nil).With("b", nil).Compile(source)
		require.Empty(t, problems, source)
		_, err := expr.Eval(context.Background(), dsl.Values{"a": nil, "b": nil})
		assert.ErrorContains(t, err, want, source)
	}
}

func TestALiteralThatFailsEveryCallDoesNotCompile(t *testing.T) {
	env, err := library()
	require.NoError(t, err)
	for source, want := range map[string]struct{ literal, message string }{
		`toolsMatch(a, a, "inorder")`:          {`"inorder"`, "in_order"},
		`matchesSchema(a, {"type": "strnig"})`: {`{"type": "strnig"}`, "`schema` cannot be used"},
		`matchesSchema(a, "{")`:                {`"{"`, "`schema` cannot be used"},
		`containsAny(a, [])`:                   {`[]`, "in `containsAny`, `parts` is an empty list"},
		`containsAll(a, ["x", ""])`:            {`["x", ""]`, "is an empty string"},
		`recallAt(a, a, 0)`:                    {`0`, "`k` must be a whole number"},
	} {
		_, problems := env.With("a", nil).Compile(source)
		require.Len(t, problems, 1, source)
		assert.Equal(t, want.literal, source[problems[0].Start:problems[0].End])
		assert.Contains(t, problems[0].Message, want.message)
	}
}

func TestEveryFunctionIsDocumentedAndItsExamplesHold(t *testing.T) {
	for _, f := range scorers.Library() {
		t.Run(f.Name, func(t *testing.T) {
			assert.NotEmpty(t, f.Doc)
			assert.NotEmpty(t, f.Empty)
			assert.NotEmpty(t, f.Examples)
			for _, example := range f.Examples {
				assert.Contains(t, example.Expression, f.Name+"(")
				assertValue(t, example.Expression, example.Want)
			}
		})
	}
}

func TestNullIsAnErrorWhereverItIsNotAValue(t *testing.T) {
	for _, f := range scorers.Library() {
		if f.Name != "toJSON" {
			nulls := "a" + strings.Repeat(", a", strings.Count(f.Signature, ","))
			assertErrors(t, map[string]string{fmt.Sprintf("%s(%s)", f.Name, nulls): "null"})
		}
	}
}

func TestWrongTypesDoNotCompile(t *testing.T) {
	env, err := library()
	require.NoError(t, err)
	for _, source := range []string{
		`lower(1)`, `lastNumber("7") == "7"`, `lastNumber(true)`, `containsAny("a", "a")`, `bleu("a", [1])`,
		`precisionAt(["a"], ["a"])`, `mrr([{"id": 1}], [1])`, `mrr(["a"], "a")`, `toolsMatch([], [])`,
	} {
		_, problems := env.Compile(source)
		assert.NotEmpty(t, problems, source)
	}
}

func TestReferencePageIsCurrent(t *testing.T) {
	const path = "../docs/functions.md"
	var page bytes.Buffer
	require.NoError(t, scorers.Reference(&page, scorers.Library()))
	if *update {
		require.NoError(t, os.WriteFile(path, page.Bytes(), 0o644))
	}
	saved, err := os.ReadFile(path)
	require.NoError(t, err)
	assert.Equal(t, page.String(), strings.ReplaceAll(string(saved), "\r\n", "\n"), "run go test ./scorers -update")
}
