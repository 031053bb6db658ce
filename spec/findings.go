package spec

import (
	"strings"
	"unicode/utf8"
)

// These bound the report on a file that is wrong throughout.
const mostFindings, mostWarnings = 200, 20

// findings collects the diagnostics of one stage, each once: aliases can reach a place many times.
type findings struct {
	list     Diagnostics
	seen     map[finding]bool
	warnings int
}

type finding struct {
	file         string
	line, column int
	what         string
}

func (f *findings) add(d Diagnostic) {
	key := finding{d.File, d.Line, d.Column, d.Code}
	if d.Code == "missing-key" { // several can be missing from one place
		key.what = d.Message
	}
	if d.Severity == Warning {
		f.warnings++
	}
	if f.isFull() || f.seen[key] || d.Severity == Warning && f.warnings > mostWarnings {
		return
	}
	if f.seen == nil {
		f.seen = map[finding]bool{}
	}
	f.seen[key] = true
	if f.list.Add(d); len(f.list) == mostFindings {
		f.list.Add(Span{File: d.File}.Errorf("too-many-mistakes", "checking stopped after %d mistakes", mostFindings).
			Hintf("fix these and check again"))
	}
}

func (f *findings) isFull() bool { return len(f.list) > mostFindings }

// brief cuts users' text to a length that suits a message.
func brief(text string) string {
	const mostChars = 40
	line, _, more := strings.Cut(text, "\n")
	if utf8.RuneCountInString(line) > mostChars {
		line, more = string([]rune(line)[:mostChars]), true
	}
	if more {
		return line + "…"
	}
	return line
}
