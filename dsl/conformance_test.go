package dsl_test

import (
	"strings"
	"testing"

	"github.com/google/cel-go/cel"
	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/ext"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	_ "github.com/evalspec/evalspec/engine/enginetest/seeded"
	"github.com/evalspec/evalspec/spec/value"
)

// grammar makes well-typed expressions: $B is a boolean, $I an integer, $S a string, $L a list of
// integers, $T a list of strings, $M a map and $O an optional integer. The first of each is a leaf.
var grammar = map[byte][]string{
	'B': {`true|false`, `($B && $B)`, `($B || $B)`, `!($B)`, `($I < $I)`, `($S >= $S)`, `($I != $I)`, `($L == $L)`, `($M == $M)`, `($O == $O)`,
		`($I in $L)`, `($S in $T)`, `($S in $M)`, `has($M.a)`, `$S.contains($S)`, `$S.startsWith($S)`, `$S.endsWith($S)`, `$S.matches($P)`,
		`$L.all(x, 6 % x == 0)`, `$L.exists(x, 6 % x == $I)`, `$L.exists_one(x, x > $I)`, `$L.all(i, x, i <= x)`, `$M.exists(k, v, v == $I)`,
		`sets.contains($L, $L)`, `sets.intersects($T, $T)`, `sets.equivalent($L, $L)`, `$O.hasValue()`, `($B < $B)`, `(type($S) == string)`,
		`(bytes($S) + b"a" > bytes($S))`, `(timestamp($I) - timestamp($I) < duration("1s"))`},
	'I': {`0|1|2|3|(-1)`, `($I + $I)`, `($I - $I)`, `($I * $I)`, `($I % $I)`, `(-($I))`, `size($S)`, `$L.size()`, `size($M)`, `$L[$I]`, `$M[$S]`,
		`($B ? $I : $I)`, `$S.indexOf($S)`, `$S.lastIndexOf($S)`, `"abéab".indexOf($S, 2)`, `"abéab".lastIndexOf($S, 2)`, `$O.orValue($I)`, `$O.value()`,
		`math.least($I, $I, $I)`, `math.greatest($L)`, `math.abs($I)`, `int(string($I))`, `cel.bind(v, $I, v * v + $I)`},
	'S': {`""|"a"|"b"|"É b"|" aéAb,a "|"ünï and a long ASCII tail é"`, `($S + $S)`, `$S.trim()`, `$S.lowerAscii()`, `$S.upperAscii()`, `$S.reverse()`, `$S.substring($I)`,
		`$S.substring($I, $I)`, `$S.replace($S, $S)`, `$S.replace($S, $S, $I)`, `$T.join()`, `$T.join($S)`, `$S.charAt($I)`, `string($B)`,
		`regex.extract($S, $P).orValue("none")`, `regex.replace($S, $P, r"<\0\\>")`, `regex.replace($S, "(a)", r"\1\1", $I)`, `"%d %s".format([$I, $T])`,
		`string(base64.decode(base64.encode(bytes($S))))`, `strings.quote($S)`},
	'P': {`"a"|""|"^a"|"(b?)a"|r"\b\w"|"(?i)é"|"a*"`},
	'L': {`[1, 2, 3]|[0]|[2, 2, 0, 1]|lists.range(0)`, `[$I, $I]`, `[?$O, $I]`, `($L + $L)`, `$L.map(x, x + $I)`, `$L.map(x, x > $I, x * 2)`, `$L.filter(x, x != $I)`,
		`$L.sort()`, `$L.sortBy(x, -x)`, `$L.distinct()`, `$L.reverse()`, `$L.slice($I, $I)`, `[$L, $L].flatten()`, `$L.transformList(i, x, i * x)`,
		`optional.unwrap([$O, $O])`, `$M.transformList(k, v, v).sort()`},
	'T': {`["a", "b"]|[""]`, `$S.split($S)`, `$S.split($S, $I)`, `regex.extractAll($S, $P)`, `$T.sort()`, `$T.distinct()`, `$T.slice($I, $I)`, `$M.map(k, k).sort()`},
	'M': {`{"a": 1}|{"b": 2, "": 0}`, `{"a": $I, ?"b": $O}`, `$M.transformMap(k, v, v > $I, v + 1)`, `$M.transformMapEntry(k, v, {k + "x": v})`},
	'O': {`optional.of(1)|[1][?5]`, `$M.?a`, `$M[?$S]`, `$L[?$I]`, `$L.first()`, `$L.last()`, `$O.or($O)`, `$O.optMap(x, x + $I)`, `$O.optFlatMap(x, $L[?x])`,
		`optional.ofNonZeroValue($I)`},
}

func generate(t *rapid.T, symbol byte, depth int) string {
	rules := grammar[symbol]
	if depth == 0 || len(rules) == 1 {
		return rapid.SampledFrom(strings.Split(rules[0], "|")).Draw(t, "leaf")
	}
	pieces := strings.Split(rapid.SampledFrom(rules[1:]).Draw(t, "rule"), "$")
	for i, piece := range pieces[1:] {
		pieces[i+1] = generate(t, piece[0], rapid.IntRange(0, depth-1).Draw(t, "depth")) + piece[1:]
	}
	return strings.Join(pieces, "")
}

func TestAgreesWithCELGoWhereTheLanguageIsUnchanged(t *testing.T) {
	reference, err := cel.NewEnv(cel.OptionalTypes(), ext.Strings(), ext.Lists(), ext.Sets(), ext.Math(), ext.Regex(), ext.Encoders(),
		ext.Bindings(), ext.TwoVarComprehensions())
	require.NoError(t, err)
	rapid.Check(t, func(t *rapid.T) {
		for _, symbol := range []byte("BISLTM") {
			source := generate(t, symbol, 3)
			checked, issues := reference.Compile(source)
			require.NoError(t, issues.Err())
			program, err := reference.Program(checked)
			require.NoError(t, err)
			want, _, wantErr := program.Eval(cel.NoVars())

			expr, problems := testEnv().Compile(source)
			if len(problems) > 0 && strings.Contains(problems[0].Message, "negative") || len(problems) > 0 && problems[0].Code == "unknown-field" ||
				len(problems) > 0 && problems[0].Code == "optional-field" {
				continue // caught sooner than cel-go does
			}
			require.Empty(t, problems, source)
			got, err := expr.Eval(t.Context(), nil)
			require.Equal(t, wantErr != nil, err != nil, "%s: cel-go: %v, here: %v", source, wantErr, err)
			if err == nil {
				native, err := want.ConvertToNative(types.JSONValueType)
				require.NoError(t, err)
				wantJSON, err := native.(interface{ MarshalJSON() ([]byte, error) }).MarshalJSON()
				require.NoError(t, err)
				gotJSON, err := value.Encode(got)
				require.NoError(t, err)
				require.JSONEq(t, string(wantJSON), string(gotJSON), source)
			}
		}
	})
}
