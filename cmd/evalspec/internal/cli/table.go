package cli

import (
	"io"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"
	"github.com/mattn/go-runewidth"

	"github.com/evalspec/evalspec/engine/report"
)

// table is rows of users' text, printed in columns. text/tabwriter would misalign wide characters.
type table struct {
	indent string
	// right marks the columns of numbers.
	right []int
	rows  [][]string
}

func (t *table) add(cells ...string) {
	for i, cell := range cells {
		cells[i] = report.Escape(cell)
	}
	t.rows = append(t.rows, cells)
}

func (t *table) print(w io.Writer) error {
	widths := map[int]int{}
	for _, row := range t.rows {
		for i, cell := range row {
			widths[i] = max(widths[i], runewidth.StringWidth(cell))
		}
	}
	var out strings.Builder
	for _, row := range t.rows {
		padded := make([]string, len(row))
		for i, cell := range row {
			if padded[i] = runewidth.FillRight(cell, widths[i]); slices.Contains(t.right, i) {
				padded[i] = runewidth.FillLeft(cell, widths[i])
			}
		}
		out.WriteString(strings.TrimRight(t.indent+strings.Join(padded, "  "), " ") + "\n")
	}
	_, err := io.WriteString(w, out.String())
	return err
}

func count(n int) string { return humanize.Comma(int64(n)) }

// counted spells an amount with its noun: "1 record", "1,319 records".
func counted(n int, noun string) string { return count(n) + " " + english.PluralWord(n, noun, "") }

func shortID(id string) string { return id[:min(len(id), 8)] }
