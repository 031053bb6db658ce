package dataset

import (
	"bytes"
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
	readTable(f, sniff(head, delimiters).rows(text, line), false)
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

// sniff picks the delimiter under which the most rows are as wide as the header, and of those, the widest.
func sniff(head []byte, delimiters string) dialect {
	best, bestScore := dialect{delimiter: delimiters[0]}, []int{0, 0}
	for _, delimiter := range []byte(delimiters) {
		candidate := dialect{delimiter: delimiter}
		sample := sampleOf(candidate.rows(bytes.NewReader(head), 1))
		header := headerIndex(sample, false)
		if header == 0 && len(sample) > 2 && countAsWide(sample[1:]) == len(sample)-1 && len(sample[0].cells) == 1 {
			header = 1 // perhaps under a title: reading then reports the widths, rather than giving one column
		}
		if len(sample) == 0 || len(sample[header].cells) < 2 {
			continue
		}
		names := sample[header].cells
		if score := []int{countAsWide(sample[header:]), len(names)}; slices.Compare(score, bestScore) > 0 {
			candidate.padded = allPadded(sample[header:])
			best, bestScore = candidate, score
		}
	}
	return best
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

// allPadded reports whether the header and the first record have a space after every delimiter, as in `a, b`.
func allPadded(rows []tableRow) bool {
	for _, r := range rows[:min(len(rows), 2)] {
		if slices.ContainsFunc(r.cells[1:], func(cell []byte) bool { return len(cell) > 0 && cell[0] != ' ' }) {
			return false
		}
	}
	return rows[0].filled() > 1
}
