package spec

import (
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Span returns the place of the value: a scalar with its quotes, a [list] or {mapping} with its
// brackets, and the first line of an indented one. A value that was left empty has its key's place.
func (n *Node) Span() Span {
	switch {
	case n == nil || n.file == nil:
		return Span{}
	case n.Kind != Scalar:
		return n.file.span(n.offset, n.collectionEnd())
	case n.style == plain && n.Text == "" && n.key != nil:
		return n.key.Span()
	case n.style == singleQuoted || n.style == doubleQuoted:
		return n.file.span(n.offset, quotedEnd(n.file.text, n.offset))
	}
	return n.Within(0, len(n.Text))
}

// KeySpan returns the place of the key under which the node stands, or Span if it has none.
func (n *Node) KeySpan() Span {
	if n != nil && n.key != nil {
		return n.key.Span()
	}
	return n.Span()
}

func (n *Node) collectionEnd() int {
	text := n.file.text
	if strings.HasPrefix(text[n.offset:], "[") || strings.HasPrefix(text[n.offset:], "{") {
		return flowValueEnd(text, n.offset)
	}
	return blockValueEnd(text, n.offset)
}

// Within returns the place in the file of the code points of Text from start up to end.
func (n *Node) Within(start, end int) Span {
	if n == nil || n.file == nil || n.Kind != Scalar {
		return n.Span()
	}
	return n.file.span(n.offsets(start, end))
}

// offsets walks the file's text beside Text. Every style keeps the characters that are not white
// space, in order, so those pair off exactly whatever folding and indentation do between them.
func (n *Node) offsets(start, end int) (from, to int) {
	raw := n.rawText()
	from, to = -1, raw.offset
	index := 0
	for _, want := range strings.TrimRight(n.Text, "\n") {
		if index > start && index >= end {
			break
		}
		at := raw.take(want)
		if index == max(start, 0) {
			from = at
		}
		if index < end {
			to = raw.offset
		}
		index++
	}
	if from < 0 {
		from = raw.offset
	}
	return from, max(from, to)
}

// rawText reads a scalar's characters as they stand in the file.
type rawText struct {
	text   string
	offset int
	style  style
}

func (n *Node) rawText() *rawText {
	raw := &rawText{n.file.text, n.offset, n.style}
	switch n.style {
	case singleQuoted, doubleQuoted:
		raw.offset++
	case block:
		if n.Text != "" {
			_, raw.offset = n.file.line(n.offset)
			raw.offset += leading(raw.text[raw.offset:], " \n")
		}
	}
	return raw
}

// take moves past the character that gave want, and returns where it starts.
func (r *rawText) take(want rune) int {
	for r.offset < len(r.text) {
		at := r.offset
		got, size := r.peek()
		isGap := got == joinedLines || unicode.IsSpace(got)
		if !isGap && unicode.IsSpace(want) {
			return at
		}
		r.offset += size
		if !isGap || got != joinedLines && unicode.IsSpace(want) {
			return at
		}
	}
	return r.offset
}

// joinedLines stands for a backslash at the end of a line, which gives no character.
const joinedLines = -1

// peek returns the next character, with its escape undone as far as telling white space needs, and its size.
func (r *rawText) peek() (rune, int) {
	rest := r.text[r.offset:]
	if r.style == singleQuoted && strings.HasPrefix(rest, "''") {
		return '\'', 2
	}
	if r.style != doubleQuoted || len(rest) < 2 || rest[0] != '\\' {
		return utf8.DecodeRuneInString(rest)
	}
	switch rest[1] {
	case '\n':
		return joinedLines, 2 + leading(rest[2:], " \t")
	case 't', 'n', 'v', 'f', 'r', 'N', '_', 'L', 'P', ' ', '\t':
		return ' ', 2
	case 'x', 'u', 'U':
		size := min(2+2<<strings.IndexByte("xuU", rest[1]), len(rest))
		code, _ := strconv.ParseInt(rest[2:size], 16, 32) // the parser has accepted it
		if isHighSurrogate := code >= 0xD800 && code < 0xDC00; isHighSurrogate {
			size = min(2*size, len(rest))
		}
		return rune(code), size
	}
	return rune(rest[1]), 2
}
