package dataset

import (
	"archive/zip"
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"iter"
	"slices"
	"strconv"
	"strings"

	"github.com/evalspec/evalspec/spec"
)

// maxSheetColumns is the format's own bound.
const maxSheetColumns = 16_384

func readXLSX(f *file) {
	book := &workbook{}
	defer book.texts.close()
	switch err := book.open(f.handle, f.size); {
	case errors.Is(err, zip.ErrFormat):
		f.report(f.line(0).Errorf(codeSyntax, "the file is not an XLSX workbook: it has another format or a password, or is cut short").
			Hintf(`save it as an "Excel Workbook" with no password`))
	case err != nil:
		f.failed(0, err)
	default:
		if chosen, ok := chooseSheet(f, book); ok {
			(&table{file: f, isSheet: true}).read(book.rows(chosen))
		}
	}
}

// chooseSheet returns the sheet that the spec names, or else the only visible one with data.
func chooseSheet(f *file, book *workbook) (sheet, bool) {
	var names []string
	var chosen sheet
	for _, s := range book.sheets {
		if f.sheet.IsSet() && s.name == f.sheet.Value {
			return s, true
		}
		if f.sheet.IsSet() || !s.hidden && book.hasData(s) {
			names, chosen = append(names, s.name), s
		}
	}
	switch {
	case f.sheet.IsSet():
		f.report(f.sheet.Node.Span().Errorf(codeFile, "%s has no sheet %s", f.path, quote(f.sheet.Value)).
			Hintf("%s", spec.Suggest(f.sheet.Value, names)))
		return sheet{}, false
	case len(names) > 1:
		f.report(f.line(0).Errorf(codeFile, "%d sheets hold data: %q", len(names), names).Hintf("choose one with `dataset.sheet`"))
	}
	return chosen, len(names) == 1
}

func (w *workbook) hasData(s sheet) bool {
	for r := range w.rows(s) {
		if !r.isEmpty() {
			return true
		}
	}
	return false
}

// sheetCell is a <c> element.
type sheetCell struct {
	ref, kind, style string
	content          []byte
	hasFormula       bool
}

// rows gives a sheet's rows as text. A fault that ends the reading is the last row.
func (w *workbook) rows(s sheet) iter.Seq[tableRow] {
	return func(yield func(tableRow) bool) {
		var (
			current tableRow
			cell    sheetCell
			size    int
		)
		err := w.walk(s.part, func(e element) bool {
			switch {
			case e.opens("row"):
				number, _ := strconv.Atoi(e.attr("r")) // it is optional
				current, size = tableRow{line: cmp.Or(number, current.line+1), cells: current.cells[:0]}, 0
			case e.opens("c"):
				cell = sheetCell{ref: e.attr("r"), kind: e.attr("t"), style: e.attr("s")}
			case current.fault != nil && !e.closes("row"):
			case e.closes("f"):
				cell.hasFormula = true
			case e.closes("v"), e.isText():
				cell.content = append(cell.content, e.text...)
				if len(cell.content) > maxRowBytes {
					current.fault = bufio.ErrTooLong
				}
			case e.closes("c"):
				var text []byte
				if text, current.fault = w.textOf(cell); current.fault == nil {
					current.cells, current.fault = putCell(current.cells, cell.ref, text)
				}
				if size += len(text); size > maxRowBytes {
					current.fault = bufio.ErrTooLong
				}
			case e.closes("row"):
				return yield(current)
			}
			return true
		})
		if err != nil {
			yield(tableRow{line: current.line, fault: err})
		}
	}
}

// putCell adds a cell in the column of a reference such as C7, or next if it has none.
func putCell(cells [][]byte, ref string, text []byte) ([][]byte, error) {
	column := 0
	for _, letter := range strings.ToUpper(strings.TrimRight(ref, "0123456789")) {
		column = min(column*26+int(letter-'A')+1, maxSheetColumns+1)
	}
	if column = cmp.Or(column, len(cells)+1); column <= len(cells) || column > maxSheetColumns {
		return cells, fmt.Errorf("the cell %s is out of place", quote(ref))
	}
	return append(append(cells, make([][]byte, column-1-len(cells))...), text), nil
}

func (w *workbook) textOf(c sheetCell) ([]byte, error) {
	switch {
	case c.kind == "str" || c.kind == "inlineStr":
		return unescapeCell(c.content), nil
	case len(c.content) == 0 && c.hasFormula:
		return nil, &flaw{"the formula in " + quote(c.ref) + " has no stored result", "open the workbook in a spreadsheet program and save it"}
	case len(c.content) == 0 || c.kind == "d":
		return c.content, nil
	case c.kind == "e":
		return nil, &flaw{fmt.Sprintf("the cell %s holds the error %s", quote(c.ref), quote(string(c.content))), "correct its formula, or clear it"}
	case c.kind == "b" && slices.Contains([]string{"1", "true"}, string(c.content)):
		return []byte("TRUE"), nil
	case c.kind == "b":
		return []byte("FALSE"), nil
	case c.kind == "s":
		index, err := strconv.Atoi(string(c.content))
		if err != nil || index < 0 || index >= len(w.shared) {
			return nil, fmt.Errorf("the cell %s refers to text that the workbook lacks", quote(c.ref))
		}
		text, err := w.texts.get(w.shared[index])
		return slices.Clone(text), err
	}
	style := asNumber
	if index, _ := strconv.Atoi(c.style); index >= 0 && index < len(w.styles) { // none is the first
		style = w.styles[index]
	}
	text, err := style.spell(string(c.content), w.date1904)
	return []byte(text), err
}
