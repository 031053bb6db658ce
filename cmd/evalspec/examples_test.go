package main_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// examplesProject has a copy of the examples folder.
func examplesProject(t *testing.T) *project {
	t.Helper()
	p := newProject(t, nil)
	require.NoError(t, os.CopyFS(p.path("examples"), os.DirFS("../../examples")))
	return p
}

func TestEveryExampleValidatesWithoutAWarning(t *testing.T) {
	p := examplesProject(t)
	paths, err := filepath.Glob(p.path("examples/*.yaml"))
	require.NoError(t, err)
	require.NotEmpty(t, paths)
	for _, path := range paths {
		code, findings := 0, int64(0)
		if filepath.Base(path) == "mistakes.yaml" {
			code, findings = 2, 5
		}
		assert.Equal(t, findings, p.run(code, "validate", path, "--format", "json").field("diagnostics.length"), path)
	}
	p.run(0, "test", "examples/language-detection.yaml")
}

func TestTheExamplesThatNeedOnlyEvalspecPass(t *testing.T) {
	p := examplesProject(t)
	for name, figure := range map[string]struct {
		path string
		want float64
	}{
		"workflow-graph": {"evaluators.node_accuracy.statistics.avg", 46.0 / 49},
		"classifier":     {"evaluators.sentiment.statistics.accuracy", 13.0 / 15},
		"retrieval":      {"evaluators.recall_at_3.statistics.avg", 0.875},
		"translation":    {"evaluators.chrf.statistics.max", 1},
	} {
		assert.InDelta(t, figure.want, p.run(0, "run", "examples/"+name+".yaml", "--format", "json").field(figure.path), 1e-9, name)
	}
}
