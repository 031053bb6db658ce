package export

import (
	"bufio"
	"encoding/csv"
	"io"
	"strconv"
	"strings"

	"github.com/evalspec/evalspec/engine/result"
	"github.com/evalspec/evalspec/spec/value"
)

var columns = []string{"run_id", "record_id", "generation", "evaluator", "dimensions", "value", "status", "rationale", "error", "input", "output"}

// CSV writes a row for each score, and one for each generation that has none.
func CSV(w io.Writer, sources ...Source) error {
	out := csv.NewWriter(bufio.NewWriterSize(w, bufferBytes)) // which it flushes as its own
	_ = out.Write(columns)                                    // a failure shows in out.Error
	for _, source := range sources {
		for record, err := range source.Records {
			if err != nil {
				return err
			}
			if writeRecord(out, source.Run, record); out.Error() != nil {
				return out.Error()
			}
		}
	}
	out.Flush()
	return out.Error()
}

// Rows is how many rows CSV writes for a record.
func Rows(record *result.Record) (rows int) {
	for _, g := range record.Generations {
		rows += max(1, len(g.Scores))
	}
	return rows
}

func writeRecord(out *csv.Writer, run *result.Run, record *result.Record) {
	id, input := cell(record.ID), cell(record.Input)
	for i, g := range record.Generations {
		output := cell(g.Output)
		write := func(evaluator, dimensions string, s *result.Score) {
			_ = out.Write([]string{run.ID, id, strconv.Itoa(i), evaluator, dimensions, cell(s.Value), statusOf(s), cell(s.Rationale), cell(s.Error), input, output})
		}
		if len(g.Scores) == 0 {
			write("", "", &result.Score{Error: g.Error})
		}
		for _, s := range g.Scores {
			e, dimensions := &run.Evaluators[s.Evaluator], []byte(nil)
			if named := dimensionsOf(e, &s); named != nil {
				dimensions, _ = value.Marshal(named) // strings always encode
			}
			write(cell(e.Name), string(dimensions), &s)
		}
	}
}

func statusOf(s *result.Score) string {
	switch {
	case s.Error != "":
		return "error"
	case s.Skipped:
		return "skipped"
	}
	return "success"
}

// cell spells a value. Text that a spreadsheet would take for a formula gets a leading apostrophe.
func cell(v any) string {
	text, _ := value.Text(v) // null is an empty cell
	if _, isText := v.(string); !isText || text == "" {
		return text
	}
	if start := strings.TrimLeft(text, " \n"); start != "" && strings.ContainsAny(start[:1], "=+-@\t\r") {
		return "'" + text
	}
	return text
}
