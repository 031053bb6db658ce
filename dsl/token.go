package dsl

import (
	"slices"
	"strings"
	"unicode"
)

// span is a stretch of source, in code points.
type span struct{ start, end int }

// token is a word, a string or one sign. cel-go's parser tells where a node's operator starts but
// not where the node ends, nor where a template does; tokens fill that in.
type token struct {
	span
	text     string
	unclosed bool // a string that lacks its closing quote
	partner  int  // the index of the matching bracket, else the token's own
}

// nextToken returns the first token from at onwards. Its text is empty at the end of the source.
func nextToken(text []rune, at int) token {
	for at < len(text) && unicode.IsSpace(text[at]) {
		at++
	}
	t := token{span: span{at, at}}
	advanceWhile := func(accept func(rune) bool) {
		for t.end < len(text) && accept(text[t.end]) {
			t.end++
		}
	}
	switch {
	case at == len(text):
	case hasPrefixAt(text, at, "//"):
		advanceWhile(func(r rune) bool { return r != '\n' })
	case isQuote(text[at]):
		t.end, t.unclosed = stringEnd(text, at, text[at] == '`')
	case isDigit(text[at]) || text[at] == '.' && at+1 < len(text) && isDigit(text[at+1]):
		advanceWhile(func(r rune) bool {
			inside := t.end+1 < len(text) && isDigit(text[t.end+1])
			return isWordRune(r) || inside && (r == '.' || (r == '-' || r == '+') && unicode.ToLower(text[t.end-1]) == 'e')
		})
	case isWordRune(text[at]):
		advanceWhile(isWordRune)
		prefix := strings.ToLower(string(text[at:t.end]))
		if t.end < len(text) && isQuote(text[t.end]) && slices.Contains([]string{"r", "b", "br", "rb"}, prefix) {
			t.end, t.unclosed = stringEnd(text, t.end, prefix != "b")
		}
	case strings.ContainsRune("=!<>", text[at]):
		t.end++
		advanceWhile(func(r rune) bool { return r == '=' || r == '>' && text[at] == '=' })
	case hasPrefixAt(text, at, "&&") || hasPrefixAt(text, at, "||"):
		t.end += 2
	default:
		t.end++
	}
	t.text = string(text[t.start:t.end])
	return t
}

func stringEnd(text []rune, at int, raw bool) (end int, unclosed bool) {
	quote := string(text[at])
	if triple := strings.Repeat(quote, 3); hasPrefixAt(text, at, triple) {
		quote = triple
	}
	for end = at + len(quote); end < len(text) && (len(quote) == 3 || text[end] != '\n'); end++ {
		if hasPrefixAt(text, end, quote) {
			return end + len(quote), false
		}
		if text[end] == '\\' && !raw {
			end++
		}
	}
	return min(end, len(text)), true
}

// tokenize returns the tokens other than comments, and how deep their brackets nest.
func tokenize(text []rune) (tokens []token, depth int) {
	var open []int
	for t := nextToken(text, 0); t.text != ""; t = nextToken(text, t.end) {
		t.partner = len(tokens)
		switch {
		case t.isComment():
			continue
		case t.opens():
			open = append(open, len(tokens))
			depth = max(depth, len(open))
		case len(open) > 0 && t.text == closerOf(tokens[open[len(open)-1]].text):
			t.partner, open = open[len(open)-1], open[:len(open)-1]
			tokens[t.partner].partner = len(tokens)
		}
		tokens = append(tokens, t)
	}
	return tokens, depth
}

func (t token) isComment() bool { return strings.HasPrefix(t.text, "//") }

func (t token) opens() bool { return closerOf(t.text) != "" }

func closerOf(bracket string) string {
	switch bracket {
	case "(":
		return ")"
	case "[":
		return "]"
	case "{":
		return "}"
	}
	return ""
}

func hasPrefixAt(text []rune, at int, ascii string) bool {
	for i := range len(ascii) {
		if at+i >= len(text) || text[at+i] != rune(ascii[i]) {
			return false
		}
	}
	return true
}

func isQuote(r rune) bool { return r == '"' || r == '\'' || r == '`' }

func isDigit(r rune) bool { return '0' <= r && r <= '9' }

func isWordRune(r rune) bool {
	return r == '_' || isDigit(r) || 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z'
}

func isIdentifier(name string) bool {
	return name != "" && !isDigit(rune(name[0])) && !strings.ContainsFunc(name, func(r rune) bool { return !isWordRune(r) })
}
