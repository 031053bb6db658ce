package export

import (
	"errors"
	"fmt"
	"io"
	"iter"
	"slices"

	"github.com/go-json-experiment/json/jsontext"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/evalspec/evalspec/engine/result"
	"github.com/evalspec/evalspec/spec/value"
)

// Reader reads what JSONL wrote, a run at a time.
type Reader struct {
	decoder *jsontext.Decoder
	// next is the line that is read but not yet handed on; number counts the lines.
	next   *line
	number int
}

// NewReader starts on an export. PowerShell's redirection saves one as UTF-16.
func NewReader(r io.Reader) *Reader {
	return &Reader{decoder: jsontext.NewDecoder(transform.NewReader(r, unicode.BOMOverride(transform.Nop)))}
}

var errNotAnExport = errors.New("this is not the start of a run; the file must be one that `evalspec export --format jsonl` wrote, whole")

func (r *Reader) advance() error {
	r.next, r.number = nil, r.number+1
	text, err := r.decoder.ReadValue()
	if errors.Is(err, io.EOF) {
		return nil
	}
	l := new(line)
	if err == nil {
		err = value.Unmarshal(text, l)
	}
	if err != nil {
		return r.refuse(fmt.Errorf("%w; export the run again, with --format jsonl", err))
	}
	r.next = l
	return nil
}

func (r *Reader) refuse(err error) error { return fmt.Errorf("line %d: %w", r.number, err) }

// Next returns the next run's header, or nil at the end. Its Records must be read before the next call.
func (r *Reader) Next() (*Header, error) {
	if r.number == 0 {
		if err := r.advance(); err != nil {
			return nil, err
		}
		if r.next == nil {
			return nil, r.refuse(errNotAnExport)
		}
	}
	switch {
	case r.next == nil:
		return nil, nil
	case r.next.Header == nil || r.next.Header.Run == nil:
		return nil, r.refuse(errNotAnExport)
	case r.next.Header.Version > version:
		return nil, r.refuse(errors.New("a newer evalspec wrote this file; upgrade to read it"))
	}
	header := r.next.Header
	r.next.Header = nil
	return header, nil
}

// Records yields the records of the run that Next returned.
func (r *Reader) Records(run *result.Run) iter.Seq2[*result.Record, error] {
	return func(yield func(*result.Record, error) bool) {
		for r.next != nil && r.next.Header == nil {
			record, err := recordOf(run, r.next)
			if err != nil {
				yield(nil, r.refuse(err))
				return
			}
			if record.Generations != nil && !yield(record, nil) {
				return
			}
			if err := r.advance(); err != nil {
				yield(nil, err)
				return
			}
		}
	}
}

func recordOf(run *result.Run, l *line) (*result.Record, error) {
	if l.RunID != run.ID {
		return nil, errNotAnExport
	}
	record := &result.Record{ID: l.ID, Input: l.Input, Metadata: l.Metadata}
	if l.Generations != nil {
		record.Generations = make([]result.Generation, len(l.Generations))
	}
	for i, g := range l.Generations {
		scores := make([]result.Score, len(g.Scores))
		for j, s := range g.Scores {
			index := slices.IndexFunc(run.Evaluators, func(e result.Evaluator) bool { return e.Name == s.Evaluator })
			if index < 0 {
				return nil, fmt.Errorf("the run has no evaluator %q; export it again", s.Evaluator)
			}
			scores[j] = result.Score{
				Evaluator: index, Item: s.Item, Value: s.Value, Rationale: s.Rationale, Error: s.Error, Skipped: s.Skipped, Metadata: s.Metadata, Call: s.Call,
			}
			if s.Dimensions != nil {
				for _, name := range run.Evaluators[index].Dimensions {
					scores[j].Dimensions = append(scores[j].Dimensions, s.Dimensions[name])
				}
			}
		}
		record.Generations[i] = result.Generation{Output: g.Output, Error: g.Error, Metadata: g.Metadata, Call: g.Call, Scores: scores}
	}
	return record, nil
}
