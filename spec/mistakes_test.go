package spec_test

import (
	"flag"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/evalspec/evalspec/spec"
)

var update = flag.Bool("update", false, "rewrite the expected output in testdata")

// Each archive holds spec.yaml, any files that it includes, and the report that it must get.
func TestMistakesAreReportedExactly(t *testing.T) {
	for _, path := range archives(t) {
		t.Run(strings.TrimSuffix(filepath.Base(path), ".txtar"), func(t *testing.T) {
			archive, texts := readArchive(t, path)
			report := reportOf(spec.SourcesOf(texts))
			if *update {
				archive.Files[len(archive.Files)-1].Data = []byte(report)
				require.NoError(t, os.WriteFile(path, txtar.Format(archive), 0o644))
				return
			}
			assert.Equal(t, texts["report"], report)
		})
	}
}

func TestSpecsAsWindowsSavesThemReadTheSame(t *testing.T) {
	for _, path := range archives(t) {
		_, texts := readArchive(t, path)
		for name, save := range windowsEncodings {
			src := spec.NewSources(func(path string) ([]byte, error) {
				text, ok := texts[filepath.ToSlash(path)]
				if !ok {
					return nil, os.ErrNotExist
				}
				return save(strings.ReplaceAll(text, "\n", "\r\n")), nil
			})
			assert.Equal(t, texts["report"], reportOf(src), "%s as %s", path, name)
		}
	}
}

func archives(t testing.TB) []string {
	paths, err := filepath.Glob("testdata/mistakes/*.txtar")
	require.NoError(t, err)
	require.NotEmpty(t, paths)
	return paths
}

func readArchive(t testing.TB, path string) (*txtar.Archive, map[string]string) {
	archive, err := txtar.ParseFile(path)
	require.NoError(t, err)
	texts := map[string]string{}
	for _, file := range archive.Files {
		texts[file.Name] = strings.ReplaceAll(string(file.Data), "\r\n", "\n")
	}
	return archive, texts
}

func reportOf(src *spec.Sources) string {
	_, found := spec.Load(src, "spec.yaml")
	var report strings.Builder
	spec.Render(&report, found, false)
	return strings.ReplaceAll(report.String(), "lib"+string(filepath.Separator), "lib/")
}
