package dataset

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"runtime"
	"strings"

	"github.com/parquet-go/parquet-go"
	layout "github.com/parquet-go/parquet-go/format"

	"github.com/evalspec/evalspec/spec/value"
)

const (
	// parquetBatch is how many rows are read at once.
	parquetBatch = 32
	// Writers end a page only every 1,024 values, so rows of bulkyRowBytes and more make huge pages. The collector would
	// let as much garbage pile up as those take, so it is run after every sweepBytes of such rows.
	bulkyRowBytes, sweepBytes = 16 << 10, 3 << 20
)

func readParquet(f *file) {
	var opened *parquet.File
	err := guarded(func() (err error) {
		opened, err = parquet.OpenFile(f.handle, f.size, parquet.SkipPageIndex(true), parquet.SkipBloomFilters(true))
		return err
	})
	if err == nil {
		a := &assembler{file: f, root: opened.Root()}
		for _, group := range opened.RowGroups() {
			if err = a.readGroup(group); err != nil || f.stopped {
				break
			}
		}
	}
	if err != nil {
		f.report(f.line(0).Errorf(codeSyntax, "cannot read the file as Parquet: %v", err).
			Hintf("it may be cut short or of another format; write or download it again"))
	}
}

// guarded turns a panic into an error: the library panics on some damaged files, and so would levels that contradict the schema.
func guarded(read func() error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("it is damaged (%v)", cause)
		}
	}()
	return read()
}

// assembler rebuilds nested records from Parquet's columns, by their repetition and definition levels.
// The library's own mapping to Go maps keeps the wrappers around lists and loses logical types.
type assembler struct {
	*file
	root   *parquet.Column
	number int
	// pending is, for each leaf column, the row's values that are still to be written.
	pending [][]parquet.Value
	json    []byte
	fault   *flaw
	faultIn *parquet.Column
}

func (a *assembler) readGroup(group parquet.RowGroup) error {
	var reader parquet.Rows
	if err := guarded(func() error { reader = group.Rows(); return nil }); err != nil {
		return err
	}
	defer reader.Close()
	rows := make([]parquet.Row, parquetBatch)
	unswept := 0
	for left := group.NumRows(); left > 0 && !a.stopped; {
		var count int
		err := guarded(func() (err error) { count, err = reader.ReadRows(rows); return err })
		if err != nil && !errors.Is(err, io.EOF) {
			return err
		}
		if count == 0 {
			return fmt.Errorf("it ends after row %d, before its last", a.number)
		}
		for _, r := range rows[:count] {
			if err := guarded(func() error { a.assemble(r); return nil }); err != nil {
				return err
			}
			if a.deliver(); len(a.json) >= bulkyRowBytes {
				unswept += len(a.json)
			}
		}
		if left -= int64(count); unswept >= sweepBytes {
			runtime.GC()
			unswept = 0
		}
	}
	return nil
}

func (a *assembler) assemble(r parquet.Row) {
	a.pending, a.json, a.fault = a.pending[:0], a.json[:0], nil
	for _, values := range r.Range {
		a.pending = append(a.pending, values)
	}
	a.object(a.root)
}

func (a *assembler) deliver() {
	switch a.number++; {
	case a.fault != nil:
		a.report(a.line(a.number).Errorf(codeCell, "column %s %s", quote(strings.Join(a.faultIn.Path(), ".")), a.fault.cause).
			Hintf("%s", a.fault.fix))
	case len(a.json) > maxRowBytes:
		a.failed(a.number, bufio.ErrTooLong)
	default:
		a.emit(a.json, a.number)
	}
}

// field writes a column with its repetition: a list if it repeats, null if it is absent.
func (a *assembler) field(c *parquet.Column) {
	switch {
	case c.Repeated():
		a.each(c, "[]", func() { a.one(c) })
	case a.skipIfAbsent(c):
		a.json = append(a.json, "null"...)
	default:
		a.one(c)
	}
}

// one writes one occurrence of a column that is present.
func (a *assembler) one(c *parquet.Column) {
	if c.Leaf() {
		a.json, _ = value.Append(a.json, a.leaf(c)) // a leaf's number is finite
		return
	}
	if children := c.Columns(); len(children) == 1 && children[0].Repeated() {
		switch repeated := children[0]; logicalType(c).(type) {
		case *layout.ListType:
			a.each(repeated, "[]", func() { a.item(c, repeated) })
			return
		case *layout.MapType:
			if pair := repeated.Columns(); len(pair) == 2 && pair[0].Leaf() {
				a.each(repeated, "{}", func() { a.entry(pair[0], pair[1]) })
				return
			}
		}
	}
	a.object(c)
}

func (a *assembler) object(c *parquet.Column) {
	a.json = append(a.json, '{')
	for _, child := range c.Columns() {
		a.json = appendKey(a.json, child.Name())
		a.field(child)
	}
	a.json = append(a.json, '}')
}

// item follows the format's rules for older lists, in which the repeated level is itself the item.
func (a *assembler) item(list, repeated *parquet.Column) {
	inner := repeated.Columns()
	if len(inner) != 1 || inner[0].Repeated() || repeated.Name() == "array" || repeated.Name() == list.Name()+"_tuple" {
		a.one(repeated)
		return
	}
	a.field(inner[0])
}

func (a *assembler) entry(key, content *parquet.Column) {
	name, _ := value.Text(a.leaf(key)) // a key is never null
	a.json = append(value.AppendString(a.json, name), ':')
	a.field(content)
}

// each calls write for every occurrence of a repeated column, between brackets.
func (a *assembler) each(c *parquet.Column, brackets string, write func()) {
	a.json = append(a.json, brackets[0])
	for more := !a.skipIfAbsent(c); more; {
		a.json = separate(a.json)
		write()
		rest := a.pending[firstLeaf(c)]
		more = len(rest) > 0 && rest[0].RepetitionLevel() == c.MaxRepetitionLevel()
	}
	a.json = append(a.json, brackets[1])
}

func (a *assembler) skipIfAbsent(c *parquet.Column) bool {
	absent := a.pending[firstLeaf(c)][0].DefinitionLevel() < c.MaxDefinitionLevel()
	if absent {
		a.skip(c)
	}
	return absent
}

// skip drops the placeholder that each leaf holds for an absent column.
func (a *assembler) skip(c *parquet.Column) {
	if c.Leaf() {
		a.pending[c.Index()] = a.pending[c.Index()][1:]
	}
	for _, child := range c.Columns() {
		a.skip(child)
	}
}

func (a *assembler) leaf(c *parquet.Column) any {
	converted, fault := parquetValue(a.pending[c.Index()][0], logicalType(c))
	if a.skip(c); fault != nil && a.fault == nil {
		a.fault, a.faultIn = fault, c
	}
	return converted
}

func firstLeaf(c *parquet.Column) int {
	for !c.Leaf() {
		c = c.Columns()[0]
	}
	return c.Index()
}

func logicalType(c *parquet.Column) layout.LogicalTypeValue {
	if logical := c.Type().LogicalType(); logical != nil {
		return logical.Value
	}
	return nil
}
