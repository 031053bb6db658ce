package spec

import (
	"fmt"
	"io"
	"strconv"
	"strings"

	"github.com/fatih/color"

	"github.com/evalspec/evalspec/spec/printable"
)

// An excerpt shows at most this much before the mistake, and from its start on.
const (
	charsBefore = 80
	charsAfter  = 120
)

// Render writes each diagnostic with its source line, an underline and its hint, with blank lines between them.
func Render(w io.Writer, ds Diagnostics, colored bool) {
	paint := func(text string, attributes ...color.Attribute) string {
		c := color.New(attributes...)
		if c.DisableColor(); colored {
			c.EnableColor()
		}
		return c.Sprint(printable.Escape(text))
	}
	for i, d := range ds {
		if i > 0 {
			fmt.Fprintln(w)
		}
		if d.File != "" {
			fmt.Fprint(w, paint(d.Place()+":", color.Bold), " ")
		}
		hue := color.FgYellow
		if d.Severity == Error {
			hue = color.FgRed
		}
		fmt.Fprintln(w, paint(string(d.Severity)+":", hue, color.Bold), printable.Escape(d.Message), paint("["+d.Code+"]", color.Faint))
		for _, line := range d.Lines() {
			fmt.Fprintln(w, strings.TrimRight("  "+line, " "))
		}
	}
}

// Lines has what follows a diagnostic's message: the excerpt, and the hint, which may show several lines of YAML.
func (d Diagnostic) Lines() []string {
	lines := d.excerpt()
	prefix := "hint: "
	for line := range strings.Lines(d.Hint) {
		lines = append(lines, printable.Escape(prefix+strings.TrimSuffix(line, "\n")))
		prefix = "      "
	}
	return lines
}

// excerpt is a diagnostic's line and the underline below it, both escaped, or nothing if it has no line.
func (s Span) excerpt() []string {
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
	upTo := func(i int) string { return printable.Escape(gutter + string(line[from:i])) }
	shown := upTo(to)
	if to < len(line) {
		shown += "…"
	}
	left := printable.Width(upTo(start))
	margin := strings.Repeat(" ", len(number)) + " | "
	return []string{shown, margin + strings.Repeat(" ", left-len(margin)) + strings.Repeat("^", max(printable.Width(upTo(min(end, to)))-left, 1))}
}
