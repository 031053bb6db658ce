//go:build integration

package server

import (
	"os"
	"os/exec"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/evalspec/evalspec/engine/enginetest"
	"github.com/evalspec/evalspec/engine/internal/studio"
	"github.com/evalspec/evalspec/engine/result"
)

func TestMistralsSDKFindsItsOwnStatistics(t *testing.T) {
	s := start(t, Options{Keys: []string{"key"}})
	script := exec.CommandContext(t.Context(), enginetest.Need(t, enginetest.Python), "testdata/sdk.py", s.url, "key")
	script.Env = append(os.Environ(), "MISTRAL_SDK_TELEMETRY=false", "NO_PROXY=127.0.0.1")
	output, err := script.CombinedOutput()
	require.NoError(t, err, "%s", output[max(0, len(output)-3000):])

	s.header.Set("Authorization", "Bearer key")
	search := must[studio.OptimizationList](s, "GET", "/optimizations", nil).Optimizations.Results[0]
	require.Equal(t, result.Completed, search.Status)
	require.NotEmpty(t, search.Outcome)
	trials, err := s.server.catalog.TrialsOf(ctx, search.ID)
	require.NoError(t, err)
	require.Len(t, trials, 2)
	require.Equal(t, trials[0].ID, trials[1].ParentTrialID)
	require.Equal(t, []float64{0.5, 1}, []float64{*trials[0].Runs[0].Trial.Score, *trials[1].Runs[0].Trial.Score})
}
