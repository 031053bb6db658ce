package lsp

import (
	"context"
	"io"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/stretchr/testify/require"
	"go.lsp.dev/jsonrpc2"
	"go.lsp.dev/uri"

	"github.com/evalspec/evalspec/engine"
)

const patience = 30 * time.Second

// editor is a client, with a folder whose name needs escaping in a URI and is no glob.
type editor struct {
	t        testing.TB
	dir      string
	conn     jsonrpc2.Conn
	served   chan error
	texts    map[string]string
	versions int

	mutex   sync.Mutex
	shown   map[string]publishParams // by URI
	logs    []string
	arrived chan struct{}
}

func newEditor(t testing.TB, files map[string]string) *editor {
	return newEditorWith(t, engine.Options{}, files)
}

func newEditorWith(t testing.TB, options engine.Options, files map[string]string) *editor {
	e := &editor{t: t, dir: filepath.Join(t.TempDir(), "été [1] #%20"), served: make(chan error, 1),
		texts: map[string]string{}, shown: map[string]publishParams{}, arrived: make(chan struct{}, 1)}
	require.NoError(t, os.Mkdir(e.dir, 0o777))
	for name, text := range files {
		e.write(name, text)
	}
	compiler, err := engine.New(options)
	require.NoError(t, err)
	serverIn, clientOut := io.Pipe()
	clientIn, serverOut := io.Pipe()
	go func() { e.served <- Serve(t.Context(), compiler, serverIn, serverOut) }()
	t.Cleanup(func() { _, _ = clientOut.Close(), clientIn.Close() })
	e.conn = jsonrpc2.NewConn(jsonrpc2.NewHeaderStream(streams{clientIn, clientOut}))
	e.conn.Go(t.Context(), e.receive)
	_, err = e.conn.Call(t.Context(), "initialize", map[string]any{}, nil)
	require.NoError(t, err)
	return e
}

func (e *editor) receive(_ context.Context, request *jsonrpc2.Request) (any, error) {
	e.mutex.Lock()
	defer e.mutex.Unlock()
	if request.Method() == "window/logMessage" {
		e.logs = append(e.logs, string(request.Params()))
		return nil, nil
	}
	var params publishParams
	err := json.Unmarshal(request.Params(), &params)
	e.shown[params.URI] = params
	select {
	case e.arrived <- struct{}{}:
	default:
	}
	return nil, err
}

func (e *editor) write(name, text string) {
	require.NoError(e.t, os.WriteFile(filepath.Join(e.dir, name), []byte(text), 0o666))
}

func (e *editor) uri(name string) string { return uri.File(filepath.Join(e.dir, name)).String() }

func (e *editor) params(name string) map[string]any {
	return map[string]any{"textDocument": map[string]any{"uri": e.uri(name), "version": e.versions, "text": e.texts[name]}}
}

func (e *editor) send(method string, params any) {
	require.NoError(e.t, e.conn.Notify(e.t.Context(), method, params))
}

// edit opens a document or changes it.
func (e *editor) edit(name, text string) {
	_, isOpen := e.texts[name]
	e.texts[name] = text
	e.versions++
	if !isOpen {
		e.send("textDocument/didOpen", e.params(name))
		return
	}
	e.send("textDocument/didChange", map[string]any{
		"textDocument":   map[string]any{"uri": e.uri(name), "version": e.versions},
		"contentChanges": []any{map[string]any{"text": text}},
	})
}

func (e *editor) close(name string) {
	e.send("textDocument/didClose", e.params(name))
	delete(e.texts, name)
}

func (e *editor) await(name string, accept func(publishParams) bool) []diagnostic {
	e.t.Helper()
	for timeout := time.After(patience); ; {
		e.mutex.Lock()
		shown, came := e.shown[e.uri(name)]
		e.mutex.Unlock()
		if came && accept(shown) {
			return shown.Diagnostics
		}
		select {
		case <-e.arrived:
		case <-timeout:
			require.FailNow(e.t, "the diagnostics never came", "%s has %+v", name, shown)
		}
	}
}

// check edits a spec, and returns the first diagnostics of that version.
func (e *editor) check(name, text string) []diagnostic {
	e.t.Helper()
	e.edit(name, text)
	return e.await(name, func(p publishParams) bool { return p.Version != nil && *p.Version == e.versions })
}

// awaitCodes waits until a file has just these diagnostics.
func (e *editor) awaitCodes(name string, codes ...string) []diagnostic {
	e.t.Helper()
	return e.await(name, func(p publishParams) bool {
		return strings.Join(codesOf(p.Diagnostics), " ") == strings.Join(codes, " ")
	})
}

func codesOf(found []diagnostic) (codes []string) {
	for _, d := range found {
		codes = append(codes, d.Code)
	}
	return codes
}

// ask edits a document, and makes a request at the ‸ in its text.
func (e *editor) ask(method, name, text string, result any) {
	e.t.Helper()
	before, after, _ := strings.Cut(text, "‸")
	e.edit(name, before+after)
	params := e.params(name)
	params["position"] = positionOf(before, len(before))
	_, err := e.conn.Call(e.t.Context(), method, params, result)
	require.NoError(e.t, err, text)
}

func (e *editor) complete(name, text string) map[string]completionItem {
	e.t.Helper()
	var items []completionItem
	e.ask("textDocument/completion", name, text, &items)
	byLabel := map[string]completionItem{}
	for _, item := range items {
		byLabel[item.Label] = item
	}
	return byLabel
}

// accept returns the document as it is once an item is chosen.
func (e *editor) accept(name string, item completionItem) string {
	text, edit := e.texts[name], item.TextEdit
	return text[:offsetOf(text, edit.Range.Start)] + edit.NewText + text[offsetOf(text, edit.Range.End):]
}

const records = `{"question": "Où?", "Best Answer": "Paris", "it's: \"a\" #1": "x", "note": "n", "trace": {"nodes": [{"name": "plan", "ms": 5}]}}
{"question": "Qui?", "Best Answer": "Marie", "it's: \"a\" #1": "y", "trace": {"nodes": []}}
`

const head = "evalspec: 1\ndataset: data.jsonl\ntask:\n  recorded: input.trace\n"

// scoring is a spec whose line 6, counted from 0, has this scorer from character 12 on.
func scoring(scorer string) string {
	return head + "evaluators:\n  right:\n    scorer: " + scorer + "\n    goal: {gte: 1}\n"
}
