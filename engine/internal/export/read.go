package export

import (
	"errors"
	"fmt"
	"io"
	"iter"

	"github.com/go-json-experiment/json/jsontext"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/evalspec/evalspec/engine/result"
	"github.com/evalspec/evalspec/spec/value"
)

// Reader reads what JSONL wrote, a run at a time.
type Reader struct {
	decoder *jsontext.Decoder
	// ahead has the lines that are being parsed while the caller stores the parsed ones.
	ahead  chan stretch
	parsed stretch
	// next is the line that is read but not yet handed on; number counts the lines.
	next   *line
	number int
}

// stretch is some lines, and the error that follows them.
type stretch struct {
	lines []*line
	err   error
}

// stretchBytes is about how much is parsed ahead.
const stretchBytes = 512 << 10

// NewReader starts on an export. PowerShell's redirection saves one as UTF-16.
func NewReader(r io.Reader) *Reader {
	reader := &Reader{decoder: jsontext.NewDecoder(transform.NewReader(r, unicode.BOMOverride(transform.Nop))), ahead: make(chan stretch, 1)}
	go reader.parseAhead()
	return reader
}

func (r *Reader) parseAhead() {
	var s stretch
	for size := 0; size < stretchBytes && s.err == nil; {
		var text jsontext.Value
		l := new(line)
		if text, s.err = r.decoder.ReadValue(); s.err == nil {
			s.err = value.Unmarshal(text, l)
		}
		if s.err == nil {
			s.lines, size = append(s.lines, l), size+len(text)
		}
	}
	r.ahead <- s
}

var errNotAnExport = errors.New("this is not the start of a run; the file must be one that `evalspec export --format jsonl` wrote, whole")

func (r *Reader) advance() error {
	r.next, r.number = nil, r.number+1
	if len(r.parsed.lines) == 0 && r.parsed.err == nil {
		if r.parsed = <-r.ahead; r.parsed.err == nil {
			go r.parseAhead()
		}
	}
	if len(r.parsed.lines) > 0 {
		r.next, r.parsed.lines = r.parsed.lines[0], r.parsed.lines[1:]
	} else if !errors.Is(r.parsed.err, io.EOF) {
		return r.refuse(fmt.Errorf("%w; export the run again, with --format jsonl", r.parsed.err))
	}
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
		positions := make(map[string]int, len(run.Evaluators))
		for i, e := range run.Evaluators {
			positions[e.Name] = i
		}
		for r.next != nil && r.next.Header == nil {
			record, err := recordOf(run, positions, r.next)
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

func recordOf(run *result.Run, positions map[string]int, l *line) (*result.Record, error) {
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
			index, known := positions[s.Evaluator]
			if !known {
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
