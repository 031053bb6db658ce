package dataset

import (
	"bytes"
	"slices"
)

// maxTitleRows is how many rows of one cell may stand above the header.
const maxTitleRows = 5

// headerIndex finds the header among a table's first rows. Rows of one cell above a wider row are a title
// if a spreadsheet wrote them, or a blank line or # sets them apart; otherwise they could be a column with a stray delimiter.
func headerIndex(first []tableRow, isSheet bool) int {
	index := slices.IndexFunc(first, func(r tableRow) bool { return r.fault != nil || r.filled() > 1 })
	if index < 1 || index > maxTitleRows || first[index].fault != nil {
		return 0
	}
	title, header := first[index-1], first[index]
	if !isBlank(header.cells[0]) && isIndex(header.cells[0]) {
		return 0 // a row's number, under a header that names one column
	}
	isApart := header.line > title.line+1 || bytes.HasPrefix(title.cells[0], []byte("#"))
	if isSheet || isApart || len(title.cells) == len(header.cells) {
		return index
	}
	return 0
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
		name := string(trimName(cell))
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

func sameName(a, b []byte) bool { return bytes.Equal(trimName(a), trimName(b)) }

func trimName(cell []byte) []byte { return bytes.TrimSpace(bytes.TrimPrefix(cell, []byte("\uFEFF"))) }

func isIndex(cell []byte) bool { return len(bytes.Trim(cell, " 0123456789")) == 0 }

// refuseUnnamed ends the reading, since the fault is the header's and every row would repeat it.
func (t *table) refuseUnnamed(r tableRow, index int) {
	t.report(t.line(r.line).
		Errorf(codeHeader, "column %d holds %s, but has no name on line %d", index+1, quote(string(r.cells[index])), t.header.line).
		Hintf("name the column or clear it; if line %d is not the header, delete what is above the header", t.header.line))
	t.stopped = true
}
