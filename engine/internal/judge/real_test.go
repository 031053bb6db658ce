//go:build integration

package judge

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/evalspec/evalspec/engine/enginetest"
	"github.com/evalspec/evalspec/engine/internal/call"
)

func TestRealJudgeGivesAVerdict(t *testing.T) {
	judge := Judge{Rubric: find(t, "correctness"), MaxTokens: new(int64(200))}
	verdict, err := judge.Ask(t.Context(), open(t, enginetest.Need(t, enginetest.ModelURL)), call.Terms{},
		Case{With: map[string]string{"question": "What is the capital of France?", "answer": "Paris", "reference": "Paris"}})
	require.NoError(t, err)
	assert.Contains(t, []string{"yes", "no"}, verdict.Label)
	assert.NotEmpty(t, verdict.Rationale)
	assert.Positive(t, *verdict.Call.OutputTokens)
}
