package report

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/evalspec/evalspec/engine/internal/stats"
	"github.com/evalspec/evalspec/engine/result"
	"github.com/evalspec/evalspec/spec/printable"
)

const (
	shownParts = 12
	partChars  = 60
	// An input that is longer than lineChars has its fields cut to that length, on up to inputLines lines.
	lineChars  = 88
	inputLines = 6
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

	rows := inputRows(f.Input)
	add := func(name, text string) { rows = append(rows, []string{name, clip(text, textChars)}) }
	if f.Evaluator != "" || f.Output != nil {
		add("output", brief(spell(f.Output)))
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
	if f.Explanation != nil {
		fresh := *f.Explanation // the output is shown already
		fresh.Parts = slices.DeleteFunc(slices.Clone(fresh.Parts), func(part result.Part) bool { return part.Source == "output" })
		l.lines = append(l.lines, Explanation(&fresh)...)
	}
	return l
}

func inputRows(input any) [][]string {
	whole := spell(input)
	fields, isRecord := input.(map[string]any)
	if !isRecord || clip(whole, lineChars) == whole {
		return [][]string{{"input", clip(whole, lineChars)}}
	}
	var lines []string
	for i, name := range slices.Sorted(maps.Keys(fields)) {
		field, last := clip(name+": "+spell(fields[name]), lineChars), len(lines)-1
		if last >= 0 && printable.Width(lines[last]+", "+field) <= lineChars {
			lines[last] += ", " + field
		} else if len(lines) < inputLines {
			lines = append(lines, field)
		} else {
			lines = append(lines, "and "+stats.Count(len(fields)-i, "more field"))
			break
		}
	}
	rows := make([][]string, len(lines))
	for i, line := range lines {
		rows[i] = []string{"", line}
	}
	rows[0][0] = "input"
	return rows
}

// brief cuts a list or a map to two lines. Text gets more room, as it is what a reader judges.
func brief(spelt string) string {
	if strings.HasPrefix(spelt, "[") || strings.HasPrefix(spelt, "{") {
		return clip(spelt, 2*lineChars)
	}
	return clip(spelt, textChars)
}

// Explanation shows an expression above the values of its parts, as lines that are safe for a terminal. Nil gives none.
func Explanation(e *result.Explanation) []string {
	if e == nil {
		return nil
	}
	var rows [][]string
	for _, part := range e.Parts[:min(len(e.Parts), shownParts)] {
		rows = append(rows, []string{"  " + clip(oneLine(part.Source), partChars), brief(part.Value)})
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
