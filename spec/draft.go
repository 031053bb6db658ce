package spec

import (
	"slices"
	"strings"
	"unicode/utf8"
)

// draft is a file with the mends that let YAML read past its mistakes.
//
// A mend masks the characters of a value that mean something to YAML. Each becomes one of Unicode's
// noncharacters, which keeps every column, and is put back when the node is built.
type draft struct {
	findings
	file          *file
	masks         []mask
	indents       map[int]int // spaces to put for the leading white space of a line, by the line's offset
	maskQuestions bool        // yaml.v3 refuses the ? in `{q: Why?}`, which YAML allows
	anyMasked     bool
}

type mask struct {
	start, end int
	refuse     bool // the value's meaning is not known, so it is left out
}

const (
	// lineSeparators are text to YAML 1.2, JSON and editors, but end a line for yaml.v3.
	lineSeparators = "\u0085\u2028\u2029"
	firstMask      = '\uFDD0'
)

var maskable = []rune("!\"#%&'*,-:>?@[\\]`{|}" + lineSeparators)

// mend reports a mistake and masks its value. It does nothing, and returns false, if that was tried already.
func (d *draft) mend(m mask, mistake Diagnostic) bool {
	if m.start >= m.end || d.isFull() || slices.ContainsFunc(d.masks, func(old mask) bool { return old.start <= m.start && m.end <= old.end }) {
		return false
	}
	if _, continues := d.maskAt(m.start); !continues {
		d.add(mistake)
	}
	d.masks = append(d.masks, m)
	return true
}

func (d *draft) maskAt(offset int) (mask, bool) {
	for _, m := range d.masks {
		if m.start <= offset && offset < m.end {
			return m, true
		}
	}
	return mask{}, false
}

// render returns the text for the parser.
func (d *draft) render() string {
	text := d.file.text
	d.anyMasked = len(d.masks) > 0 || d.maskQuestions || strings.ContainsAny(text, lineSeparators)
	if !d.anyMasked && len(d.indents) == 0 {
		return text
	}
	var out strings.Builder
	previous, skipTo := '\n', 0 // the last character other than a space
	for offset, r := range text {
		if previous == '\n' {
			if width, ok := d.indents[offset]; ok {
				out.WriteString(strings.Repeat(" ", width))
				skipTo = offset + leading(text[offset:], " \t")
			}
		}
		if offset < skipTo {
			continue
		}
		if index := slices.Index(maskable, r); index >= 0 && d.isMasked(offset, r, previous) {
			out.WriteRune(firstMask + rune(index))
		} else {
			out.WriteRune(r)
		}
		if r != ' ' {
			previous = r
		}
	}
	return out.String()
}

func (d *draft) isMasked(offset int, r, previous rune) bool {
	_, masked := d.maskAt(offset)
	return masked || r >= utf8.RuneSelf || r == '?' && d.maskQuestions && previous != '\n'
}

func (d *draft) unmask(text string) string {
	if !d.anyMasked {
		return text
	}
	return strings.Map(func(r rune) rune {
		if index := int(r - firstMask); index >= 0 && index < len(maskable) {
			return maskable[index]
		}
		return r
	}, text)
}

// cursor turns the parser's lines and columns into offsets in the file. Reading forward costs one pass in all.
type cursor struct {
	draft                           *draft
	line, lineStart, column, offset int
}

func (d *draft) cursor() *cursor { return &cursor{draft: d, line: 1} }

func (c *cursor) seek(line, column int) int {
	text := c.draft.file.text
	if line < c.line {
		*c = *c.draft.cursor()
	}
	for ; c.line < line; c.line++ {
		c.lineStart = min(c.offset+len(firstLine(text[c.offset:]))+1, len(text))
		c.offset, c.column = c.lineStart, 0
	}
	if c.column == 0 || column < c.column {
		c.offset, c.column = c.lineStart, 1
		if width, ok := c.draft.indents[c.lineStart]; ok {
			c.offset, c.column = c.lineStart+leading(text[c.lineStart:], " \t"), width+1
		}
	}
	for ; c.column < column && c.offset < len(text) && text[c.offset] != '\n'; c.column++ {
		_, size := utf8.DecodeRuneInString(text[c.offset:])
		c.offset += size
	}
	return c.offset
}

// checkCharacters reports the first character that YAML does not allow in a file.
func (f *file) checkCharacters() Diagnostics {
	offset := strings.IndexFunc(f.text, func(r rune) bool {
		return r < ' ' && r != '\n' && r != '\t' || r >= 0x7F && r < 0xA0 && r != 0x85 || r == 0xFFFE || r == 0xFFFF
	})
	if offset < 0 {
		return nil
	}
	r, size := utf8.DecodeRuneInString(f.text[offset:])
	return Diagnostics{f.span(offset, offset+size).Errorf("yaml-syntax", "YAML does not allow the control character %U", r).
		Hintf(`remove it, or write it as \u%04X inside double quotes`, r)}
}
