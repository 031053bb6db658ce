package engine_test

import (
	"bytes"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/evalspec/evalspec/engine"
	"github.com/evalspec/evalspec/engine/report"
)

// An export travels through other tools. Whichever of its values is lost, it is refused or read, and nothing panics.
func TestADamagedExportIsRefusedOrReported(t *testing.T) {
	run := runSpec(t, newEngine(t, engine.Options{}), `
dataset: {records: [{id: a, n: [1]}]}
system: {params: {p: 1}}
task: {recorded: input.n}
evaluators:
  big: {for_each: input.n, scorer: item > 1, dimensions: {at: index}, goal: {gte: 1}, statistics: [avg: {per: at}]}
run_evaluators: {mean: {scorer: statistics.big.avg, goal: {lte: 1}}}`, engine.Flags{})
	var export bytes.Buffer
	require.NoError(t, engine.Export(t.Context(), &export, "jsonl", run))

	text, path, refused := export.Bytes(), filepath.Join(t.TempDir(), "run.jsonl"), 0
	for _, key := range regexp.MustCompile(`"\w+":`).FindAllIndex(text, -1) {
		// The key becomes one that nothing reads, so its value is missing.
		require.NoError(t, os.WriteFile(path, slices.Concat(text[:key[0]+1], []byte("lost_"), text[key[0]+1:]), 0o666))
		reader := newEngine(t, engine.Options{})
		found, err := reader.Find(t.Context(), path)
		if err != nil {
			require.ErrorContains(t, err, path)
			refused++
			continue
		}
		failures, err := found[0].Failures(t.Context(), 3)
		require.NoError(t, err)
		comparison, err := engine.Compare(t.Context(), found[0], run)
		require.NoError(t, err)
		for _, format := range report.Formats() {
			require.NoError(t, report.Write(io.Discard, format, report.Report{Runs: []report.Run{{Run: found[0].Run, Failures: failures, Comparison: comparison}}}))
		}
		require.NoError(t, reader.Close())
	}
	require.Positive(t, refused)
}
