//go:build unix

package main_test

import (
	"compress/gzip"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/evalspec/evalspec/engine/enginetest"
)

func unzipped(t *testing.T, path string) string {
	t.Helper()
	file, err := os.Open(path)
	require.NoError(t, err)
	defer file.Close()
	reader, err := gzip.NewReader(file)
	require.NoError(t, err)
	text, err := io.ReadAll(reader)
	require.NoError(t, err)
	return string(text)
}

// requireKept requires that now has all that was had, and lets it have more.
func requireKept(t *testing.T, was, now any, path string) {
	t.Helper()
	switch old := was.(type) {
	case map[string]any:
		current, _ := now.(map[string]any)
		for key, part := range old {
			requireKept(t, part, current[key], path+"."+key)
		}
	case []any:
		current, _ := now.([]any)
		require.Len(t, current, len(old), path)
		for i, part := range old {
			requireKept(t, part, current[i], fmt.Sprint(path, ".", i))
		}
	default:
		require.Equal(t, was, now, path)
	}
}

// Each folder in testdata/stores has a store of one released format, and the export of all its runs by that release. They never change.
// A store holds the examples' runs, an optimization, an uploaded run, a dataset and, last, a run that its budget stopped.
func TestAStoreOfEveryReleasedFormatOpensWhole(t *testing.T) {
	formats, err := filepath.Glob("testdata/stores/*")
	require.NoError(t, err)
	require.NotEmpty(t, formats)
	for _, format := range formats {
		exported := unzipped(t, filepath.Join(format, "export.jsonl.gz"))
		p := newProject(t, map[string]string{".evalspec/store.db": unzipped(t, filepath.Join(format, "store.db.gz")), "old.jsonl": exported})

		was, err := decodeLines(exported)
		require.NoError(t, err)
		var now []any
		for _, listed := range p.run(0, "runs", "--limit", "100", "--format", "json").lines() {
			id, _ := pick(listed, "run_id")
			now = append(now, p.run(0, "export", fmt.Sprint(id)).lines()...)
		}
		requireKept(t, was, now, format)
		assert.Contains(t, p.run(0, "show", "old.jsonl").stdout, "want.key", "an explanation needs the stored spec")

		server := p.serve()
		for path, want := range map[string]string{
			"/v1/observability/datasets/reviews/records": "another charger that melts", "/optimizations": "Spam words", "/": "French to English",
		} {
			status, page := server.ask("", http.MethodGet, path, "")
			assert.Equal(t, http.StatusOK, status, path)
			assert.Contains(t, page, want)
		}

		model := enginetest.NewModel(t, enginetest.Echo)
		p.env = []string{"OPENAI_BASE_URL=" + model.URL}
		assert.Equal(t, int64(8), p.run(0, "resume", "--format", "json").field("evaluators.answered.scored"))
		assert.Equal(t, 3, model.Count(), "five of the eight answers were stored")
	}
}
