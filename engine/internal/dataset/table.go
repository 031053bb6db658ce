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

// maxTitleRows is how many rows of one cell may stand above the header.
const maxTitleRows = 5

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

// sampleOf copies the first rows that are not empty.
func sampleOf(rows iter.Seq[tableRow]) (sample []tableRow) {
	for r := range rows {
		if r.isEmpty() {
			continue
		}
		if sample = append(sample, r.clone()); len(sample) == sampleRows {
			break
		}
	}
	return sample
}

// headerIndex finds the header among a table's first rows. Rows of one cell above a wider row are a title
// if a spreadsheet wrote them, or a blank line or # sets them apart; otherwise they could be a column with a stray delimiter.
func headerIndex(first []tableRow, isSheet bool) int {
	index := slices.IndexFunc(first, func(r tableRow) bool { return r.fault != nil || r.filled() > 1 })
	if index < 1 || index > maxTitleRows || first[index].fault != nil {
		return 0
	}
	title, header := first[index-1], first[index]
	isApart := header.line > title.line+1 || bytes.HasPrefix(title.cells[0], []byte("#"))
	if isSheet || isApart || len(title.cells) == len(header.cells) {
		return index
	}
	return 0
}

// table turns the rows under a header into records.
type table struct {
	*file
	// isSheet is whether a row leaves out the empty cells at its end.
	isSheet bool
	header  tableRow
	columns []column
	json    []byte
}

// column is a field, unless it is unnamed: then its cells must be empty.
type column struct {
	name     string
	unnamed  bool
	declared *shape.Shape
}

func readTable(f *file, rows iter.Seq[tableRow], isSheet bool) {
	t := &table{file: f, isSheet: isSheet}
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
}

// start reads the first rows, and reports whether to go on.
func (t *table) start(first []tableRow) bool {
	index := headerIndex(first, t.isSheet)
	if t.header = first[index]; !t.isSound(t.header) || !t.nameColumns() {
		return false
	}
	if index > 0 {
		t.report(t.line(first[0].line).Warnf(codeHeader, "%s is skipped as a title, and line %d is read as the header",
			quote(string(bytes.Join(first[0].cells, nil))), t.header.line).Hintf("delete the lines above the header"))
	}
	for _, r := range first[index+1:] {
		t.record(r)
	}
	return !t.stopped
}

func (t *table) nameColumns() bool {
	numbers := map[string]int{}
	for i, cell := range t.header.cells {
		name := strings.Trim(strings.TrimSpace(string(cell)), "\uFEFF\u200B")
		if earlier := numbers[name]; earlier > 0 && name != "" {
			t.report(t.line(t.header.line).Errorf(codeHeader, "columns %d and %d are both named %s", earlier, i+1, quote(name)).
				Hintf("rename one; the first row must name the columns"))
			return false
		}
		numbers[name] = i + 1
		t.columns = append(t.columns, column{name: name, unnamed: name == "", declared: fieldOf(t.declared, name)})
	}
	return true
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
	t.json = append(t.json[:0], '{')
	for i, column := range t.columns {
		var cell []byte
		if i < len(r.cells) {
			cell = r.cells[i]
		}
		if column.unnamed {
			// A first column with no name is the row index that pandas and R write.
			if i > 0 && !isBlank(cell) || i == 0 && !isIndex(cell) {
				return t.unnamed(r, i)
			}
			continue
		}
		var fault *flaw
		if t.json, fault = appendCell(t.json, column, cell); fault != nil {
			return t.report(t.line(r.line).Errorf(codeCell, "column %s holds %s, which %s", quote(column.name), quote(string(cell)), fault.cause).
				Hintf("%s", fault.fix))
		}
	}
	t.json = append(t.json, '}')
	return t.emit(t.json, r.line)
}

func isIndex(cell []byte) bool { return len(bytes.Trim(cell, " 0123456789")) == 0 }

func (t *table) unnamed(r tableRow, index int) bool {
	return t.report(t.line(r.line).
		Errorf(codeHeader, "column %d holds %s, but has no name on line %d", index+1, quote(string(r.cells[index])), t.header.line).
		Hintf("name the column or clear it; if line %d is not the header, delete what is above the header", t.header.line))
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
		t.unnamed(r, len(t.columns)+beyond)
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
