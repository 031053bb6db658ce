package spec

import (
	"errors"
	"io"
	"reflect"
	"strings"

	"gopkg.in/yaml.v3"
)

const (
	// maxValues bounds the parser's memory, and what aliases may add to it.
	maxValues = 1_000_000
	// Each mended syntax error costs another parse of the file.
	mostParses, mostParsedBytes = 50, 2 * MaxFileBytes
)

// ParseYAML reads one YAML or JSON document. The node is nil if nothing could be parsed; beside
// errors, it holds what the author seems to have meant, so that later stages can find further mistakes.
func ParseYAML(path string, data []byte) (*Node, Diagnostics) {
	return parse(newFile(path, cleanText(data)))
}

func parse(f *file) (*Node, Diagnostics) {
	if problems := f.checkEncoding(); problems != nil {
		return nil, problems
	}
	if countValues(f.text) > maxValues {
		return nil, Diagnostics{Span{File: f.path}.
			Errorf("file-too-large", "the file has more than 1,000,000 keys, list items and commas").
			Hintf("keep records in a JSONL file, which has no such limit")}
	}
	if isJSON(f.text) {
		return parseJSON(f)
	}
	if problems := f.checkCharacters(); problems != nil {
		return nil, problems
	}
	d := &draft{file: f}
	for parses := 1; ; parses++ {
		root, found, retry := d.parse()
		if !retry || parses == mostParses || parses > 2 && parses*len(f.text) > mostParsedBytes {
			if retry && !d.list.HasErrors() {
				d.add(Span{File: f.path}.Errorf("yaml-syntax", "the file has too many tabs on empty lines").Hintf("remove them"))
			}
			return root, append(d.list, found...).Sorted()
		}
	}
}

// countValues counts the marks that can start a value, as the parser has no bound of its own.
func countValues(text string) (count int) {
	for _, mark := range []string{",", "[", "{", ": ", ":\t", ":\n", "- ", "-\t", "-\n", "? ", "?\n"} {
		count += strings.Count(text, mark)
	}
	return count
}

// parse reads the draft once. With retry, it has mended the draft, and the next parse will get further.
func (d *draft) parse() (root *Node, found Diagnostics, retry bool) {
	decoder := yaml.NewDecoder(strings.NewReader(d.render()))
	var document yaml.Node
	switch err := decoder.Decode(&document); {
	case errors.Is(err, io.EOF):
		return nil, Diagnostics{d.file.span(0, 0).Errorf("empty-file", "the file is empty").Hintf("fill it in, or remove it")}, false
	case err != nil:
		return nil, nil, d.mendSyntax(d.locate(decoder, err))
	}
	mends := len(d.masks)
	b := newBuilder(d)
	root = b.build(document.Content[0])
	if b.exceeded {
		return nil, b.list, false
	}
	if len(d.masks) > mends {
		return nil, nil, true
	}
	for {
		var next yaml.Node
		err := decoder.Decode(&next)
		if errors.Is(err, io.EOF) {
			return root, b.list, false
		}
		if err != nil {
			failure := d.locate(decoder, err)
			if start := strings.LastIndex(d.file.text[:failure.offset], "\n---"); start > root.offset {
				return root, append(b.list, secondDocument(d.file, start+1)), false
			}
			return nil, nil, d.mendSyntax(failure)
		}
		if content := next.Content[0]; content.Kind != yaml.ScalarNode || content.Value != "" {
			return root, append(b.list, secondDocument(d.file, d.cursor().seek(next.Line, next.Column))), false
		}
	}
}

func secondDocument(f *file, offset int) Diagnostic {
	return f.span(offset, offset+len("---")).Errorf("yaml-documents", "a second YAML document starts here, and a file holds one").
		Hintf("remove the `---`, or move what follows to a file of its own")
}

// syntaxError is a failure of the YAML parser.
type syntaxError struct {
	problem string
	offset  int
	context int  // where the construct that was being read starts
	inFlow  bool // inside [] or {}
}

// locate reads the place of an error from the decoder's private state. The error itself has no column, and its
// line is often that of the enclosing mapping. yaml.v3 is frozen, and the tests pin these places.
func (d *draft) locate(decoder *yaml.Decoder, err error) syntaxError {
	outer := reflect.ValueOf(decoder).Elem().FieldByName("parser").Elem()
	state := outer.FieldByName("parser")
	offset := func(mark reflect.Value) int {
		return d.cursor().seek(int(mark.FieldByName("line").Int())+1, int(mark.FieldByName("column").Int())+1)
	}
	problem := state.FieldByName("problem").String()
	if problem == "" { // an unknown anchor, which is found above the parser proper
		at := offset(outer.FieldByName("event").FieldByName("start_mark"))
		return syntaxError{problem: strings.TrimPrefix(err.Error(), "yaml: "), offset: at, context: at}
	}
	context := state.FieldByName("context").String()
	return syntaxError{
		problem: problem,
		offset:  offset(state.FieldByName("problem_mark")),
		context: offset(state.FieldByName("context_mark")),
		inFlow:  strings.Contains(context, "a flow") || !strings.Contains(context, "a block") && state.FieldByName("flow_level").Int() > 0,
	}
}
