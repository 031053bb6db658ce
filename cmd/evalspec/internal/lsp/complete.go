package lsp

import (
	"fmt"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/evalspec/evalspec/dsl"
	"github.com/evalspec/evalspec/spec"
)

func (c *cursor) complete() []completionItem {
	var items []completionItem
	at := c.site()
	if at != nil {
		items = c.completeWords(at)
	}
	if at == nil || !at.isKey && items == nil {
		items = c.completeNames(c.choice(at))
	}
	for i := range items {
		items[i].SortText = fmt.Sprintf("%05d", i) // keys as the schema has them, and values before functions
	}
	return items
}

func (c *cursor) completeWords(at *site) (items []completionItem) {
	before, after, _ := strings.Cut(at.scalar.Text, marker)
	start, end := c.back(utf8.RuneCountInString(before)), c.offset
	if strings.HasPrefix(c.rest(), after) {
		end += len(after)
	}
	hasColon := strings.HasPrefix(strings.TrimLeft(c.text[end:], `"' `), ":")
	for _, w := range at.words() {
		if at.node.Get(w.text) != nil || at.parent == nil && c.isIncluded && !spec.IsIncludable(w.text) {
			continue
		}
		text := w.text
		if w.kind == kindKey && !hasColon && at.scalar.Quote() == 0 {
			text += ": "
		}
		items = append(items, completionItem{Label: w.text, Kind: w.kind, Documentation: markdown(w.doc), TextEdit: c.replacing(start, end, text)})
	}
	return items
}

func (c *cursor) completeNames(at choice) (items []completionItem) {
	kinds := map[dsl.NameKind]itemKind{dsl.VariableName: kindVariable, dsl.FieldName: kindField, dsl.FunctionName: kindFunction, dsl.MethodName: kindMethod}
	for _, name := range at.Names {
		item := completionItem{Label: name.Text, Kind: kinds[name.Kind], Detail: summary(name), Documentation: markdown(documentation(name))}
		start, end, text := c.back(at.offset-at.Start), c.offset, name.Text
		if after := string(at.text[at.offset:at.End]); strings.HasPrefix(c.rest(), after) {
			end += len(after)
		}
		switch before := c.text[:start]; {
		case at.Quote != 0:
			text = escape(name.Text, at.Quote, at.node)
		case name.Kind != dsl.FieldName || dsl.IsIdentifier(name.Text):
		case strings.HasSuffix(before, ".?"):
			start -= len(".?")
			item.FilterText, text = ".?"+name.Text, "[?"+quoted(name.Text, at.node)+"]"
		case strings.HasSuffix(before, "."):
			start -= len(".")
			item.FilterText, text = "."+name.Text, "["+quoted(name.Text, at.node)+"]"
		default:
			continue // the dot is out of an edit's reach
		}
		item.TextEdit = c.replacing(start, end, text)
		items = append(items, item)
	}
	return items
}

// quoted spells a CEL string, in the quotes that the YAML scalar does not use.
func quoted(text string, in *spec.Node) string {
	quote := '"'
	if in.Quote() == quote {
		quote = '\''
	}
	return string(quote) + escape(text, quote, in) + string(quote)
}

// escape spells text so that neither the CEL string nor the YAML scalar around it ends early.
func escape(text string, quote rune, in *spec.Node) string {
	text = strconv.Quote(text)
	text = text[1 : len(text)-1]
	if quote == '\'' {
		text = strings.NewReplacer(`\\`, `\\`, `\"`, `"`, `'`, `\'`).Replace(text)
	}
	switch {
	case in.Quote() == '"':
		return strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(text)
	case in.Quote() == '\'':
		return strings.ReplaceAll(text, "'", "''")
	case in.IsPlain():
		return strings.ReplaceAll(strings.ReplaceAll(text, ": ", `\x3a `), " #", ` \x23`)
	}
	return text
}
