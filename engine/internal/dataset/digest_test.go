package dataset

import (
	"testing"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	_ "github.com/evalspec/evalspec/engine/enginetest/seeded"
	"github.com/evalspec/evalspec/spec/shape"
	"github.com/evalspec/evalspec/spec/value"
)

func anyObject(depth int) *rapid.Generator[map[string]any] {
	choices := []*rapid.Generator[any]{
		rapid.SampledFrom([]any{nil, true}), rapid.Int64().AsAny(), rapid.Float64Range(-1e30, 1e30).AsAny(), rapid.String().AsAny(),
	}
	if depth > 0 {
		inner := anyObject(depth - 1).AsAny()
		choices = append(choices, inner, rapid.SliceOfN(rapid.OneOf(inner, choices[1]), 0, 2).AsAny())
	}
	return rapid.MapOfN(rapid.SampledFrom([]string{"a", "<\n"}), rapid.OneOf(choices...), 0, 2)
}

func TestADigestAgreesWithTheDecodedRecord(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var inference shape.Inference
		var d digester
		for _, record := range rapid.SliceOfN(anyObject(2), 1, 20).Draw(t, "records") {
			compact, err := value.Encode(record)
			require.NoError(t, err)
			spaced, err := jsontext.AppendFormat(nil, compact, jsontext.Multiline(true), jsontext.EscapeForHTML(true))
			require.NoError(t, err)
			want, err := d.of(compact, "id", inference.SoFar())
			require.NoError(t, err)
			got, err := d.of(spaced, "id", inference.SoFar())
			require.NoError(t, err)
			require.Equal(t, want, got)
			require.Equal(t, len(compact), got.size)

			before := inference.Shape(nil)
			inference.Add(record, "some record")
			require.Equal(t, assert.ObjectsAreEqual(before, inference.Shape(nil)), got.fits)
		}
	})
}

func TestAnySpellingOfANumberHasItsEncodedSize(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		json := []byte(rapid.StringMatching(`-?(0|[1-9][0-9]{0,16})(\.0{0,7}[0-9]{1,9})?([eE]-?[0-9])?`).Draw(t, "number"))
		got, err := new(digester).of(json, "id", nil)
		require.NoError(t, err)
		require.Equal(t, len(canonical(t, json)), got.size)
	})
}

func TestARecordThatFitsAllocatesNothing(t *testing.T) {
	json := []byte(`{"id":"a\n","n":12,"x":0.25,"tags":[{"k":true},{"k":null}]}`)
	record, err := value.Decode(json)
	require.NoError(t, err)
	known := shape.Infer(record)
	var d digester
	assert.Zero(t, testing.AllocsPerRun(100, func() { _, err = d.of(json, "id", known) }))
	assert.NoError(t, err)
	assert.True(t, d.fits)
}
