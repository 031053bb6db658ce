package plan

import "github.com/evalspec/evalspec/spec"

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
		input := test.Input.Value()
		if input == nil {
			input = map[string]any{}
		}
		e.Tests = append(e.Tests, Test{test.Name.Value, test.Want.Span(), input, test.Output.Value(), test.Want.Value()})
	}
}
