//go:build integration

package model

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/evalspec/evalspec/engine/enginetest"
	"github.com/evalspec/evalspec/engine/internal/call"
)

func realModel(t *testing.T) *Model {
	m, err := Open(call.New(call.Options{}), Provider{Name: "local", BaseURL: enginetest.Need(t, enginetest.ModelURL)}, "smollm2", environment(nil))
	require.NoError(t, err)
	return m
}

func TestRealReplyIsCutAtItsLimit(t *testing.T) {
	answer, err := realModel(t).Chat(t.Context(), call.Terms{}, Chat{Messages: []any{Message("user", "Tell a long story.")}, MaxTokens: new(int64(3)), Temperature: new(0.0)})
	require.NoError(t, err)
	assert.NotEmpty(t, answer.Output)
	assert.True(t, answer.Call.Truncated)
	assert.EqualValues(t, 3, *answer.Call.OutputTokens)
}

func TestRealReplyFollowsASchema(t *testing.T) {
	answer, err := realModel(t).Chat(t.Context(), call.Terms{Accept: JSON(func(any) error { return nil })}, Chat{
		Messages: []any{Message("user", "Name the language: Bonjour")}, Temperature: new(0.0), MaxTokens: new(int64(40)),
		Schema: []byte(`{"type":"object","properties":{"language":{"type":"string","enum":["French","Thai"]}},"required":["language"],"additionalProperties":false}`),
	})
	require.NoError(t, err)
	assert.Contains(t, []any{map[string]any{"language": "French"}, map[string]any{"language": "Thai"}}, answer.Output)
}

func TestRealEmbeddingsTellTextsApart(t *testing.T) {
	m := realModel(t)
	same, err := m.Cosine(t.Context(), call.Terms{}, "A cat sleeps.", "A cat sleeps.")
	require.NoError(t, err)
	other, err := m.Cosine(t.Context(), call.Terms{}, "A cat sleeps.", "Interest rates rose.")
	require.NoError(t, err)
	assert.InDelta(t, 1, same.Output, 0.01)
	assert.Less(t, other.Output, same.Output)
	assert.Positive(t, *other.Call.InputTokens)
}
