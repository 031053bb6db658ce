// Package spell writes users' names and text into the source of a spec, so that they stay names and text.
package spell

import (
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"gopkg.in/yaml.v3"
)

var reservedWords = []string{
	"as", "break", "const", "continue", "else", "false", "for", "function", "if", "import", "in", "let", "loop",
	"namespace", "null", "package", "return", "true", "var", "void", "while",
}

// IsName reports whether CEL can read a field of this name after a dot.
func IsName(name string) bool {
	for i, r := range name {
		if r > unicode.MaxASCII || (r != '_' && !unicode.IsLetter(r) && (i == 0 || !unicode.IsDigit(r))) {
			return false
		}
	}
	return name != "" && !slices.Contains(reservedWords, name)
}

// Field is the CEL that reads a path of fields from a variable.
func Field(variable string, path ...string) string {
	for _, name := range path {
		if IsName(name) {
			variable += "." + name
		} else {
			variable += "[" + String(name) + "]"
		}
	}
	return variable
}

// String is a CEL string, raw if that spares it escapes.
func String(text string) string {
	if strings.Contains(text, `\`) && !strings.ContainsFunc(text, func(r rune) bool { return r == '"' || !unicode.IsPrint(r) }) {
		return `r"` + text + `"`
	}
	return strconv.Quote(strings.ToValidUTF8(text, "\uFFFD"))
}

// Literal is a template that gives the text as it is.
func Literal(text string) string { return strings.ReplaceAll(text, "${{", "${{ '${{' }}") }

// Line makes text fit on one line of a comment.
func Line(text string) string {
	return strings.Map(func(r rune) rune {
		if !unicode.IsPrint(r) {
			return ' '
		}
		return r
	}, text)
}

// Node is text as a YAML scalar.
func Node(text string) *yaml.Node {
	node := &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: strings.ToValidUTF8(text, "\uFFFD")}
	// yaml.v3 writes blocks that read back differently if they start with white space or hold other line breaks, and leaves the merge key bare.
	if strings.TrimLeftFunc(text, unicode.IsSpace) != text || strings.ContainsAny(text, "\t\r\u0085\u2028\u2029") || strings.HasSuffix(text, "\n\n") || text == "<<" {
		node.Style = yaml.DoubleQuotedStyle
	}
	return node
}

// Scalar is text as a YAML value on one line, outside brackets.
func Scalar(text string) string {
	node := Node(text)
	if strings.Contains(text, "\n") {
		node.Style = yaml.DoubleQuotedStyle
	}
	encoded, _ := yaml.Marshal(node) // valid UTF-8 always has a YAML form
	return strings.TrimSuffix(string(encoded), "\n")
}

// Path is the way to a file from a spec in the folder dir.
func Path(dir, file string) string {
	from, to := resolved(dir), filepath.Join(resolved(filepath.Dir(file)), filepath.Base(file))
	path, err := filepath.Rel(from, to)
	if err != nil || (filepath.IsAbs(file) && !filepath.IsLocal(path)) {
		path = to
	}
	return filepath.ToSlash(path)
}

func resolved(dir string) string {
	if absolute, err := filepath.Abs(dir); err == nil {
		return absolute
	}
	return dir
}
