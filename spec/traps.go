package spec

import (
	"regexp"
	"strings"
	"sync"

	"gopkg.in/yaml.v3"
)

// These are the traps that YAML reads without complaint, as something other than what was meant.

const (
	tagCause      = "YAML reads a leading `!` as a tag, not as part of the value"
	colonCause    = "YAML reads `: ` as the start of a mapping, not as part of the value"
	commentCause  = "YAML reads ` #` as the start of a comment, which cuts the value short"
	commaCause    = "inside `[]` or `{}`, YAML ends a value at a comma"
	templateCause = "inside `[]` or `{}`, YAML reads the braces of `${{ }}` as its own"
	bracesCause   = "YAML reads `{{ }}` as a mapping inside a mapping"

	blockHint = "write `|-` after the key, and the whole value indented on the lines below"
)

// quoteHint shows a value in the quotes that keep it whole.
func quoteHint(text string) string {
	const longestShown = 100
	switch {
	case len(text) > longestShown || strings.Contains(text, "\n"):
		return blockHint
	case strings.Contains(text, "'") && !strings.ContainsAny(text, `"\`):
		return `put the value in quotes: "` + text + `"`
	}
	return "put the value in quotes: '" + strings.ReplaceAll(text, "'", "''") + "'"
}

// mendUnquoted reports a value that needed quotes, and reads on as if it had them.
func (d *draft) mendUnquoted(m mask, code, cause string) bool {
	return d.mend(m, d.file.span(m.start, m.end).Errorf(code, "%s", cause).Hintf("%s", quoteHint(d.file.text[m.start:m.end])))
}

// realTag matches what was meant as a tag, such as `!include a.yaml`, and not as CEL's `not`.
var realTag = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(!!(str|int|float|bool|null|map|seq|set|omap|binary|timestamp|python\S+)\b|![\w/]+ +[\w./"'\[{][^ ]*$)`)
})

func (d *draft) mendTag(start, end int) bool {
	if !realTag().MatchString(d.file.text[start:end]) {
		return d.mendUnquoted(mask{start: start, end: end}, "yaml-tag", tagCause)
	}
	return d.mend(mask{start, end, true}, unsupportedTag(d.file, start))
}

func unsupportedTag(f *file, start int) Diagnostic {
	tag, _, _ := strings.Cut(firstLine(f.text[start:]), " ")
	return f.span(start, start+len(tag)).Errorf("yaml-tag", "the YAML tag `%s` is not supported", brief(tag)).
		Hintf("remove it; other files are read with `include`, `{file: ...}` and `dataset`")
}

func (b *builder) valueEnd(start int) int {
	if b.inFlow {
		return flowValueEnd(b.draft.file.text, start)
	}
	return blockValueEnd(b.draft.file.text, start)
}

func (b *builder) tagTrap(y *yaml.Node, n *Node) {
	isIndented := y.Kind != yaml.ScalarNode && y.Style&yaml.FlowStyle == 0 || y.Style&(yaml.LiteralStyle|yaml.FoldedStyle) != 0
	if isIndented || !b.draft.mendTag(n.offset, b.valueEnd(n.offset)) {
		b.add(unsupportedTag(n.file, n.offset))
	}
}

// cutShortTrap looks at what ends a plain scalar.
func (b *builder) cutShortTrap(n *Node) {
	text := n.file.text
	end := n.offset + len(n.Text)
	if !strings.HasPrefix(text[n.offset:], n.Text) {
		_, end = n.offsets(0, len(n.Text))
	}
	next := end + leading(text[end:], " \t")
	if next == len(text) {
		return
	}
	switch text[next] {
	case '#':
		b.commentTrap(n, end, next)
	case ':':
		if hasOpenTemplate(n.Text) {
			b.draft.mendUnquoted(mask{start: n.offset, end: b.valueEnd(n.offset)}, "yaml-mapping", colonCause)
		}
	case ',':
		const longestCall = 512 // bounds the search from each of many values on a line
		if b.inFlow && strings.Count(n.Text, "(") > strings.Count(n.Text, ")") {
			meant := text[n.offset:flowValueEnd(text[:min(next+longestCall, len(text))], n.offset)]
			if len(meant) > len(n.Text) && strings.Count(meant, "(") == strings.Count(meant, ")") {
				b.draft.mendUnquoted(mask{start: n.offset, end: n.offset + len(meant)}, "yaml-flow", commaCause)
			}
		}
	}
}

func (b *builder) commentTrap(n *Node, end, hash int) {
	text := n.file.text
	comment := firstLine(text[hash:])
	isAttached := len(comment) > 1 && !isBlank(comment[1]) && hash == end+1
	lastLine := n.offset + strings.LastIndexByte(text[n.offset:hash], '\n') + 1
	switch {
	case hasOpenTemplate(n.Text), isInString(text, lastLine, hash), isAttached && n.Text != "" && strings.Contains(comment, "${{"):
		b.draft.mendUnquoted(mask{start: n.offset, end: b.valueEnd(lastLine)}, "yaml-comment", commentCause)
	case isAttached && b.warnings < mostWarnings && (n.Text == "" || strings.Contains(n.Text, " ") || leading(comment[1:], "0123456789") > 0):
		b.add(n.file.span(hash, hash+len(comment)).Warnf("yaml-comment", "YAML reads `%s` as a comment, not as part of the value", brief(comment)).
			Hintf("%s; if it is a comment, put a space after the `#`", quoteHint(strings.TrimSpace(text[n.offset:hash+len(comment)]))))
	}
}

// colonTraps finds `{gte:0.8}`, in which YAML takes it all for a key, and keeps the key alone.
func (b *builder) colonTraps(entries []Entry) {
	for i, entry := range entries {
		name, rest, hasColon := strings.Cut(entry.Key.Text, ":")
		isName := name != "" && strings.Trim(name, "_abcdefghijklmnopqrstuvwxyz") == "" && !strings.HasPrefix(rest, "//")
		if !hasColon || !isName || entry.Key.mended || b.isFull() || bareKeyEnd(entry) == 0 {
			continue
		}
		b.add(entry.Key.Span().Errorf("yaml-syntax", "YAML needs a space after the colon of a key").Hintf("write `%s: %s`", brief(name), brief(rest)))
		key := *entry.Key
		key.Text = name
		entries[i] = Entry{&key, refuse(entry.Value)}
	}
}

// commaTraps finds `{q: Hello, world}`, in which YAML takes `world` for a key with no value.
func (b *builder) commaTraps(entries []Entry) {
	for i := 0; i < len(entries); i++ {
		key, cut := entries[i].Key, entries[i].Value
		if !cut.IsPlain() || cut.Text == "" || cut.offset < key.offset { // the last is an alias
			continue
		}
		end := 0
		for ; i+1 < len(entries) && bareKeyEnd(entries[i+1]) > cut.offset; i++ {
			end = bareKeyEnd(entries[i+1])
		}
		if end > 0 {
			b.draft.mendUnquoted(mask{start: cut.offset, end: end}, "yaml-flow", commaCause)
		}
	}
}

// bareKeyEnd returns where a key ends if no colon follows it, else 0.
func bareKeyEnd(entry Entry) int {
	if !entry.Key.IsPlain() || !entry.Value.IsPlain() || entry.Value.Text != "" {
		return 0
	}
	text := entry.Key.file.text
	_, end := entry.Key.offsets(0, len(entry.Key.Text))
	if strings.HasPrefix(text[skipBlanks(text, end):], ":") {
		return 0
	}
	return end
}

// keyTrap handles a list or a mapping in the place of a key, which is most often another tool's `{{ name }}`.
func (b *builder) keyTrap(mapping, key *Node) {
	if !strings.HasPrefix(mapping.file.text[mapping.offset:], "{{") || !b.draft.mendBraces(mapping.offset, mapping.collectionEnd()) {
		b.add(key.Span().Errorf("yaml-key", "a key must be text, but this is %s", describe(key)).Hintf("put it in quotes"))
	}
}

func (d *draft) mendBraces(start, end int) bool {
	return d.mend(mask{start, end, true}, d.file.span(start, end).Errorf("yaml-flow", bracesCause).
		Hintf("a template is written ${{ input.name }}; for plain text, %s", quoteHint(d.file.text[start:end])))
}
