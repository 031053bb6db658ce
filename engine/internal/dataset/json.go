package dataset

import (
	"bufio"
	"bytes"
	"io"

	"github.com/go-json-experiment/json/jsontext"
)

const jsonSpace = " \t\r\n"

// readJSONLines reads a record a line, or what readJSON reads if the file starts as an array or
// as indented JSON, or ends its lines with a lone CR.
func readJSONLines(f *file) {
	text, head := f.text()
	if text == nil {
		return
	}
	first, _, _ := bytes.Cut(bytes.TrimLeft(head, jsonSpace), []byte("\n"))
	first = bytes.TrimSpace(first)
	if bytes.HasPrefix(first, []byte("[")) || string(first) == "{" || bytes.Contains(first, []byte("}\r")) {
		readValues(f, text)
		return
	}
	lines, number := split(text, bufio.ScanLines), 1
	for ; lines.Scan(); number++ {
		// Files that were joined with cat keep a byte order mark each.
		line := bytes.TrimPrefix(lines.Bytes(), []byte("\uFEFF"))
		if len(bytes.TrimLeft(line, jsonSpace)) > 0 && !f.emit(line, number) {
			return
		}
	}
	f.failed(number, lines.Err())
}

// readJSON reads an array of records, or records one after another.
func readJSON(f *file) {
	if text, _ := f.text(); text != nil && readValues(f, text) {
		f.report(f.line(1).Errorf(codeRecord, "the file holds one JSON object, not a list of records").
			Hintf("make the list of records the whole file; for a single record, put [ ] around it"))
	}
}

// readValues emits each value, and reports whether the file is one object and nothing else.
func readValues(f *file, text io.Reader) (lone bool) {
	cutter := &valueCutter{line: 1}
	values := split(text, cutter.cut)
	for values.Scan() {
		if !f.emit(values.Bytes(), cutter.line-countLines(values.Bytes())) {
			return false
		}
	}
	f.failed(cutter.line, values.Err())
	return cutter.state == loose && cutter.count == 1 && values.Err() == nil
}

type arrayState int

const (
	atStart arrayState = iota
	loose              // values with no array around them
	afterOpen
	afterItem
	afterComma
	afterClose
)

// valueCutter finds the items of a file's array. It only matches brackets: the items are parsed later, on all cores.
type valueCutter struct {
	state arrayState
	line  int
	count int
}

func (c *valueCutter) cut(data []byte, atEOF bool) (int, []byte, error) {
	for i, b := range data {
		switch {
		case b == '\n':
			c.line++
		case b == ' ' || b == '\t' || b == '\r':
		case b == '[' && c.state == atStart:
			c.state = afterOpen
		case b == ']' && (c.state == afterOpen || c.state == afterItem):
			c.state = afterClose
		case b == ',' && c.state == afterItem:
			c.state = afterComma
		case c.state == afterItem:
			return 0, nil, &flaw{"a record is followed by neither a comma nor ]", "put a comma between records"}
		case c.state == afterClose:
			return 0, nil, &flaw{"more text follows the list of records", "keep all records in one list"}
		case b == ',' || b == ']':
			return 0, nil, &flaw{"a comma or bracket is out of place", "remove it; JSON allows no comma after the last record"}
		case b == '/' || b == '#':
			return 0, nil, &flaw{"JSON has no comments", "remove it"}
		default:
			length := valueLength(data[i:])
			if length < 0 && !atEOF {
				return i, nil, nil
			}
			if length < 0 {
				length = len(data) - i
			}
			return i + length, c.take(data[i : i+length]), nil
		}
	}
	if atEOF && c.state != atStart && c.state != loose && c.state != afterClose {
		return 0, nil, &flaw{"the list of records is never closed", "the file may be cut short; it must end with ]"}
	}
	return len(data), nil, nil
}

func (c *valueCutter) take(item []byte) []byte {
	c.count++
	c.line += countLines(item)
	if c.state == atStart || c.state == loose {
		c.state = loose
	} else {
		c.state = afterItem
	}
	return item
}

// valueLength returns the length of the value that data starts with, or -1 if its end is not in sight.
func valueLength(data []byte) int {
	depth := 0
	for i := 0; i < len(data); i++ {
		switch data[i] {
		case '"':
			if i = closingQuote(data, i); i < 0 {
				return -1
			}
		case '{', '[':
			depth++
		case '}', ']':
			if depth--; depth < 0 {
				return max(i, 1)
			}
			if depth == 0 {
				return i + 1
			}
		case ',', '\n':
			if depth == 0 {
				return i
			}
		}
	}
	return -1
}

func closingQuote(data []byte, opening int) int {
	for at := opening; ; {
		ahead := bytes.IndexByte(data[at+1:], '"')
		if ahead < 0 {
			return -1
		}
		at += 1 + ahead
		if backslashes := at - len(bytes.TrimRight(data[:at], `\`)); backslashes%2 == 0 {
			return at
		}
	}
}

// oneLine copies a valid record, without the layout of an indented file.
func oneLine(json []byte) jsontext.Value {
	record := jsontext.Value(bytes.Clone(bytes.Trim(json, jsonSpace)))
	if bytes.IndexByte(record, '\n') >= 0 || bytes.IndexByte(record, '\r') >= 0 {
		_ = record.Compact() // it was parsed when the set was opened
	}
	return record
}
