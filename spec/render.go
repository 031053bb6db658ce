package spec

import (
	"fmt"
	"io"
	"strconv"
	"strings"
	"unicode"

	"github.com/fatih/color"
	"github.com/mattn/go-runewidth"
)

// Render writes each diagnostic with its source line, an underline and its hint, and a blank line after it.
func Render(w io.Writer, ds Diagnostics, colored bool) {
	painter := func(attributes ...color.Attribute) func(...any) string {
		c := color.New(attributes...)
		if c.DisableColor(); colored {
			c.EnableColor()
		}
		return c.SprintFunc()
	}
	bold, frame := painter(color.Bold), painter(color.Bold, color.FgBlue)
	for _, d := range ds {
		accent := painter(color.Bold, color.FgRed)
		if d.Severity == Warning {
			accent = painter(color.Bold, color.FgYellow)
		}
		fmt.Fprintf(w, "%s%s\n", accent(string(d.Severity)+"["+harmless(d.Code)+"]"), bold(": "+harmless(d.Message)))
		number := strconv.Itoa(d.Line)
		margin := strings.Repeat(" ", len(number))
		if place := d.place(); place != "" {
			fmt.Fprintf(w, "%s%s %s\n", margin, frame("-->"), harmless(place))
		}
		if d.Line > 0 && d.Excerpt != "" {
			line, indent, width := d.window()
			fmt.Fprintf(w, "%s %s\n%s %s\n", margin, frame("|"), frame(number+" |"), line)
			fmt.Fprintf(w, "%s %s %s%s\n", margin, frame("|"), strings.Repeat(" ", indent), accent(strings.Repeat("^", width)))
		}
		label := "help:"
		for line := range strings.Lines(d.Hint) { // a hint may show several lines of YAML
			fmt.Fprintf(w, "%s %s %s %s\n", margin, frame("="), bold(label), harmless(strings.TrimSuffix(line, "\n")))
			label = strings.Repeat(" ", len(label))
		}
		fmt.Fprintln(w)
	}
}

// window returns the part of the excerpt that is shown, and where its underline starts and how wide it is, in cells.
func (s Span) window() (line string, indent, width int) {
	const mostShown, mostBefore = 140, 60
	chars := []rune(s.Excerpt)
	start := min(max(s.Column-1, 0), len(chars))
	end := start + 1
	if s.EndLine > s.Line {
		end = len(chars)
	} else if s.EndColumn > s.Column {
		end = s.EndColumn - 1
	}
	from := max(min(start-mostBefore, len(chars)-mostShown), 0)
	to := min(from+mostShown, len(chars))
	end = min(end, to)
	before, marked, after := harmless(string(chars[from:start])), harmless(string(chars[start:end])), harmless(string(chars[end:to]))
	if from > 0 {
		before = "..." + before
	}
	if to < len(chars) {
		after += "..."
	}
	return before + marked + after, runewidth.StringWidth(before), max(runewidth.StringWidth(marked), 1)
}

// harmless spells out the characters that could steer a terminal, start a line or reorder the text around them.
func harmless(text string) string {
	var out strings.Builder
	for _, r := range text {
		switch {
		case r == '\t':
			out.WriteString("    ")
		case unicode.IsControl(r) || unicode.In(r, unicode.Bidi_Control, unicode.Zl, unicode.Zp):
			out.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		default:
			out.WriteRune(r)
		}
	}
	return out.String()
}
