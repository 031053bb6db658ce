package plan

import (
	"slices"
	"strings"

	"github.com/evalspec/evalspec/engine/result"
	"github.com/evalspec/evalspec/spec"
)

// Scale is the range of an evaluator's scores that the objective maps onto 0 to 1.
func Scale(e *result.Evaluator) (low, high float64) {
	low, high = 0, 1
	if e.MinValue != nil {
		low = *e.MinValue
	}
	if e.MaxValue != nil {
		high = *e.MaxValue
	}
	return low, high
}

func (b *builder) compileObjective(s *spec.Optimize) {
	o := b.plan.Optimize
	for i := range b.plan.Run.Evaluators {
		e := &b.plan.Run.Evaluators[i]
		if e.Weight == 0 || e.Kind == result.Labels && b.plan.Evaluators[i].Expected == nil {
			continue
		}
		o.Objective = append(o.Objective, i)
		low, high := Scale(e)
		isOff := func(end *float64) bool { return end != nil && (*end < low || *end > high) }
		if low >= high || e.Goal != nil && (isOff(e.Goal.Min) || isOff(e.Goal.Max)) {
			b.obstruct(b.spec.Evaluators[i].Name.Node.Span().
				Errorf("no-scale", "`optimize` weighs scores on a scale from %v to %v, which does not fit `%s`", low, high, e.Name).
				Hintf("give it `min_value` and `max_value`, or `weight: 0` to keep only its goal"))
		}
	}
	if len(o.Objective) == 0 {
		b.obstruct(s.Node.KeySpan().Errorf("no-objective", "`optimize` has no score to improve").
			Hintf("it needs an evaluator with a `weight` above 0 that gives booleans, numbers, or labels with `expected`"))
	}
}

func (b *builder) answerFields() (fields []string) {
	if b.data.Input == nil || b.spec.Task == nil {
		return nil
	}
	var scoring, task strings.Builder
	for _, let := range b.spec.Let {
		scoring.WriteString(let.Value.Value + "\n")
	}
	for _, e := range b.spec.Evaluators {
		if e.Value != nil {
			writeTexts(&scoring, e.Value.Node)
		}
	}
	writeTexts(&task, b.spec.Task.Node)
	for _, template := range b.plan.Templates {
		for _, read := range template.Reads() {
			task.WriteString(read.Field + "\n")
		}
	}
	scoringWords, taskWords := wordsOf(scoring.String()), wordsOf(task.String())
	for field := range b.data.Input.Fields {
		lacks := func(words map[string]bool) bool {
			return slices.ContainsFunc(identifier().FindAllString(field, -1), func(word string) bool { return !words[word] })
		}
		if !lacks(scoringWords) && lacks(taskWords) {
			fields = append(fields, field)
		}
	}
	slices.Sort(fields)
	return fields
}

// writeTexts writes the parts of a node that can read a record: all of a bare expression, and only the templates of other text.
func writeTexts(to *strings.Builder, node *spec.Node) {
	if node == nil {
		return
	}
	if parts := strings.Split(node.Text, "${{"); len(parts) > 1 {
		for _, part := range parts[1:] {
			expression, _, _ := strings.Cut(part, "}}")
			to.WriteString(expression + "\n")
		}
	} else if strings.Contains(node.Text, varInput) {
		to.WriteString(node.Text + "\n")
	}
	for _, item := range node.Items {
		writeTexts(to, item)
	}
	for _, entry := range node.Entries {
		writeTexts(to, entry.Value)
	}
}
