package plan

import (
	"github.com/evalspec/evalspec/spec"
	"github.com/evalspec/evalspec/spec/shape"
)

// Test pins what an evaluator gives for one input and output.
type Test struct {
	Name          string
	Place         spec.Span
	Input, Output any
	Want          any
}

func (b *builder) compileTests(e *Evaluator, s *spec.Evaluator) {
	if len(s.Tests) > 0 && (s.Judge != nil || s.Embedding != nil) {
		b.found.Add(s.Node.Get("tests").KeySpan().Errorf("needs-model", "tests run with no model, and this evaluator needs one").
			Hintf("remove them; to check a judge, run it on labelled records with `expected` and the `kappa` statistic"))
		return
	}
	for _, test := range s.Tests {
		input := valueAs(test.Input, b.data.Input)
		if input == nil {
			input = map[string]any{}
		}
		e.Tests = append(e.Tests, Test{test.Name.Value, test.Want.Span(), input, valueAs(test.Output, b.output), test.Want.Value()})
	}
}

// valueAs reads a node as a run would have it: `output: 4` is the text "4" where outputs are text.
func valueAs(node *spec.Node, of *shape.Shape) any {
	v := node.Value()
	if v == nil || of == nil {
		return v
	}
	switch collection := v.(type) {
	case map[string]any:
		for _, entry := range node.Entries {
			collection[entry.Key.Text] = valueAs(entry.Value, of.Fields[entry.Key.Text].Shape)
		}
	case []any:
		for i, item := range node.Items {
			collection[i] = valueAs(item, of.Elem)
		}
	default:
		if of.Kind == shape.String {
			return node.Text
		}
	}
	return v
}
