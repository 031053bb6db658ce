package lsp

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.lsp.dev/jsonrpc2"

	"github.com/evalspec/evalspec/dsl"
	"github.com/evalspec/evalspec/engine"
	"github.com/evalspec/evalspec/spec"
)

func TestAMistakeIsUnderlinedInUTF16WhateverEndsTheLines(t *testing.T) {
	e := newEditor(t, map[string]string{"data.jsonl": records})
	for _, ending := range []string{"\n", "\r\n", "\r"} {
		found := e.check("a.yaml", strings.ReplaceAll(scoring(`size("😀é") == size(input.questoin)`), "\n", ending))
		require.Len(t, found, 1)
		assert.Equal(t, textRange{position{6, 38}, position{6, 46}}, found[0].Range)
		assert.Equal(t, severityError, found[0].Severity)
		assert.Contains(t, found[0].Message, "did you mean `question`")
		assert.Empty(t, e.check("a.yaml", scoring(`input.question != ""`)))
	}
	assert.Equal(t, severityWarning, e.check("a.yaml", head+"evaluators: {}")[0].Severity)
	e.close("a.yaml")
	e.awaitCodes("a.yaml")
}

func TestEveryRecordIsCheckedOnceTypingPauses(t *testing.T) {
	e := newEditor(t, map[string]string{"data.jsonl": records})
	e.edit("a.yaml", strings.Replace(scoring("true"), "data.jsonl", `{path: data.jsonl, where: input.question == ""}`, 1))
	e.awaitCodes("a.yaml", "empty-dataset")
}

func TestASkimFindsNothingThatAFullCheckWouldNot(t *testing.T) {
	compiler, err := engine.New(engine.Options{})
	require.NoError(t, err)
	paths, err := filepath.Glob("../../../../examples/*.yaml")
	require.NoError(t, err)
	require.NotEmpty(t, paths)
	e := newEditor(t, map[string]string{"data.jsonl": records,
		"where.yaml":  strings.Replace(scoring("true"), "data.jsonl", "{path: data.jsonl, where: has(input.note)}\nlimits: {records_per_run: 1}", 1),
		"studio.yaml": strings.Replace(scoring("true"), "data.jsonl", "{studio: {slug: a}}", 1)})
	for _, path := range append(paths, filepath.Join(e.dir, "where.yaml"), filepath.Join(e.dir, "studio.yaml")) {
		_, want := compiler.Check(t.Context(), path, engine.Flags{})
		draft := compiler.Draft(path)
		assert.Subset(t, want, draft.Skim(t.Context(), spec.SourcesOver(nil)), path)
		assert.Equal(t, want, draft.Check(t.Context(), spec.SourcesOver(nil)), path)
	}
}

func TestAnIncludedFileIsCheckedThroughItsSpec(t *testing.T) {
	const good, bad = "evalspec: 1\nlet: {q: input.question}\n", "evalspec: 1\nlet: {q: input.qestion}\n"
	e := newEditor(t, map[string]string{"data.jsonl": records, "common.yaml": bad})
	found := e.check("a.yaml", scoring(`q != ""`)+"include: common.yaml\n")
	require.Len(t, found, 1)
	assert.Equal(t, textRange{position{8, 9}, position{8, 20}}, found[0].Range)
	assert.Contains(t, found[0].Message, "common.yaml:2: ")
	e.check("b.yaml", scoring(`q != ""`)+"include: ./common.yaml\n")
	assert.Equal(t, textRange{position{1, 15}, position{1, 22}}, e.awaitCodes("common.yaml", "unknown-field")[0].Range)

	e.edit("common.yaml", good)
	e.awaitCodes("common.yaml")
	e.awaitCodes("a.yaml")
	e.close("common.yaml") // unsaved
	e.awaitCodes("common.yaml", "unknown-field")
	e.close("a.yaml")
	e.close("b.yaml")
	e.awaitCodes("common.yaml")
}

func TestOtherYAMLIsLeftAlone(t *testing.T) {
	e := newEditor(t, map[string]string{"data.jsonl": records})
	assert.Empty(t, e.complete("ci.yaml", "jobs: [\n‸"))
	e.edit("README.md", "```yaml\nevalspec: 1\n```\n")
	e.check("a.yaml", "evalspec: 1\n")
	e.mutex.Lock()
	assert.Len(t, e.shown, 1)
	e.mutex.Unlock()
	e.edit("a.yaml", "other: 1\n")
	e.awaitCodes("a.yaml")
}

func TestChangedDataIsReadAgain(t *testing.T) {
	e := newEditor(t, map[string]string{"data.jsonl": records})
	text := strings.Replace(scoring(`input.question != ""`), "data.jsonl", `"*.jsonl"`, 1)
	assert.Empty(t, e.check("a.yaml", text))
	e.write("more.jsonl", `{"trace": {"nodes": []}}`)
	assert.Equal(t, []string{"optional-field"}, codesOf(e.check("a.yaml", text)))

	e.write("more.jsonl", "{\"a\": 1}\n{\"a\": \xff\n")
	e.send("textDocument/didSave", e.params("more.jsonl"))
	found := e.await("more.jsonl", func(p publishParams) bool { return len(p.Diagnostics) > 0 })
	assert.Equal(t, 1, found[0].Range.Start.Line)
	require.NoError(t, os.Remove(filepath.Join(e.dir, "more.jsonl")))
	assert.Empty(t, e.check("a.yaml", text))
	e.awaitCodes("more.jsonl")
}

func TestUnchangedDataIsNotTypedAgain(t *testing.T) {
	e := newEditor(t, map[string]string{"data.jsonl": records})
	e.check("a.yaml", scoring("true"))
	path := filepath.Join(e.dir, "data.jsonl")
	info, err := os.Stat(path)
	require.NoError(t, err)
	e.write("data.jsonl", strings.ReplaceAll(records, "question", "QUESTION"))
	require.NoError(t, os.Chtimes(path, info.ModTime(), info.ModTime()))
	assert.Contains(t, e.complete("a.yaml", scoring("input.‸")), "question")
}

func TestASchemaIsReadFromItsBuffer(t *testing.T) {
	e := newEditor(t, map[string]string{"data.jsonl": records, "schema.yaml": "type: object"})
	assert.Empty(t, e.check("a.yaml", strings.Replace(scoring("true"), "data.jsonl", "{path: data.jsonl, schema: schema.yaml}", 1)))
	assert.Empty(t, e.complete("schema.yaml", "required: [note]\n‸"))
	e.awaitCodes("data.jsonl", "schema-mismatch")
}

func TestAFindingAboutTheDataMovesWithItsLine(t *testing.T) {
	e := newEditor(t, nil)
	assert.Equal(t, 1, e.check("a.yaml", scoring("true"))[0].Range.Start.Line)
	assert.Equal(t, 2, e.check("a.yaml", "\n"+scoring("true"))[0].Range.Start.Line)
}

// trapped is an editor whose compiler calls spring for `trap(1)`.
func trapped(t *testing.T, spring func()) *editor {
	trap := dsl.Function{Name: "trap", Overloads: library()["isJSON"].Overloads, CheckConstant: func(int, any) error {
		spring()
		return nil
	}}
	return newEditorWith(t, engine.Options{Functions: []dsl.Function{trap}}, map[string]string{"data.jsonl": records})
}

func TestTheServerOutlivesAPanic(t *testing.T) {
	e := trapped(t, func() { panic("a bug") })
	assert.Equal(t, []string{"internal"}, codesOf(e.check("a.yaml", scoring(`trap("1") && true`))))
	params := e.params("a.yaml")
	params["position"] = position{6, 26}
	_, err := e.conn.Call(t.Context(), "textDocument/completion", params, nil)
	require.ErrorIs(t, err, jsonrpc2.ErrInternal)
	assert.Empty(t, e.check("a.yaml", scoring("true")))
	e.mutex.Lock()
	defer e.mutex.Unlock()
	assert.Contains(t, e.logs[0], "a bug")
}

func TestASlowCompileBlocksNothingAndPublishesNothingStale(t *testing.T) {
	started, release := make(chan struct{}), make(chan struct{})
	e := trapped(t, func() {
		close(started)
		<-release
	})
	e.edit("a.yaml", scoring(`trap("1") && stale`))
	<-started
	assert.Contains(t, e.complete("a.yaml", scoring(`input.‸question != ""`)), "question")
	assert.Empty(t, e.check("b.yaml", scoring("true")))
	close(release)
	assert.Empty(t, e.await("a.yaml", func(publishParams) bool { return true }))
}

func TestBadMessagesAreSurvivedAndExitFollowsShutdown(t *testing.T) {
	e := newEditor(t, nil)
	e.send("textDocument/didOpen", []int{1})
	e.send("$/cancelRequest", map[string]int{"id": 1})
	e.send("textDocument/didOpen", map[string]any{"textDocument": map[string]string{"uri": "untitled:a.yaml", "text": "evalspec: 1"}})
	_, err := e.conn.Call(t.Context(), "textDocument/rename", nil, nil)
	require.ErrorIs(t, err, jsonrpc2.ErrMethodNotFound)
	_, err = e.conn.Call(t.Context(), "shutdown", nil, nil)
	require.NoError(t, err)
	e.send("exit", nil)
	require.NoError(t, <-e.served)

	e = newEditor(t, nil)
	e.send("exit", nil)
	require.ErrorIs(t, <-e.served, ErrNoShutdown)
}

// BenchmarkKeystroke is the time from a change to its diagnostic, with 10,000 records of 1 KB and 10 evaluators.
func BenchmarkKeystroke(b *testing.B) {
	var data strings.Builder
	for i := range 10_000 {
		fmt.Fprintf(&data, `{"id": %d, "question": %q, "trace": {"nodes": [{"name": "plan", "ms": %d}]}}`+"\n", i, strings.Repeat("word ", 200), i)
	}
	e := newEditor(b, map[string]string{"data.jsonl": data.String()})
	var others string
	for i := range 9 {
		others += fmt.Sprintf("  e%d: output.nodes.exists(n, n.ms > %d && tokenF1(n.name, input.question) > 0.5)\n", i, i)
	}
	e.check("a.yaml", scoring("true")+others)
	b.Run("diagnostic", func(b *testing.B) {
		for i := 0; b.Loop(); i++ {
			found := e.check("a.yaml", scoring(fmt.Sprintf("input.q%d == 1", i))+others)
			require.True(b, slices.Equal(codesOf(found), []string{"unknown-field"}))
		}
	})
	b.Run("completion", func(b *testing.B) {
		for b.Loop() {
			require.Contains(b, e.complete("a.yaml", scoring("input.‸")+others), "question")
		}
	})
}
