package spec

import (
	"bytes"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// file is a text with its path. Lines end in \n alone.
type file struct {
	path, text string
	lineStarts func() []int // worked out only when something is reported
}

func newFile(path, text string) *file {
	return &file{path: path, text: text, lineStarts: sync.OnceValue(func() (starts []int) {
		offset := 0
		for line := range strings.SplitSeq(text, "\n") {
			starts = append(starts, offset)
			offset += len(line) + 1
		}
		return starts
	})}
}

// cleanText decodes UTF-16 by its byte order mark, drops the mark, and ends every line in \n.
func cleanText(data []byte) string {
	data, _, _ = transform.Bytes(unicode.BOMOverride(transform.Nop), bytes.TrimPrefix(data, []byte("\uFEFF"))) // never fails: it writes U+FFFD
	return strings.ReplaceAll(strings.ReplaceAll(string(data), "\r\n", "\n"), "\r", "\n")
}

// checkEncoding reports the first byte that shows the file not to be UTF-8 text.
func (f *file) checkEncoding() Diagnostics {
	if utf8.ValidString(f.text) && !strings.Contains(f.text, "\x00") {
		return nil
	}
	offset := 0
	for {
		r, size := utf8.DecodeRuneInString(f.text[offset:])
		if r == 0 || r == utf8.RuneError && size == 1 {
			return Diagnostics{f.span(offset, offset+1).
				Errorf("bad-encoding", "the file is not UTF-8 text: it has the byte 0x%02X here", f.text[offset]).
				Hintf("save it as UTF-8")}
		}
		offset += size
	}
}

// line returns the offsets at which the line that holds offset starts and ends.
func (f *file) line(offset int) (start, end int) {
	starts := f.lineStarts()
	number := f.lineNumber(offset)
	if number == len(starts) {
		return starts[number-1], len(f.text)
	}
	return starts[number-1], starts[number] - 1
}

func (f *file) lineNumber(offset int) int {
	number, _ := slices.BinarySearch(f.lineStarts(), offset+1)
	return number
}

// span turns two byte offsets into a Span.
func (f *file) span(start, end int) Span {
	start = min(start, len(f.text))
	end = min(max(start, end), len(f.text))
	lineStart, lineEnd := f.line(start)
	lastLineStart, _ := f.line(end)
	return Span{
		File: f.path, Excerpt: f.text[lineStart:lineEnd],
		Line: f.lineNumber(start), Column: 1 + utf8.RuneCountInString(f.text[lineStart:start]),
		EndLine: f.lineNumber(end), EndColumn: 1 + utf8.RuneCountInString(f.text[lastLineStart:end]),
	}
}
