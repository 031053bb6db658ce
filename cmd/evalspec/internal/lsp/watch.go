package lsp

import (
	"context"
	"path/filepath"
	"slices"
	"time"

	"github.com/evalspec/evalspec/engine"
	"github.com/evalspec/evalspec/spec"
)

// pause is how long typing must stop before every record is checked.
const pause = 300 * time.Millisecond

// watch keeps the diagnostics of an open spec up to date.
type watch struct {
	path  string
	draft *engine.Draft
	// turn lets one skim run at a time, so that keystrokes cannot pile them up.
	turn chan struct{}
	// cancel drops the check that is under way.
	cancel context.CancelFunc

	// What follows is from the last check. While stale, the spec may have come to read other files.
	stale    bool
	texts    map[string]string
	included []string
	found    map[string][]diagnostic // by path
}

func (w *watch) reads(path string) bool {
	_, read := w.texts[filepath.ToSlash(path)]
	return read || path == w.path
}

func (w *watch) mayRead(path string) bool { return w.stale || w.reads(path) }

func (w *watch) includes(path string) bool { return slices.Contains(w.included, path) }

// isIncluded tells an included file that has an `evalspec` key from a spec. In a cycle, both are specs.
func (s *server) isIncluded(w *watch) bool {
	for _, other := range s.watches {
		if other.includes(w.path) && !w.includes(other.path) {
			return true
		}
	}
	return false
}

func (s *server) setWatched(path string, isSpec bool) {
	switch w := s.watches[path]; {
	case isSpec && w == nil:
		s.watches[path] = &watch{path: path, draft: s.engine.Draft(path), turn: make(chan struct{}, 1), cancel: func() {}}
	case !isSpec && w != nil:
		w.cancel()
		delete(s.watches, path)
		s.publish("")
	}
}

func (s *server) recheckAll() {
	for _, w := range s.watches {
		s.recheck(w)
	}
}

// recheck skims the spec at once, and checks every record if nothing changes for a while.
func (s *server) recheck(w *watch) {
	w.cancel()
	ctx, cancel := context.WithCancel(s.ctx)
	w.cancel, w.stale = cancel, true
	buffers := s.buffers()
	go func() {
		select {
		case w.turn <- struct{}{}:
		case <-ctx.Done():
			return
		}
		s.check(ctx, w, buffers, w.draft.Skim)
		<-w.turn
		select {
		case <-time.After(pause):
			s.check(ctx, w, buffers, w.draft.Check)
		case <-ctx.Done():
		}
	}()
}

func (s *server) check(ctx context.Context, w *watch, buffers map[string]string, compile func(context.Context, *spec.Sources) spec.Diagnostics) {
	sources := spec.SourcesOver(buffers)
	var found spec.Diagnostics
	if !s.survive(func() { found = compile(ctx, sources) }) {
		found.Add(spec.Span{File: w.path}.Errorf("internal", "evalspec failed while checking this spec").Hintf("the server's log has the details"))
	}
	texts := sources.Texts()
	byPath := convert(found, w.path, texts)
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if ctx.Err() == nil {
		w.stale, w.texts, w.included, w.found = false, texts, sources.Included(), byPath
		s.publish(w.path)
	}
}
