package report

import (
	"fmt"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/evalspec/evalspec/spec/value"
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

// escapeInJSON does the same for compact JSON, whose meaning it keeps.
func escapeInJSON(text string) string {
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

// clip cuts text to a number of characters.
func clip(text string, most int) string {
	seen := 0
	for i := range text {
		if seen == most {
			return text[:i] + "…"
		}
		seen++
	}
	return text
}

// spell writes users' JSON for a reader.
func spell(v any) string {
	encoded, err := value.Encode(v)
	if err != nil {
		return fmt.Sprint(v)
	}
	return string(encoded)
}

// some joins the first few items of a total, and counts the rest.
func some(items []string, most, total int) string {
	shown := items[:min(most, len(items))]
	if total > len(shown) {
		return strings.Join(shown, ", ") + " and " + whole(total-len(shown)) + " more"
	}
	return strings.Join(shown, ", ")
}
