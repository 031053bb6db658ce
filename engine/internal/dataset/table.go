package dataset

import (
	"bytes"
	"iter"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/dustin/go-humanize/english"

	"github.com/evalspec/evalspec/spec/shape"
)

// tableRow is a row of a CSV file or a sheet. Its cells are valid only until the next row.
type tableRow struct {
	line  int
	cells [][]byte
	fault error
}

func (r tableRow) filled() (count int) {
	for _, cell := range r.cells {
		if !isBlank(cell) {
			count++
		}
	}
	return count
}

func isBlank(cell []byte) bool { return len(bytes.TrimSpace(cell)) == 0 }

func (r tableRow) isEmpty() bool { return r.fault == nil && r.filled() == 0 }

func (r tableRow) clone() tableRow {
	r.cells = slices.Clone(r.cells)
	for i, cell := range r.cells {
		r.cells[i] = bytes.Clone(cell)
	}
	return r
}

// table turns the rows under a header into records.
type table struct {
	*file
	// isSheet is whether a row leaves out the empty cells at its end.
	isSheet bool
	// pointMayGroup is set for semicolons, which spreadsheets write where 1.234 is over a thousand.
	pointMayGroup bool
	header        tableRow
	columns       []column
	json          []byte
	// totalLine is the latest row's line, if that row looks like a total.
	totalLine int
}

// column is a field, unless it is unnamed: then its cells must be empty.
type column struct {
	name     string
	unnamed  bool
	declared *shape.Shape
}

func (t *table) read(rows iter.Seq[tableRow]) {
	var first []tableRow
	for r := range rows {
		switch {
		case r.isEmpty():
		case t.columns != nil:
			if !t.record(r) {
				return
			}
		default:
			if first = append(first, r.clone()); len(first) > maxTitleRows && !t.start(first) {
				return
			}
		}
	}
	if t.columns == nil && len(first) > 0 {
		t.start(first)
	}
	if t.totalLine > 0 {
		t.report(t.line(t.totalLine).Warnf(codeRecord, "the last row looks like a total, but is read as a record").
			Hintf("delete it, unless it is one"))
	}
}

// isSound reports whether a row could be read as text, and says why if not.
func (t *table) isSound(r tableRow) bool {
	if r.fault != nil {
		t.failed(r.line, r.fault)
		return false
	}
	for _, cell := range r.cells {
		if !utf8.Valid(cell) {
			t.report(notUTF8(t.line(r.line), firstInvalid(cell)))
			return false
		}
	}
	return true
}

func firstInvalid(text []byte) byte {
	for {
		r, size := utf8.DecodeRune(text)
		if r == utf8.RuneError && size == 1 {
			return text[0]
		}
		text = text[size:]
	}
}

// record emits a row or reports its fault, and returns whether to go on.
func (t *table) record(r tableRow) bool {
	if !t.isSound(r) || !t.hasRightWidth(r) {
		return !t.stopped
	}
	if len(r.cells) > 1 && slices.EqualFunc(r.cells, t.header.cells, sameName) {
		return t.report(t.line(r.line).Errorf(codeHeader, "line %d repeats the header", r.line).
			Hintf("delete it; to join files, list them in `dataset.path`"))
	}
	if t.totalLine = 0; isTotal(r) {
		t.totalLine = r.line
	}
	t.json = append(t.json[:0], '{')
	for i, column := range t.columns {
		var cell []byte
		if i < len(r.cells) {
			cell = r.cells[i]
		}
		if column.unnamed {
			// A first column with no name is the row index that pandas and R write.
			if i > 0 && !isBlank(cell) || i == 0 && !isIndex(cell) {
				t.refuseUnnamed(r, i)
				return false
			}
			continue
		}
		if fault := t.appendCell(column, cell); fault != nil {
			return t.report(t.line(r.line).Errorf(codeCell, "column %s holds %s, which %s", quote(column.name), quote(string(cell)), fault.cause).
				Hintf("%s", fault.fix))
		}
	}
	t.json = append(t.json, '}')
	return t.emit(t.json, r.line)
}

func isTotal(r tableRow) bool {
	label := bytes.TrimRight(r.cells[0], ": ")
	return slices.ContainsFunc([]string{"total", "totals", "grand total", "sum"}, func(word string) bool {
		return len(label) == len(word) && strings.EqualFold(string(label), word)
	})
}

func (t *table) hasRightWidth(r tableRow) bool {
	named := len(t.columns)
	for named > 0 && t.columns[named-1].unnamed {
		named--
	}
	beyond := slices.IndexFunc(r.cells[min(len(t.columns), len(r.cells)):], func(cell []byte) bool { return !isBlank(cell) })
	switch {
	case beyond < 0 && (t.isSheet || len(r.cells) >= named):
		return true
	case t.isSheet:
		t.refuseUnnamed(r, len(t.columns)+beyond)
		return false
	}
	fix := "put quotes around a cell that holds the delimiter or a line break, and keep the delimiters of empty cells"
	if len(t.columns) == 1 {
		fix = "if the first line is a title, delete it; otherwise put quotes around a cell that holds a delimiter"
	}
	t.report(t.line(r.line).Errorf(codeSyntax, "line %d has %s, but the header on line %d has %d",
		r.line, english.Plural(len(r.cells), "cell", ""), t.header.line, len(t.columns)).Hintf("%s", fix))
	return false
}
