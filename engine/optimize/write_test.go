package optimize

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	"github.com/evalspec/evalspec/engine/internal/plan"
	"github.com/evalspec/evalspec/spec"
)

func specWith(params string) string {
	return "# é\nevalspec: 1\nmetadata: {shared: &shared old}\nsystem:\n  params:\n" + params +
		"\n    other: 'x'   # stays\ndataset: {records: [{a: 1}]}\ntask: {recorded: input.a}\nevaluators: {}\n"
}

// saved puts files on the disk, and gives what a plan of eval.yaml would remember of them.
func saved(t *testing.T, files map[string]string) plan.Frozen {
	frozen := plan.Frozen{Path: "eval.yaml", Dir: t.TempDir(), Sources: map[string]string{}}
	for name, text := range files {
		require.NoError(t, os.WriteFile(filepath.Join(frozen.Dir, name), []byte(text), 0o640))
		node, _ := spec.SourcesOf(files).Text(spec.Text{Node: spec.TextNode(".", name)})
		frozen.Sources[name] = node.Text
	}
	return frozen
}

func onDisk(t *testing.T, frozen plan.Frozen, name string) string {
	text, err := os.ReadFile(filepath.Join(frozen.Dir, name))
	require.NoError(t, err)
	return string(text)
}

var savings = map[string]func(string) string{
	"plain":        func(text string) string { return text },
	"CRLF and BOM": func(text string) string { return "\uFEFF" + strings.ReplaceAll(text, "\n", "\r\n") },
	"UTF-16": func(text string) string {
		text, _ = unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text)
		return text
	},
}

var spellings = []struct {
	before string
	v      any
	after  string
}{
	{"    p: old   # why", "né", "    p: né   # why"},
	{"    p: old # why", "a: b", `    p: "a: b" # why`},
	{"    p: old", "12", `    p: "12"`},
	{"    p: old", "", `    p: ""`},
	{"    p: two\n      lines", "a\nb", `    p: "a\nb"`},
	{"    'p':   'it''s'", "that's", "    'p':   'that''s'"},
	{`    p: "é\"d"`, "new", `    p: "new"`},
	{"    p: # above\n      !!str &unused old", "new", "    p: # above\n      !!str &unused new"},
	{"    p: *shared # alias", "new", "    p: new # alias"},
	{"    p: 0.50 # t", 1.0, "    p: 1.0 # t"},
	{"    p: false", true, "    p: true"},
	{"    p: | # why\n        one\n\n        two  \n\n    # next", "a\n\n  b\n", "    p: | # why\n        a\n\n          b\n\n    # next"},
	{"    p: |\n      one", "a\n# b", "    p: |-\n      a\n      # b"},
	{"    p: >-\n      one\n      two", "a\nb", "    p: >-\n      a\n\n      b"},
	{"    p: | # why\n      one", " indented\nfirst", `    p: " indented\nfirst" # why`},
	{"    p: |", "a\n", "    p: |\n      a"},
}

func TestWritingAParamChangesNoOtherByte(t *testing.T) {
	for saving, save := range savings {
		for _, c := range spellings {
			frozen := saved(t, map[string]string{"eval.yaml": save(specWith(c.before))})
			written, err := writeParams(frozen, map[string]any{"other": "x"}, map[string]any{"p": c.v, "other": "x"})
			require.NoError(t, err, c.before)
			assert.Equal(t, []string{"eval.yaml"}, written)
			assert.Equal(t, save(specWith(c.after)), onDisk(t, frozen, "eval.yaml"), saving)
		}
	}
}

func TestSeveralParamsAreWrittenTogether(t *testing.T) {
	for _, save := range savings {
		text := "evalspec: 1\nsystem: {params: {a: x, b: 1, c: {file: c.md}}}\ndataset: d.jsonl\ntask: {recorded: input.a}\nevaluators: {}"
		frozen := saved(t, map[string]string{"eval.yaml": save(text), "c.md": save("old\n")})
		written, err := writeParams(frozen, nil, map[string]any{"a": "y, z", "b": int64(2), "c": "new\nlines\n"})
		require.NoError(t, err)
		assert.Equal(t, []string{"eval.yaml", "c.md"}, written)
		assert.Equal(t, save(strings.Replace(text, "a: x, b: 1", `a: "y, z", b: 2`, 1)), onDisk(t, frozen, "eval.yaml"))
		assert.Equal(t, save("new\nlines\n"), onDisk(t, frozen, "c.md"))
	}
}

func TestAWriteThatWouldChangeMoreIsRefused(t *testing.T) {
	for params, message := range map[string]string{
		"    p: &both old\n    q: *both":               "an anchor shares it",
		"    p: {file: c.md}\n    q: {file: ./c.md}\n": "for more than `p`",
		"    p: {file: c.md}":                          "c.md has changed since the search began",
	} {
		frozen := saved(t, map[string]string{"eval.yaml": specWith(params), "c.md": "edited meanwhile"})
		frozen.Sources["c.md"] = "old"
		_, err := writeParams(frozen, nil, map[string]any{"p": "new", "other": "new"})
		require.ErrorContains(t, err, message)
		assert.Equal(t, specWith(params), onDisk(t, frozen, "eval.yaml"))
		assert.Equal(t, "edited meanwhile", onDisk(t, frozen, "c.md"))
	}
}

func FuzzAnyTextCanBeWrittenInAnyStyle(f *testing.F) {
	for i, text := range []string{"a\n\n\n", "\t", "- a", "a #b", "\u2028", "---\n", "null", " ", "\n", "${{ x }}", "a\u0085b", "*x", "😀\x7f", "'", "a\n b\nc"} {
		f.Add(text, uint8(i))
		f.Add(text, uint8(11))
	}
	f.Fuzz(func(t *testing.T, text string, style uint8) {
		text, _ = fit(Tunable{Type: plan.TunesText}, strings.ToValidUTF8(text, "")).(string)
		frozen := plan.Frozen{Path: "eval.yaml", Sources: map[string]string{}}
		before := specWith(spellings[int(style)%len(spellings)].before)
		after, err := setParam(frozen, &document{text: before, original: before}, "p", text)
		require.NoError(t, err)
		assert.Equal(t, text, parseSpec(frozen, after).Get("system").Get("params").Get("p").Value())
		assert.True(t, strings.HasSuffix(after, before[strings.Index(before, "\n    other"):]))
	})
}
