package codec

import (
	"math"
	"reflect"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/evalspec/evalspec/engine/result"
)

var passage = strings.Repeat("a long passage, é ", 20)

// fullRecord sets every field that the codec carries.
func fullRecord() *result.Record {
	object := map[string]any{"all": []any{nil, true, false, int64(math.MinInt64), uint64(math.MaxUint64), 1.0, "", "\xff", []any{}, map[string]any{}}}
	call := &result.Call{
		LatencyMS: 1.5, InputTokens: new(int64(0)), OutputTokens: new(int64(7)), Cost: new(0.0), Model: "m", FinishReason: "length",
		Truncated: true, Reasoning: "because", ToolCalls: []any{object}, Cached: true,
	}
	score := result.Score{Evaluator: 300, Item: 2, Value: object, Rationale: "why", Error: "e", Skipped: true, Dimensions: []string{"a", ""}, Metadata: object, Call: call}
	return &result.Record{
		Index: 1, Revision: 1, ID: "id", Input: map[string]any{"rows": []any{passage}}, Metadata: object, Partial: true,
		Generations: []result.Generation{
			{Output: []any{passage, passage + "!"}, Error: "failed", Metadata: object, Call: call, Scores: []result.Score{score, {}, {Call: &result.Call{}}}},
			{},
		},
	}
}

func roundTrip(t *testing.T, record *result.Record) *result.Record {
	scores, text, err := new(Encoder).Encode(record)
	require.NoError(t, err)
	decoded := &result.Record{Index: record.Index, Revision: record.Revision, Input: record.Input}
	require.NoError(t, new(Decoder).Decode(decoded, string(scores), string(text)))
	return decoded
}

func TestEveryFieldSurvives(t *testing.T) {
	record := fullRecord()
	g := record.Generations[0]
	for _, part := range []any{*record, g, g.Scores[0], *g.Call} {
		for field, content := range reflect.ValueOf(part).Fields() {
			require.False(t, content.IsZero(), "add %T.%s to the codec and to fullRecord", part, field.Name)
		}
	}
	require.Equal(t, record, roundTrip(t, record))
}

func TestAnOutputThatRepeatsTheInputIsNotStoredAgain(t *testing.T) {
	scores, text, err := new(Encoder).Encode(&result.Record{Input: []any{passage}, Generations: []result.Generation{{Output: passage}}})
	require.NoError(t, err)
	require.Len(t, text, 9)
	require.ErrorIs(t, new(Decoder).Decode(&result.Record{Input: []any{passage + "changed"}}, string(scores), string(text)), ErrCorrupt)
}

func TestCutDataIsRefused(t *testing.T) {
	record := fullRecord()
	scores, text, err := new(Encoder).Encode(record)
	require.NoError(t, err)
	for size := range scores {
		require.ErrorIs(t, new(Decoder).Decode(record, string(scores[:size]), string(text)), ErrCorrupt)
	}
	for size := range text[1:] {
		require.ErrorIs(t, new(Decoder).Decode(record, string(scores), string(text[:size+1])), ErrCorrupt)
	}
}

func FuzzWhatDecodesCanBeEncodedAgain(f *testing.F) {
	scores, text, _ := new(Encoder).Encode(fullRecord())
	f.Add(string(scores), string(text))
	f.Add(string(scores), "")
	f.Add("\x01\x00\x08\x01\x00"+strings.Repeat("\x07\x7f", 5000), "")
	f.Fuzz(func(t *testing.T, scores, text string) {
		record := &result.Record{Input: passage}
		if new(Decoder).Decode(record, scores, text) == nil {
			require.Len(t, roundTrip(t, record).Generations, len(record.Generations))
		}
	})
}
