package report

import (
	"cmp"
	"fmt"
	"slices"
	"unicode/utf8"

	"github.com/evalspec/evalspec/engine/internal/page"
	"github.com/evalspec/evalspec/engine/result"
	"github.com/evalspec/evalspec/spec/value"
)

// The most bytes of a failure's input, of its output and of its score that a report holds, and of a score that the web page does.
const (
	reportValueBytes = 3000
	servedScoreBytes = 20_000
)

func (p Pages) failure(run *result.Run, f result.Failure, open bool) page.Failure {
	view := page.Failure{Record: "record " + clip(f.RecordID, nameChars), Open: open, Input: (&page.Layout{Room: reportValueBytes}).Of(f.Input)}
	if run.NumGenerations > 1 {
		view.Record += fmt.Sprintf(", generation %d", f.Generation)
	}
	if f.Evaluator != "" || f.Output != nil {
		view.Output = (&page.Layout{Room: reportValueBytes}).Of(f.Output)
	}
	e := &result.Evaluator{Name: cmp.Or(f.Evaluator, "task")}
	if i := slices.IndexFunc(run.Evaluators, func(e result.Evaluator) bool { return e.Name == f.Evaluator }); i >= 0 {
		e = &run.Evaluators[i]
	}
	view.Score = p.Score(e, &f.Score, f.Explanation)
	return view
}

// ScoreText spells a score in a few characters.
func (Pages) ScoreText(e *result.Evaluator, s *result.Score) string {
	x, isNumber := value.Number(s.Value)
	label, isLabel := s.Value.(string)
	switch {
	case s.Error != "":
		return "error"
	case s.Skipped:
		return "skipped"
	case isNumber && e.Kind == result.Booleans:
		return fmt.Sprint(x != 0)
	case isNumber && e.Goal != nil:
		return Number(&x, e.Display, *e.Goal)
	case isNumber:
		return Number(&x, e.Display)
	case isLabel:
		return clip(visible(label), labelChars)
	}
	return clip(spell(s.Value), labelChars)
}

// Score is a score with all that explains it. The explanation may be nil.
func (p Pages) Score(e *result.Evaluator, s *result.Score, explanation *result.Explanation) page.Score {
	layout := page.Layout{Room: reportValueBytes}
	if p.Served {
		layout.Room = servedScoreBytes
	}
	view := page.Score{
		Evaluator: e.Name, Text: p.ScoreText(e, s), Mark: page.ScoreMark(e, s), Call: p.Call(s.Call),
		Error: clip(s.Error, layout.Room), Rationale: clip(s.Rationale, layout.Room),
	}
	if e.Goal != nil && e.Kind != result.Booleans && !s.Skipped {
		view.Goal = Goal(*e.Goal, e.Display)
	}
	for i, label := range s.Dimensions[:min(len(s.Dimensions), len(e.Dimensions))] {
		view.Dimensions = append(view.Dimensions, page.Fact{Name: e.Dimensions[i], Text: clip(visible(label), nameChars)})
	}
	if utf8.RuneCountInString(view.Text) > labelChars {
		view.Fields = []page.Field{{Name: "value", Value: layout.Of(s.Value)}}
	}
	view.Fields = append(view.Fields, layout.Fields(s.Metadata)...)
	if explanation != nil && explanation.Expression != "output" { // passing the output on explains nothing
		view.Expression = explanation.Expression
		for _, part := range explanation.Parts {
			view.Parts = append(view.Parts, page.Fact{Name: clip(oneLine(part.Source), textChars), Text: clip(part.Value, 2*textChars)})
		}
	}
	return view
}

// Call lists what is known of a call, which may be nil.
func (Pages) Call(call *result.Call) (facts []page.Fact) {
	if call == nil {
		return nil
	}
	add := func(name, text string) {
		if text != "" {
			facts = append(facts, page.Fact{Name: name, Text: clip(text, nameChars)})
		}
	}
	add("model", call.Model)
	add("latency", Number(&call.LatencyMS, milliseconds))
	if call.Model != "" {
		usage := &result.Usage{InputTokens: call.InputTokens, OutputTokens: call.OutputTokens, Cost: call.Cost}
		add("tokens", tokens(usage))
		add("cost", cost(usage))
	}
	if call.Truncated {
		add("ended", "at the token limit")
	} else {
		add("ended", call.FinishReason)
	}
	if call.Cached {
		add("from", "the cache")
	}
	return facts
}
