package spec

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// These functions find where the author of a value meant it to end, which is not always where YAML ends it.

// leading counts the bytes at the start of text that are among chars.
func leading(text, chars string) int { return len(text) - len(strings.TrimLeft(text, chars)) }

func isBlank(c byte) bool { return c == ' ' || c == '\t' || c == '\n' }

func firstLine(text string) string {
	line, _, _ := strings.Cut(text, "\n")
	return line
}

// quotedEnd returns the offset after the YAML string whose quote is at start, or the text's length if it is never closed.
func quotedEnd(text string, start int) int {
	quote := text[start]
	for i := start + 1; i < len(text); i++ {
		switch {
		case quote == '"' && text[i] == '\\', quote == '\'' && strings.HasPrefix(text[i:], "''"):
			i++
		case text[i] == quote:
			return i + 1
		}
	}
	return len(text)
}

// stringEnd returns the offset after a CEL string that opens at start and closes on its line, or 0 if there is none.
func stringEnd(text string, start int) int {
	quote := text[start]
	if quote != '"' && quote != '\'' || !canOpenString(text[:start]) {
		return 0
	}
	for i := start + 1; i < len(text) && text[i] != '\n'; i++ {
		switch text[i] {
		case '\\':
			i++
		case quote:
			return i + 1
		}
	}
	return 0
}

// canOpenString tells a string's quote, which may have a prefix such as r, from an apostrophe, by what comes before it.
func canOpenString(before string) bool {
	last, size := utf8.DecodeLastRuneInString(before)
	if strings.ContainsRune("rRbB", last) {
		last, _ = utf8.DecodeLastRuneInString(before[:len(before)-size])
	}
	return last != '\\' && !unicode.IsLetter(last) && !unicode.IsDigit(last)
}

// isInString reports whether offset lies in a string that opens at or after start.
func isInString(text string, start, offset int) bool {
	for ; start < offset; start++ {
		after := stringEnd(text, start)
		if after > offset {
			return true
		}
		start = max(start, after-1)
	}
	return false
}

// hasOpenTemplate reports whether text ends inside a ${{ }}.
func hasOpenTemplate(text string) bool {
	open := strings.LastIndex(text, "${{")
	return open >= 0 && !strings.Contains(text[open:], "}}")
}

// blockValueEnd returns the end of the value at start: its line, less a comment that follows all its strings and templates.
func blockValueEnd(text string, start int) int {
	end := start
	lastTemplateEnd := start + strings.LastIndex(firstLine(text[start:]), "}}")
	for i := start; i < len(text) && text[i] != '\n'; i++ {
		if text[i] == '#' && i > max(start, lastTemplateEnd) && isBlank(text[i-1]) {
			break
		}
		if after := stringEnd(text, i); after > 0 {
			i = after - 1
		}
		if !isBlank(text[i]) {
			end = i + 1
		}
	}
	return end
}

// flowValueEnd returns the end of the value at start inside [] or {}: the first comma or closing
// bracket outside the value's own strings and brackets. Only a list or a mapping goes on past its line.
func flowValueEnd(text string, start int) int {
	isCollection := text[start] == '[' || text[start] == '{'
	end, depth := start, 0
	for i := start; i < len(text); i++ {
		switch c := text[i]; {
		case c == '\n' && !isCollection, depth == 0 && strings.IndexByte(",]}", c) >= 0:
			return end
		case c == '(' && !isCollection, c == '[', c == '{':
			depth++
		case c == ')' && !isCollection && depth > 0, c == ']', c == '}':
			if depth--; depth == 0 && isCollection {
				return i + 1
			}
		default:
			i = max(i, stringEnd(text, i)-1)
		}
		if !isBlank(text[i]) {
			end = i + 1
		}
	}
	return end
}

// afterDashes returns the offset after the indentation and list dashes of the line at start.
func afterDashes(text string, start int) int {
	for {
		if start += leading(text[start:], " \t"); !strings.HasPrefix(text[start:], "- ") {
			return start
		}
		start++
	}
}
