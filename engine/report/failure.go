package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/evalspec/evalspec/engine/result"
)

const (
	shownParts = 12
	partChars  = 60
)

func failureListing(run *result.Run, f result.Failure) listing {
	l := listing{mark: bad, title: cmp.Or(f.Evaluator, "task") + ", record " + clip(f.RecordID, nameChars)}
	if run.NumGenerations > 1 {
		l.title += fmt.Sprintf(", generation %d", f.Generation)
	}
	var e result.Evaluator
	if i := slices.IndexFunc(run.Evaluators, func(e result.Evaluator) bool { return e.Name == f.Evaluator }); i >= 0 {
		e = run.Evaluators[i]
	}
	for i, label := range f.Score.Dimensions[:min(len(f.Score.Dimensions), len(e.Dimensions))] {
		l.title += ", " + e.Dimensions[i] + " " + clip(visible(label), nameChars)
	}

	var rows [][]string
	add := func(name, text string) { rows = append(rows, []string{name, clip(text, textChars)}) }
	add("input", spell(f.Input))
	if f.Evaluator != "" || f.Output != nil {
		add("output", spell(f.Output))
	}
	switch {
	case f.Score.Error != "":
		l.mark = doubtful
		add("error", f.Score.Error)
	case e.Kind == result.Booleans && f.Explanation != nil && e.Goal != nil && e.Goal.Max == nil: // plainly false
	case e.Goal != nil:
		add("score", spell(f.Score.Value)+", goal "+Goal(*e.Goal, result.Display{}))
	default:
		add("score", spell(f.Score.Value))
	}
	if expected := f.Score.Metadata[result.ExpectedKey]; expected != nil {
		add("expected", spell(expected))
	}
	if f.Score.Rationale != "" {
		add("rationale", f.Score.Rationale)
	}
	l.lines = aligned(rows)
	// A scorer that only passes the output on explains nothing.
	if f.Explanation != nil && f.Explanation.Expression != "output" {
		l.lines = append(l.lines, Explanation(f.Explanation)...)
	}
	return l
}

// Explanation shows an expression above the values of its parts, as lines that are safe for a terminal. Nil gives none.
func Explanation(e *result.Explanation) []string {
	if e == nil {
		return nil
	}
	var rows [][]string
	for _, part := range e.Parts[:min(len(e.Parts), shownParts)] {
		rows = append(rows, []string{"  " + clip(oneLine(part.Source), partChars), clip(part.Value, textChars)})
	}
	return append([]string{Escape(clip(oneLine(e.Expression), 2*textChars))}, aligned(rows)...)
}

// oneLine joins the lines of an expression, and keeps the spaces inside them, which may be in a string.
func oneLine(source string) string {
	var lines []string
	for line := range strings.Lines(source) {
		lines = append(lines, strings.TrimSpace(line))
	}
	return strings.Join(lines, " ")
}
