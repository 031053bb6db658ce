package dataset

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"os"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/evalspec/evalspec/spec"
)

const (
	// maxRowBytes bounds one line, array item or CSV row.
	maxRowBytes = 32 << 20
	// headBytes is how much of a text file is looked at to tell its layout.
	headBytes = 64 << 10

	saveAsUTF8 = `save the file as UTF-8 (in Excel, as "CSV UTF-8")`
)

// file is one reading of a data file. A reader hands it rows and findings until it is told to stop.
type file struct {
	options
	path    string
	size    int64
	handle  *os.File
	yield   func(row) bool
	stopped bool
}

func (f *file) readWith(read func(*file)) {
	var err error
	if f.handle, err = os.Open(f.path); err != nil {
		f.failed(0, err)
		return
	}
	defer f.handle.Close()

	const pointer = "version https://git-lfs."
	start := make([]byte, len(pointer))
	if _, err := f.handle.ReadAt(start, 0); err == nil && string(start) == pointer {
		f.report(f.line(1).Errorf(codeFile, "the file is a Git LFS pointer, not the data").
			Hintf("run `git lfs pull`; in GitHub Actions, check out with `lfs: true`"))
		return
	}
	read(f)
}

func (f *file) send(r row) bool {
	f.stopped = f.stopped || !f.yield(r)
	return !f.stopped
}

func (f *file) emit(json []byte, line int) bool { return f.send(row{json: json, at: line}) }

func (f *file) report(finding spec.Diagnostic) bool { return f.send(row{finding: &finding}) }

func (f *file) line(line int) spec.Span { return lineOf(f.path, line) }

// failed reports the error, if any, that ended the reading at a line.
func (f *file) failed(line int, err error) {
	switch known, isFlaw := errors.AsType[*flaw](err); {
	case isFlaw:
		f.report(f.line(line).Errorf(codeSyntax, "%s", known.cause).Hintf("%s", known.fix))
	case errors.Is(err, errPartTooLarge):
		f.report(f.line(line).Errorf(codeTooLarge, "%v", err).Hintf("save the sheet as CSV"))
	case errors.Is(err, bufio.ErrTooLong):
		f.report(f.line(line).Errorf(codeTooLarge, "the record that starts here is longer than %d MiB", maxRowBytes>>20).
			Hintf("look for a quote or bracket that is never closed, or keep large content in files of its own"))
	case err != nil:
		f.report(f.line(line).Errorf(codeFile, "cannot read the data: %v", err))
	}
}

// text returns the file as UTF-8 with a copy of its start, or reports that it is not text and returns nil.
func (f *file) text() (*bufio.Reader, []byte) {
	decoded := transform.NewReader(bufio.NewReaderSize(f.handle, headBytes), unicode.BOMOverride(transform.Nop))
	text := bufio.NewReaderSize(decoded, headBytes)
	head, err := text.Peek(headBytes)
	if err != nil && !errors.Is(err, io.EOF) {
		f.failed(0, err)
		return nil, nil
	}
	if at := bytes.IndexByte(head, 0); at >= 0 {
		f.report(f.line(1+countLines(head[:at])).
			Errorf(codeEncoding, "the file holds NUL bytes: it is binary, or UTF-16 without a byte order mark").
			Hintf("check its extension, or " + saveAsUTF8))
		return nil, nil
	}
	if bytes.HasPrefix(head, []byte("```")) {
		f.report(f.line(1).Errorf(codeSyntax, "the data is inside a Markdown code fence").Hintf("delete the lines that start with ```"))
		return nil, nil
	}
	return text, bytes.Clone(head)
}

// split cuts text into rows of at most maxRowBytes.
func split(text io.Reader, cut bufio.SplitFunc) *bufio.Scanner {
	scanner := bufio.NewScanner(fullReader{text})
	scanner.Buffer(make([]byte, headBytes), maxRowBytes)
	scanner.Split(cut)
	return scanner
}

// fullReader fills each buffer, since a Scanner starts on a row again after every read.
type fullReader struct{ io.Reader }

func (r fullReader) Read(buffer []byte) (int, error) {
	n, err := io.ReadFull(r.Reader, buffer)
	if errors.Is(err, io.ErrUnexpectedEOF) {
		err = io.EOF
	}
	return n, err
}

func countLines(text []byte) int { return bytes.Count(text, []byte("\n")) }
