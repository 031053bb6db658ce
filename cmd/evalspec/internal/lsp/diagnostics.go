package lsp

import (
	"cmp"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"go.lsp.dev/uri"

	"github.com/evalspec/evalspec/spec"
)

// publish sends the diagnostics of each file for which they have changed, and those of the spec that was just checked.
func (s *server) publish(checked string) {
	all := map[string][]diagnostic{}
	for _, specPath := range slices.Sorted(maps.Keys(s.watches)) {
		if w := s.watches[specPath]; !s.isIncluded(w) {
			for path, found := range w.found {
				known := all[path] // from another spec that reads the file
				all[path] = append(known, slices.DeleteFunc(slices.Clone(found), func(d diagnostic) bool { return slices.Contains(known, d) })...)
			}
		}
	}
	paths := slices.AppendSeq(slices.AppendSeq([]string{checked}, maps.Keys(all)), maps.Keys(s.published))
	slices.Sort(paths)
	for _, path := range slices.Compact(paths) {
		if path == "" || path != checked && slices.Equal(all[path], s.published[path]) {
			continue
		}
		params := publishParams{URI: uri.File(path).String(), Diagnostics: all[path]}
		if d := s.documents[path]; d != nil {
			params.URI = d.uri
			if path == checked {
				params.Version = &d.version
			}
		}
		s.notify("textDocument/publishDiagnostics", params)
	}
	s.published = all
}

// convert sorts a spec's findings by file. The spec also gets the first error of each other file,
// since an editor may show nothing of a file that is not open.
func convert(found spec.Diagnostics, specPath string, texts map[string]string) map[string][]diagnostic {
	byPath, lines, mentioned := map[string][]diagnostic{}, map[string][]string{}, map[string]bool{specPath: true}
	for _, d := range found {
		path := filepath.Clean(cmp.Or(d.File, specPath))
		if text, known := texts[filepath.ToSlash(path)]; known && lines[path] == nil {
			lines[path] = strings.Split(text, "\n")
		}
		converted := diagnostic{rangeOf(d.Span, lines[path]), severityError, d.Code, "evalspec", strings.TrimSpace(d.Message + "\n" + d.Hint)}
		if d.Severity == spec.Warning {
			converted.Severity = severityWarning
		}
		byPath[path] = append(byPath[path], converted)
		if d.Severity == spec.Error && !mentioned[path] {
			mentioned[path] = true
			name := filepath.Base(path)
			converted.Range = mention(texts[filepath.ToSlash(specPath)], name)
			if d.Line > 0 {
				name = fmt.Sprintf("%s:%d", name, d.Line)
			}
			converted.Message = name + ": " + converted.Message
			byPath[specPath] = append(byPath[specPath], converted)
		}
	}
	return byPath
}

// mention is where a text first has a file's name, else its first line.
func mention(text, name string) textRange {
	start := strings.Index(text, name)
	if start < 0 {
		return textRange{End: position{Line: 1}}
	}
	return textRange{positionOf(text, start), positionOf(text, start+len(name))}
}

// rangeOf takes a span with no end to the end of its line. A data file's lines are not at hand.
func rangeOf(span spec.Span, lines []string) textRange {
	at := func(line, column int) position {
		p := position{max(line-1, 0), max(column-1, 0)}
		text := span.Excerpt
		if p.Line < len(lines) {
			text = lines[p.Line]
		}
		if runes := []rune(text); p.Character <= len(runes) {
			p.Character = units(runes[:p.Character])
		}
		return p
	}
	start := at(span.Line, span.Column)
	if span.EndLine == 0 {
		return textRange{start, position{Line: start.Line + 1}}
	}
	return textRange{start, at(span.EndLine, span.EndColumn)}
}
