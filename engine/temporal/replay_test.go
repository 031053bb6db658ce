package temporal

import (
	"log/slog"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.temporal.io/sdk/log"
	"go.temporal.io/sdk/worker"
)

// A failure means that a worker with this code could not go on with a run that an older one began.
// Put such a change behind workflow.GetVersion.
func TestRecordedHistoriesStillReplay(t *testing.T) {
	histories, err := filepath.Glob("testdata/*.json")
	require.NoError(t, err)
	require.NotEmpty(t, histories)
	for _, history := range histories {
		replayer := worker.NewWorkflowReplayer()
		registerWorkflows(replayer)
		assert.NoError(t, replayer.ReplayWorkflowHistoryFromJSONFile(log.NewStructuredLogger(slog.New(slog.DiscardHandler)), history), history)
	}
}
