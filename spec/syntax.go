package spec

import (
	"fmt"
	"regexp"
	"strings"
	"sync"
)

// leadingKey matches a key with its colon.
var leadingKey = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(?:"[^"]*" *:[ \t]*|(?:'[^']*'|<<|[\pL\pN_$][^\s"'(){}\[\],?]*?(?: [\pL\pN_]+)*?) *:(?:[ \t]+|$))`)
})

// mendSyntax reports a syntax error by its cause, and returns whether the draft can now be read further.
func (d *draft) mendSyntax(e syntaxError) bool {
	text := d.file.text
	switch {
	case strings.Contains(e.problem, "max depth"):
		d.add(tooDeep(d.file, e.context))
		return false
	case !d.maskQuestions && strings.Contains(text, "?"):
		d.maskQuestions = true
		return true
	case d.mendTabs(e.offset):
		return true
	case strings.HasPrefix(e.problem, "unknown anchor") && d.mendAlias(e.offset):
		return true
	case strings.Contains(e.problem, "escape") || strings.Contains(e.problem, "hexdecimal"):
		if d.mendEscape(e) {
			return true
		}
	default:
		if d.mendValue(e) {
			return true
		}
	}
	mistake := d.explain(e)
	if last := len(d.list) - 1; last < 0 || d.list[last].Line != mistake.Line { // else it is the last one, mended wrongly
		d.add(mistake)
	}
	return false
}

var (
	aliasPattern  = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^\*([\w-]+)[ \t]*(?:$|[\n,\]}#])`) })
	anchorPattern = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`[\s\[{,]&([\w-]+)`) })
)

func (d *draft) mendAlias(offset int) bool {
	match := aliasPattern().FindStringSubmatch(d.file.text[offset:])
	if match == nil {
		end := blockValueEnd(d.file.text, offset)
		return d.mendUnquoted(mask{start: offset, end: end}, "yaml-syntax", "YAML reads a leading `*` as an alias")
	}
	var anchors []string
	for _, anchor := range anchorPattern().FindAllStringSubmatch(d.file.text[:offset], mostFindings) {
		anchors = append(anchors, anchor[1])
	}
	name, hint := match[1], Suggest(match[1], anchors)
	if hint == "" {
		hint = fmt.Sprintf("mark a value above with `&%s`, or put this in quotes if it is text", brief(name))
	}
	end := offset + 1 + len(name)
	return d.mend(mask{offset, end, true}, d.file.span(offset, end).Errorf("yaml-alias", "no anchor `&%s` comes before this alias", brief(name)).Hintf("%s", hint))
}

func (d *draft) mendEscape(e syntaxError) bool {
	text := d.file.text
	slash := strings.LastIndexByte(text[:min(e.offset+1, len(text))], '\\')
	if slash < e.context {
		return false
	}
	escape := string([]rune(text[slash:min(slash+5, len(text))] + " ")[:2])
	return d.mend(mask{e.context + 1, quotedEnd(text, e.context) - 1, true}, d.file.span(slash, slash+len(escape)).
		Errorf("yaml-escape", "inside double quotes, YAML reads `%s` as an escape, and this one is not valid", escape).
		Hintf(`use single quotes, which keep backslashes, or write \\ for each`))
}

// mendValue finds the unquoted value in which the parser failed, and names what in it YAML took for its own.
func (d *draft) mendValue(e syntaxError) bool {
	text := d.file.text
	if e.inFlow && e.context < len(text) && strings.IndexByte("[{", text[e.context]) >= 0 {
		end := flowValueEnd(text, e.context)
		if hash := strings.Index(text[e.context:end], " #"); end < e.offset && hash >= 0 {
			e.offset = e.context + hash // a comment swallowed the closing bracket
		}
	}
	if e.inFlow && strings.HasPrefix(text[e.context:], "!") {
		e.offset = e.context // the tag may have swallowed the closing bracket
	}
	start, end := d.valueAround(e)
	if _, isQuoteOpen := d.openQuoteBefore(e.offset); isQuoteOpen || start >= end || start > e.offset || e.offset > end {
		return false
	}
	value, m := text[start:end], mask{start: start, end: end}
	switch first := value[0]; {
	case first == '!':
		return d.mendTag(start, end)
	case strings.HasPrefix(value, "{{"):
		return d.mendBraces(start, end)
	case first == '"' || first == '\'':
		closed := quotedEnd(text, start)
		if closed >= end || e.inFlow && strings.Contains(value, ": ") {
			return false
		}
		m.refuse = value[len(value)-1] == first // quotes inside quotes: are the outer ones part of the text?
		return d.mendUnquoted(m, "yaml-quote", "YAML ends a value that starts with a quote at the closing quote, and more follows it here")
	case first == '[' || first == '{':
		return flowValueEnd(text, start) < end &&
			d.mendUnquoted(m, "yaml-flow", fmt.Sprintf("YAML ends a value that starts with `%c` at the closing bracket, and more follows it here", first))
	case strings.IndexByte("*&@`%|>,", first) >= 0, strings.HasPrefix(value, "- "):
		return d.mendUnquoted(m, "yaml-syntax", fmt.Sprintf("YAML does not let a value without quotes start with `%c`", first))
	case e.inFlow && strings.Contains(value, "${{"):
		return d.mendUnquoted(m, "yaml-flow", templateCause)
	case strings.Contains(value, ": ") || strings.HasSuffix(value, ":"):
		if m.refuse = e.inFlow && !strings.Contains(value, "?"); m.refuse {
			return d.mend(m, d.file.span(start, end).Errorf("yaml-mapping", colonCause).Hintf("put a comma before the next key, or %s", quoteHint(value)))
		}
		if d.continuesValue(start) {
			return d.mend(m, d.file.span(start, end).Errorf("yaml-mapping", colonCause).Hintf(blockHint))
		}
		return d.mendUnquoted(m, "yaml-mapping", colonCause)
	case e.inFlow && strings.Contains(value, " #"):
		return d.mendUnquoted(m, "yaml-comment", commentCause)
	case e.inFlow && strings.ContainsAny(value, "[]{}"):
		if strings.HasSuffix(strings.TrimRight(text[:start], " "), "{") { // it stands where a key does
			return d.mend(m, d.file.span(start, end).Errorf("yaml-syntax", "this is not `key: value`").Hintf("put `: ` after the key"))
		}
		return d.mendUnquoted(m, "yaml-flow", "inside `[]` or `{}`, YAML reads the brackets of a value as its own")
	}
	return false
}

// continuesValue reports whether the text at start is a later line of a value that began above.
func (d *draft) continuesValue(start int) bool {
	before := strings.TrimRight(d.file.text[:start], " ")
	return strings.HasSuffix(before, "\n") && !strings.HasSuffix(before, ":\n")
}

// valueAround returns the value on the line of an error that holds it, or failing that the next one.
func (d *draft) valueAround(e syntaxError) (start, end int) {
	start, lineEnd := d.file.line(e.offset)
	text := d.file.text[:lineEnd]
	start = afterDashes(text, start)
	for {
		start += len(leadingKey().FindString(text[start:]))
		start += len(anchorBefore(text[start:]))
		if !e.inFlow {
			return start, blockValueEnd(text, start)
		}
		if skipped := leading(text[start:], " \t,[]{}"); skipped > 0 {
			start += skipped
			continue
		}
		if start == len(text) {
			return start, start
		}
		if end = flowValueEnd(text, start); end > e.offset || end == start {
			return start, end
		}
		start = end
	}
}

// anchorBefore returns the anchor, with its spaces, that text starts with.
func anchorBefore(text string) string {
	if !strings.HasPrefix(text, "&") {
		return ""
	}
	name, _, hasValue := strings.Cut(text, " ")
	if !hasValue || len(name) < 2 || name[1] == '&' {
		return ""
	}
	return text[:len(name)+leading(text[len(name):], " ")]
}
