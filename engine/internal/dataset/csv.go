package dataset

import (
	"bytes"
	"iter"
	"slices"
)

// sampleRows is how many rows decide a file's delimiter.
const sampleRows = 20

func readCSV(f *file) { readDelimited(f, ",;\t|") }

func readTSV(f *file) { readDelimited(f, "\t,;|") }

// readDelimited reads a table that is separated by one of the delimiters, of which the first is the usual one.
func readDelimited(f *file, delimiters string) {
	text, head := f.text()
	if text == nil {
		return
	}
	line := 1
	if length, named := sepLine(head); length > 0 {
		_, _ = text.Discard(length) // they have been peeked at
		head, delimiters, line = head[length:], named, 2
	}
	if start := bytes.TrimLeft(head, jsonSpace); bytes.HasPrefix(start, []byte(`{"`)) || bytes.HasPrefix(start, []byte(`[{`)) {
		f.report(f.line(1).Errorf(codeFile, "the file holds JSON, not a table").Hintf("rename it to end in .jsonl"))
		return
	}
	found := sniff(head, delimiters)
	(&table{file: f, pointMayGroup: found.delimiter == ';'}).read(found.rows(text, line))
}

// sepLine returns the length of Excel's `sep=;` line and the delimiter that it names, if the file starts with one.
func sepLine(head []byte) (length int, delimiter string) {
	first, _, found := bytes.Cut(head, []byte("\n"))
	line := bytes.Trim(first, "\"\r ")
	if !found || len(line) != len("sep=;") || !bytes.EqualFold(line[:len("sep=")], []byte("sep=")) {
		return 0, ""
	}
	return len(first) + 1, string(line[len("sep="):])
}

// sniff picks the dialect under which the most rows are as wide as the header, and of those, the widest.
func sniff(head []byte, delimiters string) dialect {
	best, bestScore := dialect{delimiter: delimiters[0]}, []int{0, 0}
	for _, delimiter := range []byte(delimiters) {
		candidate := dialect{delimiter: delimiter}
		rows := candidate.fromHeader(head)
		if len(rows) == 0 || len(rows[0].cells) < 2 {
			continue
		}
		if candidate.padded = isPadded(rows); candidate.padded {
			rows = candidate.fromHeader(head)
		}
		if score := []int{countAsWide(rows), len(rows[0].cells)}; slices.Compare(score, bestScore) > 0 {
			best, bestScore = candidate, score
		}
	}
	return best
}

// fromHeader returns the first rows, without any title.
func (d dialect) fromHeader(head []byte) []tableRow {
	rows := sampleOf(d.rows(bytes.NewReader(head), 1))
	if len(rows) > 2 && len(rows[0].cells) == 1 && countAsWide(rows[1:]) == len(rows)-1 {
		return rows[1:] // if that is no plain title, reading reports the widths rather than giving one column
	}
	return rows[headerIndex(rows, false):]
}

// isPadded reports whether the header has a space after every delimiter, as in `a, b`, and a record has one too.
func isPadded(rows []tableRow) bool {
	spaced := func(cell []byte) bool { return bytes.HasPrefix(cell, []byte(" ")) }
	return !slices.ContainsFunc(rows[0].cells[1:], func(cell []byte) bool { return !spaced(cell) }) &&
		slices.ContainsFunc(rows[1:], func(r tableRow) bool { return slices.ContainsFunc(r.cells[1:], spaced) })
}

// countAsWide counts the sound rows that are as wide as the first.
func countAsWide(rows []tableRow) (count int) {
	for _, r := range rows {
		if r.fault == nil && len(r.cells) == len(rows[0].cells) {
			count++
		}
	}
	return count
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
