package spec

import (
	"path/filepath"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/evalspec/evalspec/spec/value"
)

// NodeKind tells which fields of a Node are used.
type NodeKind uint8

// The kinds of node.
const (
	Scalar NodeKind = iota
	List
	Map
)

// style is how a scalar is written, which decides how its text maps back to the file.
type style uint8

const (
	plain style = iota
	singleQuoted
	doubleQuoted
	block    // after | or >
	verbatim // a whole text file
)

// Node is a YAML value with its place. Aliases and merges are resolved, so nodes can be shared:
// do not change one. All methods accept a nil Node.
type Node struct {
	Kind    NodeKind
	Text    string // a scalar's text as YAML defines it, unconverted
	Items   []*Node
	Entries []Entry

	file     *file
	key      *Node
	offset   int // in file.text, after any anchor or tag
	style    style
	isString bool // tagged !!str
	mended   bool // read as its author seems to have meant it, after a diagnostic
	refused  bool // left out of the Spec, after a diagnostic
}

// Entry is one key of a mapping. Key is a scalar.
type Entry struct{ Key, Value *Node }

// Get returns the value of a mapping's key, or nil.
func (n *Node) Get(key string) *Node {
	if n == nil {
		return nil
	}
	for _, entry := range n.Entries {
		if entry.Key.Text == key {
			return entry.Value
		}
	}
	return nil
}

// IsPlain reports whether n is a scalar whose type is guessed from its text: it has no quotes, block style or tag.
func (n *Node) IsPlain() bool {
	return n != nil && n.Kind == Scalar && n.style == plain && !n.isString
}

// Quote returns the mark that a scalar stands between in its file, or 0.
func (n *Node) Quote() rune {
	switch {
	case n != nil && n.style == singleQuoted:
		return '\''
	case n != nil && n.style == doubleQuoted:
		return '"'
	}
	return 0
}

// Dir returns the folder of the file that holds the node.
func (n *Node) Dir() string {
	if n == nil || n.file == nil {
		return "."
	}
	return filepath.Dir(n.file.path)
}

// Path returns Text as a path, resolved against Dir.
func (n *Node) Path() string {
	if n == nil {
		return ""
	}
	if filepath.IsAbs(n.Text) {
		return filepath.Clean(n.Text)
	}
	return filepath.Join(n.Dir(), n.Text)
}

// Value returns the node as users' JSON. A plain scalar is typed as JSON would type it, so 010, no,
// 2024-01-01 and 0x1F stay strings, as does a number too large for 64 bits. Nothing at all and ~ are null,
// and True and TRUE are booleans, as in YAML 1.2. Null and NULL stay strings, as null could not keep their text.
func (n *Node) Value() any {
	switch {
	case n == nil:
		return nil
	case n.Kind == List:
		list := make([]any, len(n.Items))
		for i, item := range n.Items {
			list[i] = item.Value()
		}
		return list
	case n.Kind == Map:
		object := make(map[string]any, len(n.Entries))
		for _, entry := range n.Entries {
			object[entry.Key.Text] = entry.Value.Value()
		}
		return object
	case n.IsPlain():
		return plainValue(n.Text)
	}
	return n.Text
}

func plainValue(text string) any {
	switch text {
	case "", "~", "null":
		return nil
	case "true", "True", "TRUE":
		return true
	case "false", "False", "FALSE":
		return false
	}
	if strings.Trim(text, "+-.eE0123456789") == "" && jsontext.Value(text).IsValid() {
		if number, err := value.ParseNumber(text); err == nil {
			return number
		}
	}
	return text
}

func (n *Node) isNull() bool { return n.IsPlain() && plainValue(n.Text) == nil }

// JSON returns Value as compact JSON, with keys in the file's order.
func (n *Node) JSON() []byte { return n.appendJSON(nil) }

func (n *Node) appendJSON(dst []byte) []byte {
	if n == nil || n.Kind == Scalar {
		dst, _ = value.Append(dst, n.Value()) // a scalar is always finite
		return dst
	}
	brackets := "[]"
	if n.Kind == Map {
		brackets = "{}"
	}
	dst = append(dst, brackets[0])
	for _, item := range n.Items {
		dst = append(item.appendJSON(dst), ',')
	}
	for _, entry := range n.Entries {
		dst = append(value.AppendString(dst, entry.Key.Text), ':')
		dst = append(entry.Value.appendJSON(dst), ',')
	}
	if dst[len(dst)-1] == ',' {
		dst = dst[:len(dst)-1]
	}
	return append(dst, brackets[1])
}
