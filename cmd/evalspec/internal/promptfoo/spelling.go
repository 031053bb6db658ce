package promptfoo

import (
	"strings"

	"gopkg.in/yaml.v3"

	"github.com/evalspec/evalspec/cmd/evalspec/internal/spell"
	"github.com/evalspec/evalspec/spec/value"
)

// flow is a value that is written on one line.
type flow struct{ value any }

// commented is a list's item with a comment above it.
type commented struct {
	value   any
	comment string
}

// cel spells a value as an expression.
func cel(v any) string {
	var items []string
	switch v := v.(type) {
	case nil:
		return "null"
	case string:
		return spell.String(v)
	case template:
		return v.cel()
	case []any:
		for _, item := range v {
			items = append(items, cel(item))
		}
		return "[" + strings.Join(items, ", ") + "]"
	case object:
		for _, f := range v {
			items = append(items, spell.String(f.key)+": "+cel(f.value))
		}
		return "{" + strings.Join(items, ", ") + "}"
	}
	return scalarText(v)
}

// scalarText spells a number or a boolean so that CEL, JSON and YAML all read it back.
func scalarText(v any) string {
	text, _ := jsText(v)
	if _, isDouble := v.(float64); isDouble && len(text) > 18 && !strings.ContainsAny(text, ".e") {
		return text + ".0" // too large for an integer
	}
	return text
}

// encode spells a value that has no templates as JSON.
func encode(v any) (json []byte) {
	switch v := v.(type) {
	case string:
		return value.AppendString(nil, v)
	case []any:
		for _, item := range v {
			json = append(append(json, ','), encode(item)...)
		}
		return enclose('[', json, ']')
	case object:
		for _, f := range v {
			json = append(append(value.AppendString(append(json, ','), f.key), ':'), encode(f.value)...)
		}
		return enclose('{', json, '}')
	}
	return []byte(cel(v))
}

// enclose drops the comma before the first item.
func enclose(opening byte, items []byte, closing byte) []byte {
	return append(append([]byte{opening}, items[min(len(items), 1):]...), closing)
}

func (c choice) source() string {
	var out strings.Builder
	out.WriteString("${{ {\n")
	for i, label := range c.labels {
		out.WriteString("  " + spell.String(label) + ": " + cel(c.values[i]) + ",\n")
	}
	return out.String() + "}[params." + c.param + "] }}"
}

func toYAML(v any) *yaml.Node {
	switch v := v.(type) {
	case string:
		return spell.Node(v)
	case template:
		return spell.Node(v.source())
	case choice:
		return spell.Node(v.source())
	case flow:
		node := toYAML(v.value)
		node.Style = yaml.FlowStyle
		return node
	case commented:
		node := toYAML(v.value)
		node.HeadComment = v.comment
		return node
	case []any:
		node := &yaml.Node{Kind: yaml.SequenceNode}
		for _, item := range v {
			node.Content = append(node.Content, toYAML(item))
		}
		return node
	case object:
		node := &yaml.Node{Kind: yaml.MappingNode}
		for _, f := range v {
			key := spell.Node(f.key)
			key.HeadComment = f.comment
			node.Content = append(node.Content, key, toYAML(f.value))
		}
		return node
	}
	return &yaml.Node{Kind: yaml.ScalarNode, Value: cel(v)}
}

// comment makes a comment of lines that may hold users' text.
func comment(lines ...string) string {
	spelled := make([]string, len(lines))
	for i, line := range lines {
		spelled[i] = "# " + spell.Line(line)
	}
	return strings.Join(spelled, "\n")
}
