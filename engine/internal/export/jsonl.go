// Package export writes a run's records as JSON Lines or CSV, and reads the JSON Lines back.
package export

import (
	"bufio"
	"io"

	"github.com/evalspec/evalspec/engine/internal/plan"
	"github.com/evalspec/evalspec/engine/result"
	"github.com/evalspec/evalspec/spec/value"
)

// version is that of the JSON Lines format.
const version = 1

const bufferBytes = 64 << 10

// line is a record. The first of each run also has its Header, so that every line has the same shape for jq or pandas.
type line struct {
	RunID       string         `json:"run_id"`
	ID          string         `json:"id,omitempty"`
	Input       any            `json:"input,omitzero"`
	Metadata    map[string]any `json:"metadata,omitempty"`
	Generations []generation   `json:"generations,omitzero"`
	Header      *Header        `json:"evalspec,omitzero"`
}

// Header describes the run whose records follow.
type Header struct {
	Version int          `json:"version"`
	Run     *result.Run  `json:"run"`
	Plan    *plan.Frozen `json:"plan,omitzero"`
}

type generation struct {
	Output   any            `json:"output"`
	Error    string         `json:"error,omitempty"`
	Metadata map[string]any `json:"metadata,omitempty"`
	Call     *result.Call   `json:"call,omitzero"`
	Scores   []score        `json:"scores"`
}

// score is a result.Score with names in place of positions.
type score struct {
	Evaluator  string            `json:"evaluator"`
	Item       int               `json:"item,omitzero"`
	Value      any               `json:"value"`
	Rationale  string            `json:"rationale,omitempty"`
	Error      string            `json:"error,omitempty"`
	Skipped    bool              `json:"skipped,omitzero"`
	Dimensions map[string]string `json:"dimensions,omitempty"`
	Metadata   map[string]any    `json:"metadata,omitempty"`
	Call       *result.Call      `json:"call,omitzero"`
}

// JSONL writes a line for each record.
func JSONL(w io.Writer, sources ...Source) error {
	out := bufio.NewWriterSize(w, bufferBytes)
	write := func(l line) error {
		encoded, err := value.Marshal(l)
		if err == nil {
			_, err = out.Write(append(encoded, '\n'))
		}
		return err
	}
	for _, source := range sources {
		header := &Header{version, source.Run, source.Plan}
		for record, err := range source.Records {
			if err != nil {
				return err
			}
			l := lineOf(source.Run, record)
			l.Header, header = header, nil
			if err := write(l); err != nil {
				return err
			}
		}
		if header != nil {
			if err := write(line{RunID: source.Run.ID, Header: header}); err != nil {
				return err
			}
		}
	}
	return out.Flush()
}

func lineOf(run *result.Run, record *result.Record) line {
	l := line{RunID: run.ID, ID: record.ID, Input: record.Input, Metadata: record.Metadata, Generations: make([]generation, len(record.Generations))}
	for i, g := range record.Generations {
		l.Generations[i] = generation{g.Output, g.Error, g.Metadata, g.Call, make([]score, len(g.Scores))}
		for j, s := range g.Scores {
			e := &run.Evaluators[s.Evaluator]
			l.Generations[i].Scores[j] = score{e.Name, s.Item, s.Value, s.Rationale, s.Error, s.Skipped, dimensionsOf(e, &s), s.Metadata, s.Call}
		}
	}
	return l
}

func dimensionsOf(e *result.Evaluator, s *result.Score) map[string]string {
	if len(s.Dimensions) == 0 {
		return nil
	}
	named := make(map[string]string, len(s.Dimensions))
	for i, label := range s.Dimensions {
		named[e.Dimensions[i]] = label
	}
	return named
}
