package lsp

import (
	"fmt"
	"strings"
	"sync"

	"github.com/evalspec/evalspec/dsl"
	"github.com/evalspec/evalspec/scorers"
)

// maxShownFields keeps the card of a wide record on the screen.
const maxShownFields = 30

// hover describes the word that completion would offer here, if that is what stands here.
func (c *cursor) hover() *hoverResult {
	at := c.site()
	if at != nil {
		text := strings.Replace(at.scalar.Text, marker, "", 1)
		for _, w := range at.words() {
			if w.text == text && w.doc != "" {
				return &hoverResult{markdown(w.doc)}
			}
		}
		if at.isKey {
			return nil
		}
	}
	found := c.choice(at)
	text, isCall := string(found.text[found.Start:found.End]), strings.HasPrefix(string(found.text[found.End:]), "(")
	for _, name := range found.Names {
		if name.Text == text && isCall == (name.Kind == dsl.FunctionName || name.Kind == dsl.MethodName) {
			doc := documentation(name)
			if !isCall {
				doc = strings.TrimSpace(code(name.Text) + " is " + name.Type + ".\n\n" + doc)
			}
			return &hoverResult{markdown(doc)}
		}
	}
	return nil
}

var library = sync.OnceValue(func() map[string]dsl.Function {
	functions := map[string]dsl.Function{}
	for _, f := range scorers.Library() {
		functions[f.Name] = f
	}
	return functions
})

func inLibrary(name dsl.Name) (dsl.Function, bool) {
	f, found := library()[name.Text]
	return f, found && name.Kind == dsl.FunctionName
}

// summary is one line of plain text.
func summary(name dsl.Name) string {
	if f, found := inLibrary(name); found {
		return f.Signature
	}
	line, _, _ := strings.Cut(name.Type, "\n")
	return line
}

// documentation is Markdown.
func documentation(name dsl.Name) string {
	if f, found := inLibrary(name); found {
		return scorers.Describe(f)
	}
	var doc strings.Builder
	if name.Kind == dsl.FunctionName || name.Kind == dsl.MethodName {
		for form := range strings.Lines(name.Type) {
			doc.WriteString(code(strings.TrimSpace(form)) + "\n\n")
		}
	}
	if name.Doc != "" {
		doc.WriteString(plain(name.Doc) + "\n\n")
	}
	if name.LackedBy != "" {
		fmt.Fprintf(&doc, "It is missing from %s, so test for it with `has()` or read it with `.?`.\n\n", plain(name.LackedBy))
	}
	for _, field := range name.Fields[:min(len(name.Fields), maxShownFields)] {
		fmt.Fprintf(&doc, "- %s: %s\n", code(field.Text), field.Type)
	}
	if more := len(name.Fields) - maxShownFields; more > 0 {
		fmt.Fprintf(&doc, "- and %d more\n", more)
	}
	return strings.TrimSpace(doc.String())
}

// code and plain keep the text of users' files from being read as Markdown.
func code(text string) string {
	if text == "" || strings.ContainsAny(text, "`\r\n") {
		return plain(fmt.Sprintf("%q", text))
	}
	return "`" + text + "`"
}

func plain(text string) string {
	var escaped strings.Builder
	for _, r := range strings.Join(strings.Fields(text), " ") {
		if strings.ContainsRune("\\`*_[]<>#!|~&", r) {
			escaped.WriteByte('\\')
		}
		escaped.WriteRune(r)
	}
	return escaped.String()
}
