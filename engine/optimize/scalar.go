package optimize

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/evalspec/evalspec/engine/internal/plan"
	"github.com/evalspec/evalspec/spec"
	"github.com/evalspec/evalspec/spec/value"
)

// setParam returns a spec's text with a new value for a param that is written in it. Of the ways to spell the
// value, the param's own style first, it takes one after which the spec reads as before but for that param.
func setParam(frozen plan.Frozen, d *document, name string, v any) (string, error) {
	root := parseSpec(frozen, d.text)
	entries := root.Get("system").Get("params").Entries
	entry := entries[slices.IndexFunc(entries, func(e spec.Entry) bool { return e.Key.Text == name })]
	want, _ := root.Value().(map[string]any)
	system, _ := want["system"].(map[string]any)
	params, _ := system["params"].(map[string]any)
	params[name] = v
	for _, text := range respell(d.text, entry, v, d.newline()) {
		if value.Equal(parseSpec(frozen, text).Value(), want) {
			return text, nil
		}
	}
	at := entry.Key.Span()
	return "", fmt.Errorf("%s:%d: `%s` cannot be changed alone, as an anchor shares it with another place; write its value out in each", at.File, at.Line, name)
}

// respell lists the texts that may have v in the place of an entry's value.
func respell(text string, entry spec.Entry, v any, newline string) (texts []string) {
	// The colon, comments, an anchor and a tag stand between a key and its value.
	const between = `^[ \t]*:(?:\s|#[^\r\n]*)*(?:[&!]\S*\s+)*`
	start := endOf(text, entry.Key.Span())
	start += len(regexp.MustCompile(between).FindString(text[start:]))
	before, rest := text[:start], text[start:]

	after := text[max(start, endOf(text, entry.Value.Span())):]
	if alias := regexp.MustCompile(`^\*[^\s,\]}]+`).FindString(rest); alias != "" {
		after = rest[len(alias):]
	}
	newText, isText := v.(string)
	if header := regexp.MustCompile(`^[|>][-+\d]*`).FindString(rest); header != "" {
		comment := restOfLine(rest[len(header):])
		if entry.Value.Text == "" {
			after = rest[len(header):]
		}
		after = after[len(restOfLine(after)):]
		for _, block := range blocks(header, comment, rest[len(header)+len(comment):], newText, entry.Key.Span().Column) {
			texts = append(texts, before+strings.ReplaceAll(block, "\n", newline)+after)
		}
		after = comment + after
	}
	switch {
	case !isText:
		encoded, _ := value.Encode(v) // it is finite
		return []string{before + string(encoded) + after}
	case strings.ContainsFunc(newText, func(r rune) bool { return !unicode.IsPrint(r) }):
	case strings.HasPrefix(rest, "'"):
		texts = append(texts, before+"'"+strings.ReplaceAll(newText, "'", "''")+"'"+after)
	case !strings.HasPrefix(rest, `"`):
		texts = append(texts, before+newText+after)
	}
	return append(texts, before+strconv.Quote(newText)+after) // YAML has all of Go's escapes
}

// blocks spells a text as block scalars that are indented like an old body: under the old header, then under others.
func blocks(header, comment, body, text string, keyColumn int) (spellings []string) {
	indent := strings.Repeat(" ", keyColumn+1)
	if old := regexp.MustCompile(`[\r\n]( +)\S`).FindStringSubmatch(body); old != nil && len(old[1]) >= keyColumn {
		indent = old[1]
	}
	style := header[:1]
	for _, header := range []string{header, style, style + "-", "|", "|-"} {
		lines := strings.TrimSuffix(text, "\n")
		if header[0] == '>' { // folding takes one line break from each run of them
			lines = regexp.MustCompile(`\n+`).ReplaceAllString(lines, "$0\n")
		}
		spelling := header + comment
		for line := range strings.SplitSeq(lines, "\n") {
			if spelling += "\n"; line != "" {
				spelling += indent + line
			}
		}
		spellings = append(spellings, spelling)
	}
	return spellings
}

func restOfLine(text string) string {
	if end := strings.IndexAny(text, "\r\n"); end >= 0 {
		return text[:end]
	}
	return text
}

// endOf is the offset at which a span ends, in a text with any line endings.
func endOf(text string, span spec.Span) (offset int) {
	for range span.EndLine - 1 {
		if offset += len(restOfLine(text[offset:])); strings.HasPrefix(text[offset:], "\r\n") {
			offset++
		}
		offset++
	}
	for range span.EndColumn - 1 {
		_, size := utf8.DecodeRuneInString(text[offset:])
		offset += size
	}
	return offset
}
