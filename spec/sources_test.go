package spec_test

import (
	"os"
	"path/filepath"
	"runtime"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/evalspec/evalspec/spec"
)

func TestAHugeFileIsRefusedUnread(t *testing.T) {
	path := filepath.Join(t.TempDir(), "spec.yaml")
	require.NoError(t, os.WriteFile(path, nil, 0o600))
	require.NoError(t, os.Truncate(path, 1<<30))
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	s, found := spec.Load(spec.NewSources(nil), path)
	runtime.ReadMemStats(&after)
	assert.Nil(t, s)
	assert.Equal(t, []string{"file-too-large"}, codes(found))
	assert.Less(t, after.TotalAlloc-before.TotalAlloc, uint64(1<<20))
}

func TestWhatCannotBeReadIsNamed(t *testing.T) {
	dir := t.TempDir()
	for path, code := range map[string]string{dir: "unreadable-file", filepath.Join(dir, "gone.yaml"): "file-not-found"} {
		_, found := spec.Load(spec.NewSources(nil), path)
		require.Equal(t, []string{code}, codes(found))
		assert.Contains(t, found[0].Message, path)
	}
}

func TestNamedFilesAreReadOnceAndKeepTheirPlaces(t *testing.T) {
	reads := 0
	src := spec.NewSources(func(path string) ([]byte, error) {
		reads++
		return windowsEncodings["UTF-16LE"]("\r\n  a: é\r\n\r\n  b: '${{ typo }}'\r\n"), nil
	})
	root, _ := spec.ParseYAML("evals/spec.yaml", []byte("file: prompts/p.md"))
	ref := spec.Text{Value: "prompts/p.md", Node: root.Get("file")}

	text, found := src.Text(ref)
	require.Empty(t, found)
	assert.Equal(t, "\n  a: é\n\n  b: '${{ typo }}'\n", text.Text)
	parsed, found := src.YAML(ref)
	require.Empty(t, found)
	want := spec.Span{File: filepath.FromSlash("evals/prompts/p.md"), Line: 4, Column: 11, EndLine: 4, EndColumn: 15, Excerpt: "  b: '${{ typo }}'"}
	assert.Equal(t, want, within(text, "typo"))
	assert.Equal(t, want, within(parsed.Get("b"), "typo"))
	assert.Equal(t, 1, reads)

	again, _ := spec.SourcesOf(src.Texts()).Text(ref)
	assert.Equal(t, text.Text, again.Text)
}
