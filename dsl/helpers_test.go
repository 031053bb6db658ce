package dsl_test

import (
	"math"
	"sync"
	"testing"

	"github.com/google/cel-go/cel"
	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"
	"github.com/stretchr/testify/require"

	"github.com/evalspec/evalspec/dsl"
	"github.com/evalspec/evalspec/spec/shape"
	"github.com/evalspec/evalspec/spec/value"
)

const lacking = "record 3 (data.jsonl:3)"

var testEnv = sync.OnceValue(func() *dsl.Env {
	text, integer := shape.Of(shape.String), shape.Of(shape.Int)
	step := shape.ObjectOf(map[string]*shape.Shape{"name": text})
	step.Fields["ms"] = shape.Field{Shape: integer, LackedBy: lacking}
	input := shape.ObjectOf(map[string]*shape.Shape{
		"question": text, "Best Answer": text, "cell": text, "count": integer, "big": integer, "ratio": shape.Of(shape.Double),
		"tags": shape.ListOf(text), "steps": {Kind: shape.List, Elem: step, MaxItems: 5}, "mixed": shape.Of(shape.Dyn),
		"nothing": {Kind: shape.String, Nullable: true}, "meta": shape.ObjectOf(map[string]*shape.Shape{"b": integer, "a": integer}),
	})
	input.Fields["note"] = shape.Field{Shape: text, LackedBy: lacking}
	input.Fields["My Note"] = shape.Field{Shape: text, LackedBy: lacking}
	input.Fields["extra"] = shape.Field{Shape: step, LackedBy: lacking}
	env, err := dsl.NewEnv([]dsl.Function{
		unary("twice", cel.StringType, cel.ListType(cel.StringType), func(v ref.Val) ref.Val {
			return types.NewStringList(types.DefaultTypeAdapter, []string{v.Value().(string), v.Value().(string)})
		}),
		unary("encode", cel.DynType, cel.StringType, func(v ref.Val) ref.Val {
			encoded, err := value.Encode(v.Value())
			if err != nil {
				return types.WrapErr(err)
			}
			return types.String(encoded)
		}),
		unary("long", cel.StringType, cel.DoubleType, func(v ref.Val) ref.Val { return longNumber{1e30, v} }),
		unary("crash", cel.IntType, cel.IntType, func(ref.Val) ref.Val { panic("a bug") }),
	})
	if err != nil {
		panic(err)
	}
	return env.With("input", input).With("output", text).With("any", nil).With("nan", shape.Of(shape.Double)).
		With("params", shape.MapOf(text)).Explaining("env", "`env` is for connection settings")
})

// longNumber stands for numbers whose digits differ beyond those that a double holds.
type longNumber struct {
	types.Double
	digits ref.Val
}

func (n longNumber) Equal(other ref.Val) ref.Val { return n.digits.Equal(other.(longNumber).digits) }

func unary(name string, param, result *cel.Type, run func(ref.Val) ref.Val) dsl.Function {
	return dsl.Function{Name: name, Overloads: []cel.FunctionOpt{cel.Overload(name, []*cel.Type{param}, result, cel.UnaryBinding(run))}}
}

// The record holds a double where its shape says int, and the reverse.
const record = `{"question": "Où?", "Best Answer": "Paris", "cell": "3", "count": 3.0, "big": 9007199254740993, "ratio": 2,
	"tags": ["b", "a"], "steps": [{"name": "plan", "ms": 5}, {"name": "act"}], "mixed": 7, "nothing": null, "meta": {"b": 2, "a": 1}}`

func decode(t testing.TB, text string) any {
	v, err := value.Decode([]byte(text))
	require.NoError(t, err)
	return v
}

func compile(t testing.TB, source string) *dsl.Expr {
	t.Helper()
	expr, problems := testEnv().Compile(source)
	require.Empty(t, problems, source)
	return expr
}

func underlined(source string, p dsl.Problem) string { return string([]rune(source)[p.Start:p.End]) }

func testVars(t testing.TB) dsl.Values {
	return dsl.Values{"input": decode(t, record), "output": "It is Paris.", "any": nil, "nan": math.NaN(),
		"params": map[string]any{"base": "http://localhost:8000/v1", "host": "localhost:8000", "odd": "a/b c"}}
}
