package server

import (
	"bufio"
	"cmp"
	"encoding/csv"
	"fmt"
	"io"
	"iter"
	"net/http"
	"strings"

	"github.com/evalspec/evalspec/engine/internal/limits"
	"github.com/evalspec/evalspec/engine/internal/store"
	"github.com/evalspec/evalspec/engine/result"
	"github.com/evalspec/evalspec/spec/value"
)

// warningHeader says that an export was cut short.
const warningHeader = "Evalspec-Warning"

// columns names the cells of a row. The first sharedCells are the same for all the rows of a generation.
var columns = [...]string{
	"record_id", "generation", "input", "output", "task_error",
	"evaluator", "item", "dimensions", "value", "rationale", "error", "skipped",
}

const sharedCells = 5

// row is a score, or a generation that has none.
type row struct {
	cells [len(columns)]any
	// from is the first cell that differs from the row before.
	from int
}

func (c *call) rows(run *result.Run, query store.RecordQuery) iter.Seq2[*row, error] {
	return func(yield func(*row, error) bool) {
		for record, err := range c.catalog.Records(c.ctx, run.ID, query) {
			if err != nil {
				yield(nil, err)
				return
			}
			for i, g := range record.Generations {
				r := &row{cells: [len(columns)]any{record.ID, int64(i), record.Input, g.Output, orNull(g.Error)}}
				for j := range max(len(g.Scores), 1) {
					if len(g.Scores) > 0 && !query.ScoresOnly {
						r.setScore(run, &g.Scores[j])
					}
					if !yield(r, nil) {
						return
					}
					r.from = sharedCells
				}
			}
		}
	}
}

func (r *row) setScore(run *result.Run, s *result.Score) {
	var name, dimensions any
	if uint(s.Evaluator) < uint(len(run.Evaluators)) {
		e := &run.Evaluators[s.Evaluator]
		if name = e.Name; len(s.Dimensions) > 0 && len(s.Dimensions) == len(e.Dimensions) {
			labels := object{}
			for i, label := range s.Dimensions {
				labels[e.Dimensions[i]] = label
			}
			dimensions = labels
		}
	}
	copy(r.cells[sharedCells:], []any{name, int64(s.Item), dimensions, s.Value, orNull(s.Rationale), orNull(s.Error), s.Skipped})
}

func orNull(text string) any {
	if text == "" {
		return nil
	}
	return text
}

func (c *call) export() error {
	run, err := c.run(c.catalog.View)
	if err != nil {
		return err
	}
	out, format := bufio.NewWriterSize(c.w, 64<<10), cmp.Or(c.r.URL.Query().Get("format"), "jsonl")
	write, contentType := jsonRows(out), "application/jsonl"
	if format == "csv" {
		write, contentType = csvRows(out), "text/csv; charset=utf-8"
	} else if format != "jsonl" {
		return invalid("format", "Must be jsonl or csv")
	}
	count, room := 0, c.limits[limits.ExportRows]
	for _, err := range c.rows(run.Run, store.RecordQuery{ScoresOnly: true}) {
		if count++; err != nil {
			return err
		}
	}
	if count > room {
		c.w.Header().Set(warningHeader, fmt.Sprintf("truncated to %d of %d rows (%s)", room, count, limits.ExportRows))
	}
	c.w.Header().Set("Content-Type", contentType)
	c.w.Header().Set("Content-Disposition", `attachment; filename="run.`+format+`"`)
	for r, err := range c.rows(run.Run, store.RecordQuery{}) {
		if room--; room < 0 {
			break
		}
		if err == nil {
			err = write(r)
		}
		if err != nil {
			c.logFailure(c.r, err)
			panic(http.ErrAbortHandler) // a broken connection, so that half a file does not look whole
		}
	}
	_ = out.Flush() // a client that has left cannot be told
	return nil
}

func jsonRows(out io.Writer) func(*row) error {
	var line []byte
	var ends [len(columns) + 1]int
	return func(r *row) (err error) {
		line = line[:ends[r.from]]
		for i := r.from; i < len(columns); i++ {
			if line, err = value.Append(append(value.AppendString(append(line, ','), columns[i]), ':'), r.cells[i]); err != nil {
				return err
			}
			ends[i+1] = len(line)
		}
		line[0], line = '{', append(line, "}\n"...)
		_, err = out.Write(line)
		return err
	}
}

func csvRows(out *bufio.Writer) func(*row) error {
	writer, cells := csv.NewWriter(out), columns // it writes through out itself, which is buffered already
	_ = writer.Write(cells[:])                   // only into the buffer
	return func(r *row) error {
		for i := r.from; i < len(cells); i++ {
			cells[i] = cell(r.cells[i])
		}
		return writer.Write(cells[:])
	}
}

// cell keeps a spreadsheet from taking text for a formula.
func cell(v any) string {
	text, _ := value.Text(v) // null is an empty cell
	if _, isText := v.(string); isText && strings.IndexAny(strings.TrimLeft(text, " "), "=+-@\t\r\n") == 0 {
		return "'" + text
	}
	return text
}
