package dsl_test

import (
	"errors"
	"fmt"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/evalspec/evalspec/dsl"
	"github.com/evalspec/evalspec/spec/shape"
	"github.com/evalspec/evalspec/spec/value"
)

func assertValues(t *testing.T, want map[string]string) {
	t.Helper()
	for source, json := range want {
		expr, problems := testEnv().Compile(source)
		if !assert.Empty(t, problems, source) {
			continue
		}
		got, err := expr.Eval(t.Context(), testVars(t))
		if assert.NoError(t, err, source) {
			assert.Equal(t, decode(t, json), got, source)
		}
	}
}

func TestNumbersMix(t *testing.T) {
	assertValues(t, map[string]string{
		`[1 / 2, 4 / 2, 1 + 2, 1 + 0.5, 2u * 3, 7 % 3, -7 % 3, 7.5 % 2, -input.ratio]`:                      `[0.5, 2.0, 3, 1.5, 6, 1, -1, 1.5, -2]`,
		`[1 == 1.0, 1u == 1, 2.0 in [1, 2], [1] == [1.0], 1 < 1.5, {"a": 1} == {"a": 1.0}]`:                 `[true, true, true, true, true, true]`,
		`[true ? 1 : 0.5, size(output) * 0.5, math.ceil(2), math.abs(input.count)]`:                         `[1, 6.0, 2.0, 3.0]`,
		`[lists.range(4 / 2), input.tags[2 / 2], output.substring(input.count), [2, 0.5].sort()]`:           `[[0, 1], "a", "is Paris.", [0.5, 2]]`,
		`[input.big == 9007199254740992, input.big > 9007199254740992.0, input.big - 1]`:                    `[false, true, 9007199254740992]`,
		`[18446744073709551615u - 1, 18446744073709551615u > 9223372036854775807, 9223372036854775807 + 1]`: `[18446744073709551614, true, 9223372036854775808]`,
		`json.encode({"n": input.big})`:                                                          `"{\"n\":9007199254740993}"`,
		`[input.big, 0.5, 9007199254740992].sort()`:                                              `[0.5, 9007199254740992, 9007199254740993]`,
		`[string(1000000.0), string(0.0000001), string(input.count), string(nan)]`:               `["1000000", "0.0000001", "3", "NaN"]`,
		`[nan == nan, nan < 1, nan <= 1, nan > 1, 1 >= nan, nan in [nan], nan != 1]`:             `[false, false, false, false, false, false, true]`,
		`[math.least(2, 0.5, 1), math.greatest([1, 2.5]), math.isNaN(math.greatest(1, nan, 2))]`: `[0.5, 2.5, true]`,
		`[[1, 1.0, 2u, 2].distinct(), sets.equivalent([1, 2], [2.0, 1.0]), math.bitAnd(6.0, 3)]`: `[[1, 2], true, 2]`,
	})
}

func TestAFunctionsOwnDoubleKeepsItsEquality(t *testing.T) {
	assertValues(t, map[string]string{
		`[long("1") == long("1"), long("1") == long("2"), long("1") in [long("2")], long("1") == 1e30, 1e30 == long("1")]`: `[true, false, false, true, true]`,
		`[long("1"), long("1") * 2, long("1") > 1, math.ceil(long("1")), size(string(long("1")))]`:                         `[1e30, 2e30, true, 1e30, 31]`,
	})
}

func TestObjectsAreAlsoMaps(t *testing.T) {
	assertValues(t, map[string]string{
		`[input["Best Answer"], input.meta[input.tags[0]], size(input.meta), "a" in input.meta]`:     `["Paris", 2, 2, true]`,
		`[input.meta.map(k, k), input.meta.transformList(k, v, v), input.meta == {"a": 1, "b": 2}]`:  `[["a", "b"], [1, 2], true]`,
		`[input.nothing == null, has(input.nothing), has(input["My Note"]), has(input.?extra.name)]`: `[true, true, false, false]`,
		`[input.?note, input.?note.orValue("none"), input[?"My Note"].hasValue(), any.?x.y]`:         `[null, "none", false, null]`,
		`input.steps.filter(s, has(s.ms)).map(s, s.ms)`:                                              `[5]`,
		`[{1: "one"}[1], {?"a": input.?note, "b": 1}, [?input.?note, 1]]`:                            `["one", {"b": 1}, [1]]`,
		`[encode(input.meta), encode([twice("a"), input.?note]), twice("a") + ["b"]]`:                `["{\"a\":1,\"b\":2}", "[[\"a\",\"a\"],null]", ["a", "a", "b"]]`,
		`[timestamp("2024-01-01T00:00:00Z") + duration("1h"), b"hi"]`:                                `["2024-01-01T01:00:00Z", "aGk="]`,
		`cel.bind(x, any.missing, any == null || x)`:                                                 `true`,
	})
}

func TestDifferentKindsFailACheckWithoutAnError(t *testing.T) {
	assertValues(t, map[string]string{
		`[any == "x", input.mixed == "7", any in ["x"], has(any.x), !(any != "x")]`:           `[false, false, false, false, false]`,
		`[input.mixed != null, any == null || any != "x", !(any in ["x", null]), !(1 in [])]`: `[true, true, false, true]`,
	})
}

func TestRunTimeErrorsNameTheCause(t *testing.T) {
	for source, want := range map[string]string{
		`any != "x"`:                       "`any != \"x\"`: cannot compare null with a string",
		`input.nothing != "x"`:             "cannot compare null with a string",
		`!(input.mixed == "x")`:            "cannot compare a number with a string",
		`!(any in ["x"])`:                  "cannot compare null with the items of the list",
		`!has(any.error)`:                  "`any` is null, so it has no field `error`",
		`!input.nothing.contains("x")`:     "`input.nothing` is null, but `contains` needs a string",
		`input.mixed.?x.hasValue()`:        "`input.mixed` is a number, so it has no field `x`",
		`"a" in dyn(output)`:               "`dyn(output)` is a string, but a list or an object is needed here",
		`params.absent`:                    "`params` has no field `absent`",
		`input.tags[2]`:                    "`input.tags` has no item 2: its size is 2",
		`input.tags[1 / 2]`:                "an index must be a whole number, not 0.5",
		`lists.range(1 / 2)`:               "`1 / 2` is 0.5, but `lists.range` needs a whole number",
		`1 / (input.count - 3)`:            "`1 / (input.count - 3)`: division by zero",
		`1 % 0`:                            "division by zero",
		`9223372036854775807 * 4`:          "too large for an integer",
		`any < 1`:                          "cannot compare null with a number",
		`any + 1`:                          "cannot apply `+` to null and a number",
		`any && true`:                      "`any` is null, but a boolean is needed here",
		`any.all(x, false)`:                "`any` is null, but a list or an object is needed here",
		`int(output)`:                      "`int(output)`: cannot convert \"It is Paris.\"",
		`input.?note.value()`:              "there is no value",
		`[1, nan].sort()`:                  "cannot put 1 and NaN in order",
		`["a", any].join()`:                "`join` needs a list of strings",
		`output.matches(params.odd + "(")`: "invalid pattern: missing closing )",
		`crash(1) == 1`:                    "a bug",
	} {
		_, err := compile(t, source).Eval(t.Context(), testVars(t))
		assert.ErrorContains(t, err, want, source)
	}
}

type lazyObject map[string]any

func (o lazyObject) Keys() (keys []string) {
	for key := range o {
		keys = append(keys, key)
	}
	return keys
}

func (o lazyObject) Field(name string) (any, bool) {
	v, ok := o[name]
	return v, ok
}

type lazyList struct {
	items []any
	reads int
}

func (l *lazyList) Len() int { return len(l.items) }

func (l *lazyList) At(i int) any {
	l.reads++
	return l.items[i]
}

func TestErrorsFromVarsStayReachable(t *testing.T) {
	skipped := errors.New("skipped")
	vars := dsl.Values{"output": skipped, "any": lazyObject{"bad": skipped, "good": int64(1), "list": &lazyList{items: []any{skipped}}}}
	for _, source := range []string{`size(output) > 1`, `any.bad + 1`, `any`, `encode(any)`, `any.all(k, v, v != null)`, `any == any`,
		`any.list[0]`, `any.list[?0]`, `any.list.exists(x, true)`, `1 in any.list`, `any.list.first()`, `any.list + [1]`} {
		_, err := compile(t, source).Eval(t.Context(), vars)
		assert.ErrorIs(t, err, skipped, source)
	}
	got, err := compile(t, `[has(any.bad), "bad" in any, any.?bad, has(any.good), any.good]`).Eval(t.Context(), vars)
	require.NoError(t, err)
	assert.Equal(t, []any{false, false, nil, true, int64(1)}, got)
}

func TestLazyListsAreReadOnlyAsNeeded(t *testing.T) {
	list := &lazyList{items: []any{lazyObject{"n": int64(1)}, lazyObject{"n": int64(2)}, nil}}
	got, err := compile(t, `[size(any), any.exists(x, x.n == 1), any[1]]`).Eval(t.Context(), dsl.Values{"any": list})
	require.NoError(t, err)
	assert.Equal(t, decode(t, `[3, true, {"n": 2}]`), got)
	assert.Equal(t, 2, list.reads)
}

func TestShapesSurviveOperations(t *testing.T) {
	for source, want := range map[string]string{
		`1 + 2`:                               `{"kind":"int"}`,
		`4 / 2`:                               `{"kind":"double"}`,
		`true ? 1 : 0.5`:                      `{"kind":"double"}`,
		`any + "a"`:                           `{"kind":"string"}`,
		`input.?note`:                         `{"kind":"string","nullable":true}`,
		`true ? output : null`:                `{"kind":"string","nullable":true}`,
		`[1, "a"][0]`:                         `{"kind":"dyn"}`,
		`input.steps.map(s, s.name)`:          `{"kind":"list","elem":{"kind":"string"},"max_items":5}`,
		`input.steps.reverse()[0].name`:       `{"kind":"string"}`,
		`input.meta[output]`:                  `{"kind":"int"}`,
		`{"value": true}`:                     `{"kind":"object","fields":{"value":{"shape":{"kind":"bool"}}},"max_items":1}`,
		`[input.tags].flatten().last()`:       `{"kind":"string","nullable":true}`,
		`input.steps.filter(s, true)[0].name`: `{"kind":"string"}`,
	} {
		got, err := value.Marshal(compile(t, source).Shape())
		require.NoError(t, err)
		assert.JSONEq(t, want, string(got), source)
	}
}

func TestReadsNameVariablesAndFields(t *testing.T) {
	source := `"é" + input["Best Answer"] + params[output] + input.tags.map(output, output)[0] + string(has(any.x) && "y" in params)`
	var got []string
	for _, read := range compile(t, source).Reads() {
		got = append(got, fmt.Sprintf("%s|%s|%s", read.Variable, read.Field, string([]rune(source)[read.Start:read.End])))
	}
	assert.Equal(t, []string{`input|Best Answer|input["Best Answer"]`, "params||params", "output||output", "input|tags|input.tags", "any|x|any.x", "params|y|params"}, got)
}

func TestEnvListsItsNames(t *testing.T) {
	env := testEnv()
	assert.Subset(t, env.Functions(), []string{"size", "has", "math.least", "regex.extract", "twice"})
	assert.Subset(t, env.Methods(), []string{"size", "exists", "orValue", "contains"})
	for _, name := range append(env.Functions(), env.Methods()...) {
		assert.Regexp(t, `^[a-z][\w.]*$`, name)
	}
	assert.Equal(t, shape.Dyn, env.With("added", nil).Variables()["added"].Kind)
	assert.NotContains(t, env.Variables(), "added")
}

func TestCheckName(t *testing.T) {
	assert.NoError(t, dsl.CheckName("_want2"))
	for _, name := range []string{"", "2x", "my-name", "é", "in", "null"} {
		assert.Error(t, dsl.CheckName(name), name)
	}
}

func TestGoroutinesShareAnExpression(t *testing.T) {
	expr := compile(t, `twice(output).map(x, regex.extract(" " + x, output).value()).join()`)
	var group sync.WaitGroup
	for i := range 8 {
		group.Go(func() {
			for range 50 {
				got, err := expr.Eval(t.Context(), dsl.Values{"output": fmt.Sprint(i)})
				assert.NoError(t, err)
				assert.Equal(t, fmt.Sprintf("%d%d", i, i), got)
			}
		})
	}
	group.Wait()
}
