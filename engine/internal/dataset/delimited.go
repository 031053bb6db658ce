package dataset

import (
	"bytes"
	"io"
	"iter"
)

// dialect is how a text file separates its cells.
type dialect struct {
	delimiter byte
	// padded is whether the spaces after a delimiter belong to it.
	padded bool
}

const quotingFix = `put quotes around the whole cell, and double each quote inside it: "a ""b"" c"`

// rowCutter parses RFC 4180 rows. Unlike encoding/csv it keeps a CRLF inside quotes, and also ends a row at a lone CR.
type rowCutter struct {
	dialect
	row  tableRow
	text []byte // the cells' content, end to end
	ends []int
}

// rows gives each row of text, whose first line has the given number. A fault that ends the reading is the last row.
func (d dialect) rows(text io.Reader, line int) iter.Seq[tableRow] {
	return func(yield func(tableRow) bool) {
		cutter := &rowCutter{dialect: d}
		scanner := split(text, cutter.cut)
		for scanner.Scan() {
			if cutter.row.line = line; !yield(cutter.row) {
				return
			}
			raw := scanner.Bytes()
			line += countLines(raw) + bytes.Count(raw, []byte("\r")) - bytes.Count(raw, []byte("\r\n"))
		}
		if err := scanner.Err(); err != nil {
			yield(tableRow{line: line, fault: err})
		}
	}
}

func (c *rowCutter) cut(data []byte, atEOF bool) (int, []byte, error) {
	if len(data) == 0 {
		return 0, nil, nil
	}
	c.text, c.ends, c.row.fault = c.text[:0], c.ends[:0], nil
	rest := data
	for {
		rest = c.cell(rest)
		c.ends = append(c.ends, len(c.text))
		if len(rest) == 0 || rest[0] != c.delimiter {
			break
		}
		if rest = rest[1:]; c.padded {
			rest = bytes.TrimLeft(rest, " ")
		}
	}
	if len(rest) < len("\r\n") && !atEOF {
		return 0, nil, nil
	}
	length := len(data) - len(bytes.TrimPrefix(bytes.TrimPrefix(rest, []byte("\r")), []byte("\n")))
	c.row.cells = c.row.cells[:0]
	start := 0
	for _, end := range c.ends {
		c.row.cells, start = append(c.row.cells, c.text[start:end]), end
	}
	return length, data[:length], nil
}

// cell adds the cell that data starts with to the text, and returns what follows it.
func (c *rowCutter) cell(data []byte) []byte {
	if len(data) == 0 || data[0] != '"' {
		return c.bare(data)
	}
	start := len(c.text)
	rest, closed := c.quoted(data[1:])
	switch after := bytes.TrimLeft(rest, " "); {
	case !closed:
		c.row.fault = &flaw{"a quoted cell that starts in this row is never closed", quotingFix}
		return nil
	case c.bareLength(after) == 0:
		return after
	case c.delimiter == '\t' && c.bareLength(data) > len(data)-len(rest):
		// Many programs write TSV with no quoting, and this cell merely starts with a quotation.
		c.text = c.text[:start]
		return c.bare(data)
	}
	c.row.fault = &flaw{"text follows the closing quote of a cell", quotingFix}
	return c.bare(rest)
}

func (c *rowCutter) quoted(data []byte) (rest []byte, closed bool) {
	for {
		content, after, found := bytes.Cut(data, []byte(`"`))
		c.text = append(c.text, content...)
		if len(after) == 0 || after[0] != '"' {
			return after, found
		}
		c.text, data = append(c.text, '"'), after[1:]
	}
}

func (c *rowCutter) bare(data []byte) []byte {
	length := c.bareLength(data)
	c.text = append(c.text, data[:length]...)
	return data[length:]
}

func (c *rowCutter) bareLength(data []byte) int {
	for i, b := range data {
		if b == c.delimiter || b == '\n' || b == '\r' {
			return i
		}
	}
	return len(data)
}
