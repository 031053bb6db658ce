package dataset

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/evalspec/evalspec/spec"
	"github.com/evalspec/evalspec/spec/value"
)

// files maps names to contents.
type files map[string]string

// write moves to a new folder that holds the files.
func write(t testing.TB, contents files) {
	t.Helper()
	t.Chdir(t.TempDir())
	for name, content := range contents {
		require.NoError(t, os.MkdirAll(filepath.Dir(name), 0o755))
		require.NoError(t, os.WriteFile(name, []byte(content), 0o644))
	}
}

// datasetOf reads the keys of `dataset`, as if they began the file spec.yaml.
func datasetOf(t testing.TB, keys string) *spec.Dataset {
	t.Helper()
	node, found := spec.ParseYAML("spec.yaml", []byte(keys))
	require.Empty(t, found)
	text := func(n *spec.Node) spec.Text {
		if n == nil {
			return spec.Text{}
		}
		return spec.Text{Value: n.Text, Node: n}
	}
	d := &spec.Dataset{
		Node: node, Records: node.Get("records"), Schema: node.Get("schema"),
		ID: text(node.Get("id")), Sheet: text(node.Get("sheet")), GroupBy: text(node.Get("group_by")),
	}
	if path := node.Get("path"); path != nil && path.Kind == spec.List {
		for _, item := range path.Items {
			d.Paths = append(d.Paths, text(item))
		}
	} else if path != nil {
		d.Paths = []spec.Text{text(path)}
	}
	return d
}

func open(t testing.TB, keys string) (*Set, spec.Diagnostics) {
	t.Helper()
	return Open(t.Context(), datasetOf(t, keys), spec.NewSources(nil))
}

func mustOpen(t testing.TB, keys string) *Set {
	t.Helper()
	set, found := open(t, keys)
	require.False(t, found.HasErrors(), messages(found))
	return set
}

// openFile opens a dataset of one new file, with any more keys.
func openFile(t testing.TB, name, content string, keys ...string) (*Set, spec.Diagnostics) {
	t.Helper()
	write(t, files{name: content})
	return open(t, "path: "+name+"\n"+strings.Join(keys, "\n"))
}

func mustOpenFile(t testing.TB, name, content string, keys ...string) *Set {
	t.Helper()
	set, found := openFile(t, name, content, keys...)
	require.False(t, found.HasErrors(), messages(found))
	return set
}

func messages(found spec.Diagnostics) string {
	var lines []string
	for _, finding := range found {
		lines = append(lines, finding.String())
	}
	return strings.Join(lines, "\n")
}

// recordsOf returns each record as compact JSON with sorted keys, having checked that every way to read a set agrees.
func recordsOf(t testing.TB, set *Set) []string {
	t.Helper()
	visited := make([]string, set.Len())
	require.NoError(t, set.Visit(t.Context(), func(index int, record any) error {
		encoded, err := value.Encode(record)
		visited[index] = string(encoded)
		return err
	}))
	var kept [][]byte
	for input, err := range set.Inputs(t.Context()) {
		require.NoError(t, err)
		require.Equal(t, len(kept), input.Index)
		require.Equal(t, set.Entries()[input.Index].ID, input.ID)
		require.Equal(t, len(visited[input.Index]), set.Entries()[input.Index].Size, visited[input.Index])
		require.NotContains(t, string(input.JSON), "\n")
		kept = append(kept, input.JSON)
	}
	require.Len(t, kept, set.Len())
	for i, json := range kept {
		require.Equal(t, visited[i], canonical(t, json))
	}
	return visited
}

func canonical(t require.TestingT, json []byte) string {
	decoded, err := value.Decode(json)
	require.NoError(t, err, string(json))
	encoded, err := value.Encode(decoded)
	require.NoError(t, err)
	return string(encoded)
}

func idsOf(set *Set) (ids []string) {
	for _, entry := range set.Entries() {
		ids = append(ids, entry.ID)
	}
	return ids
}

// requireError asserts that there is exactly one finding, an error that holds want.
func requireError(t *testing.T, found spec.Diagnostics, want string) {
	t.Helper()
	require.Len(t, found, 1, messages(found))
	require.Equal(t, spec.Error, found[0].Severity)
	require.Contains(t, messages(found), want)
}
