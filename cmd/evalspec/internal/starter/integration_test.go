//go:build integration

package starter_test

import (
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/evalspec/evalspec/cmd/evalspec/internal/starter"
	"github.com/evalspec/evalspec/engine"
	"github.com/evalspec/evalspec/engine/enginetest"
)

func TestEveryPublicDataFileGivesASpecThatRuns(t *testing.T) {
	files, err := filepath.Glob(filepath.Join(enginetest.Need(t, enginetest.Data), "*", "*.*"))
	require.NoError(t, err)
	files = slices.DeleteFunc(files, func(file string) bool { return filepath.Base(file) == "expected.json" }) // figures, not records
	require.NotEmpty(t, files)
	for _, file := range files {
		dir := t.TempDir()
		fitted, found := starter.From(t.Context(), engine.DataFile{Path: file}, dir)
		require.NotNil(t, fitted, found)
		require.Equal(t, fitted.Records, run(t, dir, fitted.Spec, noKeys).Records, file)
	}
}
