package dataset

import (
	"io"
	"regexp"
	"sync"

	"github.com/evalspec/evalspec/spec"
	"github.com/evalspec/evalspec/spec/shape"
	"github.com/evalspec/evalspec/spec/value"
)

// maxYAMLBytes bounds a YAML data file, which cannot be streamed: an alias may refer to anything above it.
const maxYAMLBytes = 8 << 20

func readYAML(f *file) {
	text, err := io.ReadAll(io.LimitReader(f.handle, maxYAMLBytes+1))
	if err != nil {
		f.failed(0, err)
		return
	}
	if len(text) > maxYAMLBytes {
		f.report(f.line(0).Errorf(codeTooLarge, "a YAML data file may have at most %d MiB", maxYAMLBytes>>20).
			Hintf("split it, or save it as JSON Lines"))
		return
	}
	list, found := spec.ParseYAML(f.path, text)
	for _, finding := range found {
		f.report(finding)
	}
	if list != nil && !found.HasErrors() {
		readNodes(list, f.declared, func(r row) bool {
			if r.finding == nil {
				r.at = list.Items[r.at].Span().Line
			}
			return f.send(r)
		})
	}
}

// inlineSource is the records that are written in a spec.
func inlineSource(list *spec.Node, declared *shape.Shape) *source {
	return &source{
		name:  list.Span().File,
		rows:  func(yield func(row) bool) { readNodes(list, declared, yield) },
		place: func(index int) spec.Span { return list.Items[index].Span() },
	}
}

// readNodes gives a row for each item, at its index.
func readNodes(list *spec.Node, declared *shape.Shape, yield func(row) bool) {
	if list.Kind != spec.List {
		yield(row{finding: new(list.Span().Errorf(codeRecord, "expected a list of records, but this is %s", value.Describe(list.Value())).
			Hintf("start each record with a dash, at the top level"))})
		return
	}
	uses := &usage{}
	for _, item := range list.Items {
		uses.note(item)
	}
	w := &nodeWriter{warned: map[string]bool{}}
	for index, item := range list.Items {
		w.json, w.warnings = w.json[:0], nil
		w.write(item, "", declared, uses)
		for _, warning := range w.warnings {
			if !yield(row{finding: &warning}) {
				return
			}
		}
		if !yield(row{json: w.json, at: index}) {
			return
		}
	}
}

// usage is what one field holds across all records. It does not reach into lists, whose items may differ on purpose.
type usage struct {
	text, nested bool
	fields       map[string]*usage
}

func (u *usage) note(node *spec.Node) {
	if node.Kind == spec.Scalar {
		_, isText := node.Value().(string)
		u.text = u.text || isText
		return
	}
	if !u.nested {
		u.nested, u.fields = true, map[string]*usage{}
	}
	for _, entry := range node.Entries {
		if u.fields[entry.Key.Text] == nil {
			u.fields[entry.Key.Text] = &usage{}
		}
		u.fields[entry.Key.Text].note(entry.Value)
	}
}

func (u *usage) of(field string) *usage {
	if u == nil {
		return nil
	}
	return u.fields[field]
}

func (u *usage) isText() bool { return u != nil && u.text && !u.nested }

// nodeWriter turns records into JSON. In a field of text, a number or boolean keeps what was typed.
type nodeWriter struct {
	json     []byte
	warnings []spec.Diagnostic
	warned   map[string]bool
}

// paddedDecimal matches a number such as 1.10, which may well be a version.
var paddedDecimal = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^\d+\.\d+0$`) })

func (w *nodeWriter) write(node *spec.Node, field string, declared *shape.Shape, uses *usage) {
	switch node.Kind {
	case spec.List:
		w.json = append(w.json, '[')
		for _, item := range node.Items {
			w.json = separate(w.json)
			w.write(item, field, elemOf(declared), nil)
		}
		w.json = append(w.json, ']')
	case spec.Map:
		w.json = append(w.json, '{')
		for _, entry := range node.Entries {
			name := entry.Key.Text
			w.json = appendKey(w.json, name)
			w.write(entry.Value, name, fieldOf(declared, name), uses.of(name))
		}
		w.json = append(w.json, '}')
	default:
		w.json, _ = value.Append(w.json, w.scalar(node, field, declared, uses)) // a node's number is finite
	}
}

func (w *nodeWriter) scalar(node *spec.Node, field string, declared *shape.Shape, uses *usage) any {
	typed := node.Value()
	if typed == nil || declared != nil && declared.Kind != shape.String {
		return typed
	}
	if declared != nil || uses.isText() {
		return node.Text
	}
	if number, ok := typed.(float64); ok && !w.warned[field] && paddedDecimal().MatchString(node.Text) {
		w.warned[field] = true
		w.warnings = append(w.warnings, node.Span().Warnf(codeSpelling, "%s is read as the number %v", node.Text, number).
			Hintf(`write "%s" if it is text, or give %s a type in dataset.schema`, node.Text, quote(field)))
	}
	return typed
}

// fieldOf returns the shape that a schema gives a field, or nil.
func fieldOf(declared *shape.Shape, name string) *shape.Shape {
	switch {
	case declared == nil:
		return nil
	case declared.Kind == shape.Object:
		return declared.Fields[name].Shape
	case declared.Kind == shape.Map && declared.Elem.Kind != shape.Dyn:
		return declared.Elem
	}
	return nil
}

// separate adds a comma, unless json ends with an opening bracket.
func separate(json []byte) []byte {
	if last := json[len(json)-1]; last == '{' || last == '[' {
		return json
	}
	return append(json, ',')
}

func appendKey(json []byte, name string) []byte {
	return append(value.AppendString(separate(json), name), ':')
}
