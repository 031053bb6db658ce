package value_test

import (
	"math"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/evalspec/evalspec/spec/value"
)

func TestNumbersSurviveARoundTrip(t *testing.T) {
	const text = `{"a":[1,1.0,9007199254740993,18446744073709551615,1e+21],"b":"<é>"}`
	v, err := value.Decode([]byte(text))
	require.NoError(t, err)
	assert.Equal(t, map[string]any{"a": []any{int64(1), 1.0, int64(1<<53 + 1), uint64(math.MaxUint64), 1e21}, "b": "<é>"}, v)

	type holder struct {
		One  any            `json:"one"`
		Many map[string]any `json:"many"`
	}
	before := holder{One: 2.0, Many: map[string]any{"v": v}}
	encoded, err := value.Marshal(before)
	require.NoError(t, err)
	assert.Equal(t, `{"one":2.0,"many":{"v":`+text+`}}`, string(encoded))
	var after holder
	require.NoError(t, value.Unmarshal(encoded, &after))
	assert.Equal(t, before, after)
}

func TestDecodeRefuses(t *testing.T) {
	deep := strings.Repeat("[", value.MaxDepth+1) + strings.Repeat("]", value.MaxDepth+1)
	for _, text := range []string{``, `{"a":1,"a":2}`, "\"\xff\"", `1 2`, `[1,`, `18446744073709551616`, `1e999`, deep} {
		_, err := value.Decode([]byte(text))
		assert.Error(t, err, text)
	}
	_, err := value.Decode([]byte(deep[1 : len(deep)-1]))
	assert.NoError(t, err)
}

func TestFromTakesGoTypes(t *testing.T) {
	v, err := value.From[any](map[string]any{"n": 3, "list": []string{"a"}})
	require.NoError(t, err)
	assert.Equal(t, map[string]any{"n": int64(3), "list": []any{"a"}}, v)
	_, err = value.From[any](math.NaN())
	assert.Error(t, err)
}

func TestText(t *testing.T) {
	for want, v := range map[string]any{"1000000": 1e6, "0.5": 0.5, "true": true, `["a"]`: []any{"a"}, "x": "x"} {
		got, err := value.Text(v)
		require.NoError(t, err)
		assert.Equal(t, want, got)
	}
	_, err := value.Text(nil)
	assert.ErrorIs(t, err, value.ErrNull)
}

func TestEqualIsExact(t *testing.T) {
	assert.True(t, value.Equal([]any{int64(1)}, []any{1.0}))
	assert.False(t, value.Equal(int64(1<<53+1), float64(1<<53)))
	assert.False(t, value.Equal("a", []any{"a"}))
}

func FuzzDecode(f *testing.F) {
	f.Add(`{"a":[1,2.50,-0.0,"\u0000é",null,true],"":{}}`)
	f.Fuzz(func(t *testing.T, text string) {
		v, err := value.Decode([]byte(text))
		if err != nil {
			return
		}
		encoded, err := value.Encode(v)
		require.NoError(t, err)
		require.LessOrEqual(t, len(encoded), value.SizeBound(v))
		again, err := value.Decode(encoded)
		require.NoError(t, err)
		require.Equal(t, v, again)
	})
}
