// Package printable keeps users' text from steering the terminal or the CI log that it is written to.
package printable

import (
	"fmt"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/mattn/go-runewidth"
)

// Escape makes any text safe to print as one line of a terminal or a CI log. Control characters, marks that
// reorder text, and the prefixes that CI runners obey as commands are spelled out as escapes.
func Escape(text string) string {
	var out strings.Builder
	blank := true
	for i, r := range text {
		rest := text[i:]
		switch {
		case r == utf8.RuneError && !strings.HasPrefix(rest, string(utf8.RuneError)),
			blank && strings.HasPrefix(rest, "::"), startsLogCommand(rest):
			fmt.Fprintf(&out, `\x%02x`, text[i])
		case isControl(r):
			out.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		default:
			out.WriteRune(r)
		}
		blank = blank && unicode.IsSpace(r)
	}
	return out.String()
}

// EscapeInJSON does the same for compact JSON, whose meaning it keeps.
func EscapeInJSON(text string) string {
	var out strings.Builder
	for i, r := range text {
		if isControl(r) || startsLogCommand(text[i:]) {
			fmt.Fprintf(&out, `\u%04x`, r)
		} else {
			out.WriteRune(r)
		}
	}
	return out.String()
}

func isControl(r rune) bool {
	return unicode.IsControl(r) || r > unicode.MaxLatin1 && unicode.In(r, unicode.Bidi_Control, unicode.Zl, unicode.Zp)
}

// startsLogCommand knows the commands that GitHub's and Azure's runners obey anywhere in a line.
func startsLogCommand(text string) bool {
	return strings.HasPrefix(text, "##[") || strings.HasPrefix(text, "##vso[")
}

// Width counts a terminal's cells. It does not follow the locale, as the library's default does, so that a report is the same on every machine.
func Width(text string) int {
	return (&runewidth.Condition{StrictEmojiNeutral: true}).StringWidth(text)
}
