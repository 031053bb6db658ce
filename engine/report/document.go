package report

import (
	"slices"
	"strings"

	"github.com/evalspec/evalspec/spec/printable"
)

// mark is how something came out, from best to worst.
type mark int

const (
	unmarked mark = iota
	good
	neutral
	bad
	doubtful
)

func (m mark) String() string { return [...]string{" ", "✓", "·", "✗", "!"}[m] }

// section is one run, comparison or group, as the text and Markdown formats both lay it out. Its text is not yet escaped.
type section struct {
	mark             mark
	verdict, subject string
	// why has a sentence for each thing that went wrong.
	why    []string
	tables []table
	notes  []string
	// listings explain single failures.
	listings []listing
	footer   []string
	link     string
	commands []string
}

type table struct {
	title  string
	header []string
	rows   []row
}

type row struct {
	mark  mark
	cells []string
}

func (t *table) add(m mark, cells ...string) { t.rows = append(t.rows, row{m, cells}) }

// trimmed drops the columns that say nothing.
func (t table) trimmed() table {
	kept := table{title: t.title, rows: make([]row, len(t.rows))}
	for column, heading := range t.header {
		if slices.ContainsFunc(t.rows, func(r row) bool { return r.cells[column] != "" }) {
			kept.header = append(kept.header, heading)
			for i, r := range t.rows {
				kept.rows[i] = row{r.mark, append(kept.rows[i].cells, r.cells[column])}
			}
		}
	}
	return kept
}

// listing has lines that are escaped and aligned, for a fixed-width font.
type listing struct {
	mark  mark
	title string
	lines []string
}

// sections puts an overview first wherever there is more than one verdict.
func sections(r *Report) []section {
	var all []section
	for _, run := range r.Runs {
		all = append(all, runSection(run))
		if run.Comparison != nil {
			all = append(all, comparisonSection(run.Comparison))
		}
	}
	for _, c := range r.Comparisons {
		all = append(all, comparisonSection(c))
	}
	if len(all) > 1 {
		all = slices.Insert(all, 0, overview(r, all))
	}
	return all
}

// aligned escapes cells and pads them into columns.
func aligned(rows [][]string) []string {
	var widths []int
	for _, cells := range rows {
		for i, cell := range cells {
			if i == len(widths) {
				widths = append(widths, 0)
			}
			widths[i] = max(widths[i], printable.Width(Escape(cell)))
		}
	}
	lines := make([]string, len(rows))
	for n, cells := range rows {
		var line strings.Builder
		for i, cell := range cells {
			cell = Escape(cell)
			line.WriteString(cell + strings.Repeat(" ", widths[i]+2-printable.Width(cell)))
		}
		lines[n] = strings.TrimRight(line.String(), " ")
	}
	return lines
}
