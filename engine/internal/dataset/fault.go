package dataset

import (
	"bytes"
	"errors"
	"io"
	"slices"
	"strconv"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/evalspec/evalspec/engine/internal/limits"
	"github.com/evalspec/evalspec/spec"
	"github.com/evalspec/evalspec/spec/value"
)

// flaw is a mistake in the data whose place only the caller knows.
type flaw struct{ cause, fix string }

func (f *flaw) Error() string { return f.cause }

// explainJSON says why the record that starts at a place could not be read.
func explainJSON(json []byte, start spec.Span, err error) spec.Diagnostic {
	syntax, ok := errors.AsType[*jsontext.SyntacticError](err)
	if !ok {
		if errors.Is(err, value.ErrTooDeep) {
			return start.Errorf(codeTooLarge, "%v", err).Hintf("flatten the record")
		}
		return start.Errorf(codeRecord, "%v", err)
	}
	offset := min(int(syntax.ByteOffset), len(json))
	place, rest := placeIn(json, offset, start), json[offset:]
	if r, size := utf8.DecodeRune(rest); r == utf8.RuneError && size == 1 {
		return notUTF8(place, rest[0])
	}
	if errors.Is(err, jsontext.ErrDuplicateName) {
		return place.Errorf(codeSyntax, "the key %s is given twice", quote(syntax.JSONPointer.LastToken())).Hintf("remove one")
	}
	return place.Errorf(codeSyntax, "invalid JSON: %v", syntax.Err).Hintf("%s", syntaxHint(err, rest))
}

func syntaxHint(err error, rest []byte) string {
	rest = bytes.TrimLeft(rest, jsonSpace)
	startsWith := func(prefixes ...string) bool {
		return slices.ContainsFunc(prefixes, func(prefix string) bool { return bytes.HasPrefix(rest, []byte(prefix)) })
	}
	switch {
	case errors.Is(err, io.ErrUnexpectedEOF):
		return `the record is cut short; in JSON Lines it must be on one line, with \n for a line break in a string`
	case errors.Is(err, errTrailing):
		return "put one record on each line, with no comma after it"
	case startsWith("NaN", "Infinity", "-Infinity"):
		return "JSON has no NaN or Infinity; write null"
	case startsWith("'", "True", "False", "None"):
		return "this looks like Python; JSON has double quotes, true, false and null, as json.dumps writes"
	case startsWith("#", "//", "/*"):
		return "JSON has no comments; remove it"
	case startsWith(","):
		return "JSON allows a comma only between two values"
	case startsWith("“", "”"):
		return `use straight quotes (")`
	}
	return "check the quotes, commas and backslashes here"
}

// placeIn returns the place of an offset into a record.
func placeIn(json []byte, offset int, start spec.Span) spec.Span {
	const longestExcerpt = 2000
	lineStart := bytes.LastIndexByte(json[:offset], '\n') + 1
	place := lineOf(start.File, start.Line+countLines(json[:offset]))
	place.Column += utf8.RuneCount(json[lineStart:offset])
	if line, _, _ := bytes.Cut(json[lineStart:], []byte("\n")); len(line) <= longestExcerpt {
		place.Excerpt = string(bytes.ToValidUTF8(bytes.TrimRight(line, "\r"), []byte("\uFFFD")))
	}
	return place
}

func notUTF8(place spec.Span, b byte) spec.Diagnostic {
	return place.Errorf(codeEncoding, "the byte 0x%02X is not UTF-8; the file may be in Windows-1252 or another old encoding", b).
		Hintf(saveAsUTF8)
}

// quote shows users' text in a message: escaped, and cut if it is long.
func quote(text string) string {
	const longest = 60
	if short := limits.Cut(text, longest); len(short) < len(text) {
		return strconv.Quote(short + "…")
	}
	return strconv.Quote(text)
}
