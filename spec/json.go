package spec

import (
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/evalspec/evalspec/spec/value"
)

// JSON has a reader of its own because yaml.v3 refuses some of it: \/, surrogate pairs and long keys.

func isJSON(text string) bool {
	start := strings.TrimLeft(text, " \t\n")
	return (strings.HasPrefix(start, "{") || strings.HasPrefix(start, "[")) &&
		jsontext.Value(text).IsValid(jsontext.AllowDuplicateNames(true))
}

// jsonReader reads text that isJSON has accepted.
type jsonReader struct {
	findings
	file    *file
	decoder *jsontext.Decoder
}

func parseJSON(f *file) (*Node, Diagnostics) {
	r := jsonReader{file: f, decoder: jsontext.NewDecoder(strings.NewReader(f.text), jsontext.AllowDuplicateNames(true))}
	return r.read(0), r.list
}

// read returns nil if the value is nested too deep.
func (r *jsonReader) read(depth int) *Node {
	offset := int(r.decoder.InputOffset())
	n := &Node{file: r.file, offset: offset + leading(r.file.text[offset:], " \t\n,:")}
	token, _ := r.decoder.ReadToken()
	switch token.Kind() {
	case '[':
		n.Kind = List
	case '{':
		n.Kind = Map
	case '"':
		n.style = doubleQuoted
		fallthrough
	default:
		n.Text = token.String()
		return n
	}
	if depth == value.MaxDepth {
		r.add(tooDeep(r.file, n.offset))
		return nil
	}
	for kind := r.decoder.PeekKind(); kind != ']' && kind != '}'; kind = r.decoder.PeekKind() {
		var key *Node
		if n.Kind == Map {
			key = r.read(depth + 1)
		}
		child := r.read(depth + 1)
		if child == nil {
			return nil
		}
		if child.key = key; key == nil {
			n.Items = append(n.Items, child)
		} else {
			n.Entries = append(n.Entries, Entry{key, child})
		}
	}
	_, _ = r.decoder.ReadToken()
	n.Entries = r.distinct(n.Entries)
	return n
}
