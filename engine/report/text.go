package report

import (
	"bytes"
	"strings"

	"github.com/fatih/color"

	"github.com/evalspec/evalspec/spec"
)

// terminal writes text that is already escaped.
type terminal struct {
	out     *bytes.Buffer
	colored bool
}

func writeText(out *bytes.Buffer, r *Report) error {
	t := terminal{out, r.Color}
	spec.Render(out, r.Diagnostics, r.Color)
	// Warnings alone, as a run prints them before it starts, need no verdict.
	if r.Diagnostics.HasErrors() || r.isValidation() && (len(r.Specs) > 0 || len(r.Diagnostics) == 0) {
		t.section(validation(r))
	}
	for _, s := range sections(r) {
		t.section(s)
	}
	return nil
}

func (t terminal) paint(text string, attributes ...color.Attribute) string {
	if !t.colored {
		return text
	}
	paint := color.New(attributes...)
	paint.EnableColor()
	return paint.Sprint(text)
}

func (m mark) color() color.Attribute {
	return [...]color.Attribute{color.Reset, color.FgGreen, color.Faint, color.FgRed, color.FgYellow}[m]
}

func (t terminal) mark(m mark) string {
	if m == unmarked {
		return m.String()
	}
	return t.paint(m.String(), m.color())
}

func (t terminal) line(parts ...string) {
	t.out.WriteString(strings.TrimRight(strings.Join(parts, ""), " ") + "\n")
}

// gap starts a new block.
func (t terminal) gap() {
	if t.out.Len() > 0 {
		t.line()
	}
}

func (t terminal) section(s section) {
	t.gap()
	t.line(t.paint(s.mark.String()+" "+strings.ToUpper(s.verdict), s.mark.color(), color.Bold), "  ", Escape(s.subject))
	for _, why := range s.why {
		t.line("  ", Escape(why))
	}
	for _, table := range s.tables {
		if len(table.rows) > 0 {
			t.table(table.trimmed())
		}
	}
	if len(s.notes) > 0 {
		t.gap()
	}
	for _, note := range s.notes {
		t.line("  ", Escape(note))
	}
	for _, l := range s.listings {
		t.gap()
		t.line(t.mark(l.mark), " ", t.paint(Escape(l.title), color.Bold))
		for _, line := range l.lines {
			t.line("    ", line)
		}
	}
	if len(s.footer) > 0 {
		t.gap()
	}
	for _, line := range s.footer {
		t.line("  ", t.paint(Escape(line), color.Faint))
	}
	if s.link != "" {
		t.line("  ", Escape(s.link))
	}
	for _, command := range s.commands {
		t.line("  next: ", Escape(command))
	}
}

func (t terminal) table(table table) {
	t.gap()
	if table.title != "" {
		t.line("  ", t.paint(Escape(table.title), color.Bold))
	}
	grid := [][]string{table.header}
	for _, r := range table.rows {
		grid = append(grid, r.cells)
	}
	lines := aligned(grid)
	t.line("  ", t.paint(lines[0], color.Faint))
	for i, line := range lines[1:] {
		t.line(t.mark(table.rows[i].mark), " ", line)
	}
}
