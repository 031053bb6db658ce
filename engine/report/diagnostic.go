package report

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/mattn/go-runewidth"

	"github.com/evalspec/evalspec/engine/internal/stats"
	"github.com/evalspec/evalspec/spec"
)

// An excerpt shows at most this much before the mistake, and from its start on.
const (
	charsBefore = 80
	charsAfter  = 120
)

func place(s spec.Span) string {
	switch {
	case s.Line == 0:
		return s.File
	case s.Column == 0:
		return fmt.Sprintf("%s:%d", s.File, s.Line)
	}
	return fmt.Sprintf("%s:%d:%d", s.File, s.Line, s.Column)
}

// excerpt is a diagnostic's line and the underline below it, both escaped, or nothing if it has no line.
func excerpt(s spec.Span) []string {
	if s.Excerpt == "" || s.Line == 0 {
		return nil
	}
	line := []rune(strings.ReplaceAll(s.Excerpt, "\t", " "))
	start, end := min(max(s.Column-1, 0), len(line)), len(line)
	if s.EndLine <= s.Line {
		end = min(max(s.EndColumn-1, start), end)
	}
	from, to := max(start-charsBefore, 0), min(start+charsAfter, len(line))
	number := strconv.Itoa(s.Line)
	gutter := number + " | "
	if from > 0 {
		gutter += "…"
	}
	upTo := func(i int) string { return Escape(gutter + string(line[from:i])) }
	shown := upTo(to)
	if to < len(line) {
		shown += "…"
	}
	left := width(upTo(start))
	margin := strings.Repeat(" ", len(number)) + " | "
	return []string{shown, margin + strings.Repeat(" ", left-len(margin)) + strings.Repeat("^", max(width(upTo(min(end, to)))-left, 1))}
}

// width does not follow the locale, as the library's default does, so that a report is the same on every machine.
func width(text string) int {
	return (&runewidth.Condition{StrictEmojiNeutral: true}).StringWidth(text)
}

// diagnosticLines has what follows a diagnostic's message: the excerpt, and the hint, which may show several lines of YAML.
func diagnosticLines(d spec.Diagnostic) []string {
	lines := excerpt(d.Span)
	prefix := "hint: "
	for line := range strings.Lines(d.Hint) {
		lines = append(lines, Escape(prefix+strings.TrimSuffix(line, "\n")))
		prefix = "      "
	}
	return lines
}

// validation sums up the diagnostics.
func validation(r *Report) section {
	errors := 0
	for _, d := range r.Diagnostics {
		if d.Severity == spec.Error {
			errors++
		}
	}
	s := section{mark: good, verdict: "valid"}
	var parts []string
	if errors > 0 {
		s.mark, s.verdict, parts = bad, "invalid", append(parts, stats.Count(errors, "error"))
	}
	if warnings := len(r.Diagnostics) - errors; warnings > 0 {
		parts = append(parts, stats.Count(warnings, "warning"))
	}
	if len(r.Specs) > 0 {
		parts = append(parts, stats.Count(len(r.Specs), "spec")+" checked")
	}
	s.subject = strings.Join(parts, ", ")
	return s
}
