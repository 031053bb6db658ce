package promptfoo

import (
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/evalspec/evalspec/spec"
	"github.com/evalspec/evalspec/spec/value"
)

// The values of this package are users' JSON, except that a mapping is an object, which keeps its order,
// and that a template or a choice may stand where a string would.

type object []field

type field struct {
	key   string
	value any
	// comment goes above the key in the spec.
	comment string
}

func (o object) get(key string) any {
	if i := o.index(key); i >= 0 {
		return o[i].value
	}
	return nil
}

func (o object) index(key string) int {
	return slices.IndexFunc(o, func(f field) bool { return f.key == key })
}

// set replaces or adds a key, unless the value is nil.
func (o *object) set(key string, v any) {
	switch i := o.index(key); {
	case v == nil:
	case i >= 0:
		(*o)[i].value = v
	default:
		*o = append(*o, field{key: key, value: v})
	}
}

// setFilled adds a mapping, unless it is empty.
func (o *object) setFilled(key string, v object) {
	if len(v) > 0 {
		o.set(key, v)
	}
}

func (o *object) remove(key string) {
	*o = slices.DeleteFunc(*o, func(f field) bool { return f.key == key })
}

// The plain scalars of YAML 1.2's core schema, which promptfoo reads with dates added.
var (
	decimal  = pattern(`^[-+]?(\.\d+|\d+(\.\d*)?)([eE][-+]?\d+)?$`)
	prefixed = pattern(`^(0x[\da-fA-F]+|0o[0-7]+)$`)
	date     = pattern(`^\d{4}-\d\d-\d\d($|[Tt ]\d\d?:\d\d:\d\d[-+.:\dZ ]*$)`)
)

func pattern(source string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(source) })
}

// scalar types a node as promptfoo does. It gives nil for a list or a mapping.
func scalar(node *spec.Node) any {
	switch {
	case node == nil || node.Kind != spec.Scalar:
		return nil
	case !node.IsPlain():
		return node.Text
	}
	switch node.Text {
	case "", "~", "null", "Null", "NULL":
		return nil
	case "true", "True", "TRUE":
		return true
	case "false", "False", "FALSE":
		return false
	}
	if n, err := strconv.ParseInt(node.Text, 10, 64); err == nil {
		return n
	}
	if n, err := strconv.ParseInt(node.Text, 0, 64); err == nil && prefixed().MatchString(node.Text) {
		return n
	}
	if n, err := strconv.ParseFloat(node.Text, 64); err == nil && decimal().MatchString(node.Text) {
		return n
	}
	return node.Text
}

func isNull(node *spec.Node) bool {
	return node == nil || (node.Kind == spec.Scalar && scalar(node) == nil)
}

func textOf(node *spec.Node) string {
	text, _ := jsText(scalar(node))
	return text
}

// itemsOf takes a lone value for a list of one.
func itemsOf(node *spec.Node) []*spec.Node {
	switch {
	case isNull(node):
		return nil
	case node.Kind == spec.List:
		return node.Items
	}
	return []*spec.Node{node}
}

func entriesOf(node *spec.Node) []spec.Entry {
	if node == nil {
		return nil
	}
	return node.Entries
}

func (c *converter) value(node *spec.Node) any {
	return c.valueWith(node, func(_ *spec.Node, _, text string) any { return text })
}

// valueWith reads a node, and gives each string in it to convert, with the key above it.
func (c *converter) valueWith(node *spec.Node, convert func(at *spec.Node, key, text string) any) any {
	var read func(*spec.Node, string) any
	read = func(node *spec.Node, key string) any {
		switch {
		case node == nil:
			return nil
		case node.Kind == spec.List:
			list := make([]any, len(node.Items))
			for i, item := range node.Items {
				list[i] = read(item, key)
			}
			return list
		case node.Kind == spec.Map:
			mapping := make(object, len(node.Entries))
			for i, entry := range node.Entries {
				mapping[i] = field{key: entry.Key.Text, value: read(entry.Value, entry.Key.Text)}
			}
			return mapping
		}
		text, isText := scalar(node).(string)
		if !isText {
			return scalar(node)
		}
		if node.IsPlain() && date().MatchString(text) {
			c.gap(node.Span(), "promptfoo makes a JavaScript date of this value, and the spec keeps it as text; put it in quotes")
		}
		return convert(node, key, text)
	}
	return read(node, "")
}

// number reads an optional number.
func (c *converter) number(node *spec.Node) *float64 {
	n, ok := value.Number(scalar(node))
	if !ok {
		if !isNull(node) {
			c.gap(node.Span(), "this is not converted: a number was expected")
		}
		return nil
	}
	return &n
}

// count reads an optional whole number from 1 up, as a value.
func (c *converter) count(node *spec.Node) any {
	if n, ok := scalar(node).(int64); ok && n >= 1 && n <= math.MaxInt32 {
		return n
	}
	if !isNull(node) {
		c.gap(node.Span(), "this is not converted: a whole number from 1 up was expected")
	}
	return nil
}

// jsText is JavaScript's String() for a string, a number or a boolean.
func jsText(v any) (string, bool) {
	switch v := v.(type) {
	case string:
		return v, true
	case float64:
		if size := math.Abs(v); size == 0 {
			return "0", true
		} else if size >= 1e21 || size < 1e-6 {
			return strings.Replace(strconv.FormatFloat(v, 'e', -1, 64), "e-0", "e-", 1), true
		}
		return strconv.FormatFloat(v, 'f', -1, 64), true
	case int64:
		return strconv.FormatInt(v, 10), true
	case bool:
		return strconv.FormatBool(v), true
	}
	return "", false
}

// names hands out names that differ from each other.
type names map[string]bool

func (taken names) unique(wanted, separator string) string {
	name := wanted
	for n := 2; taken[name]; n++ {
		name = wanted + separator + strconv.Itoa(n)
	}
	taken[name] = true
	return name
}
