package dsl_test

import (
	"fmt"
	"regexp"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// Every operator and function meets every pair of kinds that the checker could not foresee.
func TestAnyValueGivesAResultOrAPlainError(t *testing.T) {
	const all = `[null, true, -1, 0, 2.0, nan, 1e300, 9223372036854775807, 18446744073709551615u, long("1"), "", "aé", b"a", [], [1, "a"], [[2]],
		twice("a"), "a b".split(" "), {}, {"a": null}, input.?note, optional.of(1), timestamp(0), duration("1s"), int]`
	const kinds = 25
	internalWords := regexp.MustCompile(`internal error|overload|google\.|a Go |_type`)
	forms := []string{`-a`, `!a`, `a[b]`, `a[?b]`, `has(a.a)`, `a ? b : a`, `{a: b}`, `[?a]`, `a.optMap(x, b)`, `a.optFlatMap(x, b)`, `a.sortBy(x, b)`,
		`a.transformMapEntry(k, v, b)`, `a.transformMap(k, v, b)`, `a.exists_one(x, b)`, `[a, b].sort()`, `[a, b].distinct()`, `"%s %d".format([a, b])`}
	for _, sign := range []string{"+", "-", "*", "/", "%", "==", "!=", "<", "in", "&&"} {
		forms = append(forms, "a "+sign+" b")
	}
	for _, name := range testEnv().Functions() {
		forms = append(forms, name+"(a)", name+"(a, b)", name+"(a, b, b)")
	}
	for _, name := range testEnv().Methods() {
		forms = append(forms, "a."+name+"()", "a."+name+"(b)", "a."+name+"(b, b)")
	}
	vars, ran := testVars(t), 0
	for _, form := range forms {
		expr, problems := testEnv().With("i", nil).With("j", nil).Compile(fmt.Sprintf(`cel.bind(xs, %s, cel.bind(a, xs[i], cel.bind(b, xs[j], %s)))`, all, form))
		if len(problems) > 0 || form == "crash(a)" || form == "encode(a)" { // those two are this suite's own
			continue
		}
		ran++
		for pair := range int64(kinds * kinds) {
			vars["i"], vars["j"] = pair/kinds, pair%kinds
			_, err := expr.Eval(t.Context(), vars)
			if err != nil && !assert.NotRegexp(t, internalWords, err.Error(), "%s with kinds %d and %d", form, vars["i"], vars["j"]) {
				break
			}
		}
	}
	require.Greater(t, ran, 100)
}
