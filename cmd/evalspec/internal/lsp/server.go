// Package lsp is the language server: the compiler's diagnostics, completion and hover, for editors.
package lsp

import (
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"runtime/debug"
	"sync"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"go.lsp.dev/jsonrpc2"
	"go.lsp.dev/uri"

	"github.com/evalspec/evalspec/engine"
)

// ErrNoShutdown is what Serve gives when the client leaves without asking it to shut down.
var ErrNoShutdown = errors.New("the editor left without a shutdown request")

type server struct {
	ctx    context.Context
	engine *engine.Engine
	conn   jsonrpc2.Conn
	exit   context.CancelFunc

	// mutex guards what follows and each watch. It is never held during a compile.
	mutex     sync.Mutex
	documents map[string]*document // by path, as are the next two
	watches   map[string]*watch
	published map[string][]diagnostic
	shutDown  bool
}

// streams leaves closing to whoever owns them.
type streams struct {
	io.Reader
	io.Writer
}

func (streams) Close() error { return nil }

// Serve speaks the Language Server Protocol until the client leaves or ctx ends.
func Serve(ctx context.Context, e *engine.Engine, in io.Reader, out io.Writer) error {
	s := &server{engine: e, documents: map[string]*document{}, watches: map[string]*watch{}, published: map[string][]diagnostic{}}
	s.ctx, s.exit = context.WithCancel(ctx)
	defer s.exit()
	s.conn = jsonrpc2.NewConn(jsonrpc2.NewHeaderStream(streams{in, out}))
	s.conn.Go(s.ctx, s.handle)
	select {
	case <-s.ctx.Done():
	case <-s.conn.Done():
	}
	if err := errors.Join(ctx.Err(), s.conn.Err()); err != nil {
		return err
	}
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if !s.shutDown {
		return ErrNoShutdown
	}
	return nil
}

// handle keeps the connection alive through a bad notification or a panic, either of which jsonrpc2 would end it for.
func (s *server) handle(ctx context.Context, request *jsonrpc2.Request) (result any, err error) {
	if !s.survive(func() { result, err = s.dispatch(ctx, request) }) {
		err = jsonrpc2.ErrInternal
	}
	if !request.IsCall() {
		return nil, nil
	}
	return result, err
}

func (s *server) dispatch(ctx context.Context, request *jsonrpc2.Request) (any, error) {
	switch request.Method() {
	case "initialize":
		return jsontext.Value(initializeResult), nil
	case "shutdown":
		s.mutex.Lock()
		defer s.mutex.Unlock()
		s.shutDown = true
		return nil, nil
	case "exit":
		s.exit()
		return nil, nil
	case "textDocument/didOpen":
		return withDocument(request, s.opened)
	case "textDocument/didChange":
		return withDocument(request, s.changed)
	case "textDocument/didSave":
		return withDocument(request, s.saved)
	case "textDocument/didClose":
		return withDocument(request, s.closed)
	case "textDocument/completion":
		return withDocument(request, func(path string, params *documentParams) any { return s.cursorAt(ctx, path, params).complete() })
	case "textDocument/hover":
		return withDocument(request, func(path string, params *documentParams) any { return s.cursorAt(ctx, path, params).hover() })
	}
	return nil, jsonrpc2.ErrMethodNotFound
}

// withDocument passes over a document that is not a file, such as an old revision in a diff.
func withDocument(request *jsonrpc2.Request, serve func(path string, params *documentParams) any) (any, error) {
	var params documentParams
	// An editor's buffer can hold half of a surrogate pair.
	if err := json.Unmarshal(request.Params(), &params, jsontext.AllowInvalidUTF8(true)); err != nil {
		return nil, jsonrpc2.NewError(jsonrpc2.InvalidParams, err.Error())
	}
	location, err := uri.Parse(params.TextDocument.URI)
	if err != nil {
		return nil, jsonrpc2.NewError(jsonrpc2.InvalidParams, err.Error())
	}
	if !location.IsFile() {
		return nil, nil
	}
	return serve(filepath.Clean(location.FsPath()), &params), nil
}

// survive reports a panic to the editor's log, and whether there was none.
func (s *server) survive(work func()) (survived bool) {
	defer func() {
		if cause := recover(); cause != nil {
			s.notify("window/logMessage", logParams{severityError, fmt.Sprintf("internal error: %v\n%s", cause, debug.Stack())})
		}
	}()
	work()
	return true
}

func (s *server) notify(method string, params any) {
	// A message may quote bytes of a file that is not UTF-8.
	encoded, _ := json.Marshal(params, jsontext.AllowInvalidUTF8(true)) // the messages are plain structs
	_ = s.conn.Notify(s.ctx, method, jsontext.Value(encoded))           // a failed write ends Serve
}
