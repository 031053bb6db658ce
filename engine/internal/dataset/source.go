package dataset

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"iter"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/evalspec/evalspec/engine/result"
	"github.com/evalspec/evalspec/spec"
	"github.com/evalspec/evalspec/spec/shape"
)

// Diagnostic codes.
const (
	codeFile      = "data-file"
	codeSyntax    = "data-syntax"
	codeEncoding  = "data-encoding"
	codeHeader    = "data-header"
	codeCell      = "data-cell"
	codeRecord    = "data-record"
	codeTooLarge  = "data-too-large"
	codeEmpty     = "empty-dataset"
	codeID        = "record-id"
	codeDuplicate = "duplicate-id"
	codeSchema    = "invalid-schema"
	codeMismatch  = "schema-mismatch"
	codeSpelling  = "number-spelling"
)

// format is a kind of data file.
type format struct {
	extensions []string
	read       func(f *file)
}

func formats() []format {
	return []format{
		{[]string{".jsonl", ".ndjson"}, readJSONLines},
		{[]string{".json"}, readJSON},
		{[]string{".csv"}, readCSV},
		{[]string{".tsv"}, readTSV},
		{[]string{".yaml", ".yml"}, readYAML},
		{[]string{".parquet"}, readParquet},
		{[]string{".xlsx"}, readXLSX},
	}
}

// row is a record's JSON as a reader found it, or a finding about the data.
type row struct {
	// json may be malformed, and is valid only until the next row.
	json []byte
	// at is what the source's place function needs: a line, a row's number or an index.
	at       int
	finding  *spec.Diagnostic
	remoteID string
	source   int
}

// source is one file, a spec's own records, or those of a server. It can be read many times.
type source struct {
	name   string
	rows   iter.Seq[row]
	place  func(at int) spec.Span
	isFile bool
	size   int64
}

// options is what readers need of a spec.
type options struct {
	// declared is the schema's shape of a row, or nil.
	declared *shape.Shape
	sheet    spec.Text
}

// rows chains the rows of all sources, until ctx ends.
func (d *data) rows(ctx context.Context) iter.Seq[row] {
	return func(yield func(row) bool) {
		for i, source := range d.sources {
			for r := range source.rows {
				if r.source = i; ctx.Err() != nil || !yield(r) {
					return
				}
			}
		}
	}
}

// fileSources finds the files that paths name. A file that several of them match is read once.
func fileSources(paths []spec.Text, opts options) (sources []*source, found spec.Diagnostics) {
	seen := map[string]bool{}
	for _, ref := range paths {
		if !ref.IsSet() {
			continue
		}
		matches, problems := Expand(ref)
		found.Add(problems...)
		for _, path := range matches {
			if !seen[path] {
				seen[path] = true
				more, problems := fileSource(path, ref.Node.Span(), opts)
				sources, found = append(sources, more...), append(found, problems...)
			}
		}
	}
	return sources, found
}

// Expand returns the sorted matches of a glob, or the path itself if it is none or names a file.
func Expand(ref spec.Text) ([]string, spec.Diagnostics) {
	path, span := ref.Node.Path(), ref.Node.Span()
	if _, err := os.Stat(path); err == nil || !strings.ContainsAny(ref.Value, "*?[{") {
		return []string{path}, nil
	}
	// Only what the user typed is a pattern: the spec's folder may have brackets in its name.
	base, pattern := doublestar.SplitPattern(filepath.ToSlash(ref.Value))
	if base = filepath.FromSlash(base); !filepath.IsAbs(base) {
		base = filepath.Join(ref.Node.Dir(), base)
	}
	matches, err := doublestar.Glob(os.DirFS(base), pattern,
		doublestar.WithFilesOnly(), doublestar.WithFailOnIOErrors(), doublestar.WithNoFollow())
	if err != nil {
		return nil, spec.Diagnostics{span.Errorf(codeFile, "cannot search for %s: %v", path, err)}
	}
	// Excel's lock files and macOS's resource forks carry the extension of the file that they belong to.
	matches = slices.DeleteFunc(matches, func(match string) bool {
		return strings.HasPrefix(filepath.Base(match), "~$") || strings.HasPrefix(filepath.Base(match), "._")
	})
	if len(matches) == 0 {
		return nil, spec.Diagnostics{span.Errorf(codeFile, "no file matches %s", path).Hintf(relativeHint)}
	}
	slices.Sort(matches)
	for i, match := range matches {
		matches[i] = filepath.Join(base, match)
	}
	return matches, nil
}

const relativeHint = "paths are relative to the file that holds them"

func fileSource(path string, named spec.Span, opts options) ([]*source, spec.Diagnostics) {
	refuse := func(hint, format string, args ...any) ([]*source, spec.Diagnostics) {
		return nil, spec.Diagnostics{named.Errorf(codeFile, format, args...).Hintf("%s", hint)}
	}
	info, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return refuse(relativeHint, "the data file %s does not exist", path)
	case err != nil:
		return refuse("", "cannot read the data: %v", err)
	case info.IsDir():
		return refuse("name its files with a glob, such as *.jsonl", "%s is a folder", path)
	case !info.Mode().IsRegular():
		return refuse("save the data to a file, since it is read more than once", "%s is not a regular file", path)
	}
	var known []string
	for _, format := range formats() {
		if slices.Contains(format.extensions, strings.ToLower(filepath.Ext(path))) {
			return []*source{{
				name: path, isFile: true, size: info.Size(),
				rows: func(yield func(row) bool) {
					(&file{options: opts, path: path, size: info.Size(), yield: yield}).readWith(format.read)
				},
				place: func(line int) spec.Span { return lineOf(path, line) },
			}}, nil
		}
		known = append(known, format.extensions...)
	}
	return refuse("save it as one of "+strings.Join(known, ", "), "the name of %s does not tell a known format", path)
}

// remoteSource numbers a server's records from 1, as if they were lines.
func remoteSource(name string, records iter.Seq2[result.Input, error], named spec.Span) *source {
	return &source{
		name:  name,
		place: func(number int) spec.Span { return lineOf(name, number) },
		rows: func(yield func(row) bool) {
			number := 0
			for record, err := range records {
				if err != nil {
					yield(row{finding: new(named.Errorf(codeFile, "cannot read %s: %v", name, err))})
					return
				}
				if number++; !yield(row{json: record.JSON, at: number, remoteID: record.DatasetRecordID}) {
					return
				}
			}
		},
	}
}

func lineOf(path string, line int) spec.Span {
	return spec.Span{File: path, Line: line, Column: min(line, 1)}
}

// cite spells a place inside a message.
func cite(span spec.Span) string { return fmt.Sprintf("%s:%d", span.File, span.Line) }
