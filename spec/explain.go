package spec

import (
	"fmt"
	"regexp"
	"strings"
	"sync"
)

// misplacedNoBreakSpace finds one in a line's indentation, after its dash or after its key.
var misplacedNoBreakSpace = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^ *(?:- )?(?:-|[\w.-]+:)?\x{a0}`) })

// explain puts an error that cannot be mended in plain words.
func (d *draft) explain(e syntaxError) Diagnostic {
	text := d.file.text
	at := func(offset int, message, hint string) Diagnostic {
		return d.file.span(offset, blockValueEnd(text, offset)).Errorf("yaml-syntax", "%s", message).Hintf("%s", hint)
	}
	lineStart, _ := d.file.line(e.offset)
	first := lineStart + leading(text[lineStart:], " \t")
	isAtKey := e.offset == first || e.offset < first+len(leadingKey().FindString(firstLine(text[first:])))
	quote, isQuoteOpen := d.openQuoteBefore(e.offset)
	for _, offset := range []int{e.offset, e.context} {
		start, end := d.file.line(max(offset, 0))
		if before := misplacedNoBreakSpace().FindString(text[start:end]); before != "" {
			return at(start+len(before)-len("\u00a0"), "this is a no-break space, as in text copied from a web page, and YAML needs a plain one",
				"replace each in the file with an ordinary space")
		}
	}
	switch {
	case e.problem == "found unexpected end of stream", e.problem == "found unexpected document indicator":
		return at(e.context, "this quote is never closed", "add the closing quote")
	case strings.HasPrefix(e.problem, "did not find expected ','"):
		closing := e.problem[len(e.problem)-2:][:1]
		if e.context < lineStart {
			return at(e.context, "this bracket is not closed, or a comma is missing inside it",
				fmt.Sprintf("YAML expected `,` or `%s` on line %d", closing, d.file.lineNumber(e.offset)))
		}
		return at(e.offset, fmt.Sprintf("YAML expected `,` or `%s` here", closing), "add it, or put the value in quotes")
	case e.problem == "did not find expected node content":
		return at(e.offset, "YAML expected a value here", "add the value, or remove the extra comma or bracket")
	case e.problem == "could not find expected ':'":
		return at(e.context, "this line is neither `key: value` nor a list item", "put `: ` after a key, with the space; indent a line that continues a value")
	case isQuoteOpen:
		return at(quote, "this quote is not closed on its line", "add the closing quote")
	case !e.inFlow && isAtKey && e.offset < len(text):
		return at(first, "this line does not fit under the lines above",
			"line it up with the keys or dashes that it belongs with; the key above it needs `: ` and, to hold keys, no value of its own")
	}
	return at(e.offset, "YAML cannot read this: "+e.problem, "check the indentation, and put text that has special characters in quotes")
}

// openQuoteBefore finds a value whose quote opens above the line of offset and is closed only by a quote on that line.
func (d *draft) openQuoteBefore(offset int) (int, bool) {
	text := d.file.text
	lineStart, _ := d.file.line(offset)
	for _, mark := range []string{`"`, "'"} {
		quote := strings.LastIndex(text[:lineStart], mark)
		if quote >= 2 && (text[quote-2:quote] == ": " || text[quote-2:quote] == "- ") && strings.Contains(firstLine(text[lineStart:]), mark) {
			return quote, true
		}
	}
	return 0, false
}
