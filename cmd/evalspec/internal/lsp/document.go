package lsp

import (
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf16"

	"github.com/evalspec/evalspec/spec"
)

// document is a buffer of the editor. Its lines end in \n alone, as the compiler's do.
type document struct {
	uri     string // as the editor spells it
	version int
	text    string
}

func (s *server) opened(path string, params *documentParams) any {
	s.store(path, params, params.TextDocument.Text)
	return s.saved(path, params) // a spec may have sought it in vain
}

func (s *server) changed(path string, params *documentParams) any {
	if changes := params.ContentChanges; len(changes) > 0 {
		s.store(path, params, changes[len(changes)-1].Text)
	}
	return nil
}

func (s *server) store(path string, params *documentParams, text string) {
	text = strings.ReplaceAll(strings.ReplaceAll(text, "\r\n", "\n"), "\r", "\n")
	isSpec := slices.Contains([]string{".yaml", ".yml", ".json"}, strings.ToLower(filepath.Ext(path))) && spec.IsSpec([]byte(text))
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.documents[path] = &document{params.TextDocument.URI, params.TextDocument.Version, text}
	s.setWatched(path, isSpec)
	for _, w := range s.watches {
		if w.mayRead(path) {
			s.recheck(w)
		}
	}
}

// saved checks every spec again, since any file can be data.
func (s *server) saved(string, *documentParams) any {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.recheckAll()
	return nil
}

func (s *server) closed(path string, _ *documentParams) any {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.setWatched(path, false)
	delete(s.documents, path)
	s.recheckAll()
	return nil
}

// buffers returns the texts of the documents, by path.
func (s *server) buffers() map[string]string {
	texts := make(map[string]string, len(s.documents))
	for path, d := range s.documents {
		texts[path] = d.text
	}
	return texts
}

// lineAt returns a line, counted from 0, and its offset. Past the last line it gives an empty one.
func lineAt(text string, number int) (line string, offset int) {
	for line := range strings.Lines(text) {
		if number--; number < 0 {
			return strings.TrimSuffix(line, "\n"), offset
		}
		offset += len(line)
	}
	return "", offset
}

// offsetOf takes a position past the end of its line for that end.
func offsetOf(text string, at position) int {
	line, start := lineAt(text, at.Line)
	for offset, r := range line {
		if at.Character -= utf16.RuneLen(r); at.Character < 0 {
			return start + offset
		}
	}
	return start + len(line)
}

func positionOf(text string, offset int) position {
	start := strings.LastIndexByte(text[:offset], '\n') + 1
	return position{strings.Count(text[:start], "\n"), units([]rune(text[start:offset]))}
}

func units(text []rune) int { return len(utf16.Encode(text)) }
