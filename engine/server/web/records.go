package web

import (
	"maps"
	"net/url"
	"slices"
	"strconv"

	"github.com/evalspec/evalspec/engine/internal/page"
	"github.com/evalspec/evalspec/engine/internal/store/catalog"
	"github.com/evalspec/evalspec/engine/report"
	"github.com/evalspec/evalspec/engine/result"
	"github.com/evalspec/evalspec/spec/value"
)

// How much of a name, and of an input or an output, a list shows.
const (
	nameBytes    = 100
	previewBytes = 240
)

// matchParam is a record's place among those that match a filter, by which its view leads to the next of them.
const matchParam = "match"

func recordsURL(runID string, query url.Values) string {
	return page.WithQuery(page.RunURL(runID)+"/records", query)
}

func recordURL(runID string, index int, query url.Values) string {
	return page.WithQuery(page.RunURL(runID)+"/records/"+strconv.Itoa(index+1), query)
}

// matchURL is the address of a record that is at an offset in a filtered list.
func matchURL(runID string, index int, filter url.Values, offset int) string {
	query := maps.Clone(filter)
	if len(query) > 0 {
		query.Set(matchParam, strconv.Itoa(offset+1))
	}
	return recordURL(runID, index, query)
}

type recordsView struct {
	Form    filterForm
	URL     string
	Total   int
	Columns []string
	Rows    []recordRow
	Pager   pager
}

type recordRow struct {
	ID                   page.Link
	Input, Output, Error string
	Cells                []page.Link
}

func (v *visit) records() error {
	run, err := v.summarizedRun(v.r.PathValue("run"))
	if err != nil {
		return err
	}
	query := filterIn(v.r.URL.Query())
	filter, err := parseFilter(run.Run, query)
	if err != nil {
		return err
	}
	window, err := v.window()
	if err != nil {
		return err
	}
	entries, count, err := v.catalog.SearchRecords(v.ctx, run.Run, filter, window)
	if err != nil {
		return err
	}
	view := recordsView{Form: formOf(run.Run, query), URL: recordsURL(run.ID, nil), Total: run.Records}
	if view.Pager, err = v.pager(window, count); err != nil {
		return err
	}
	columns := columnsOf(run.Run, filter.Evaluator)
	for _, column := range columns {
		view.Columns = append(view.Columns, run.Evaluators[column].Name)
	}
	for i, entry := range entries {
		row := recordRow{ID: page.Link{Text: page.Preview(entry.ID, nameBytes), URL: matchURL(run.ID, entry.Index, query, window.Offset+i), Mark: recordMark(run.Run, entry.Record)}}
		input, err := inputOf(entry)
		if err != nil {
			return err
		}
		row.Input = page.Preview(input, previewBytes)
		row.Output, row.Error = outputPreview(entry.Record)
		for _, column := range columns {
			row.Cells = append(row.Cells, v.scoreCell(run.Run, entry.Record, column, filter.Dimensions))
		}
		view.Rows = append(view.Rows, row)
	}
	frame, err := v.frameWithin(run, "Records")
	if err != nil {
		return err
	}
	return draw(v, frame, "records", view)
}

// columnsOf picks the evaluators that a list has room for, the one of the filter first.
func columnsOf(run *result.Run, filtered string) (columns []int) {
	for i, e := range run.Evaluators {
		if e.Name == filtered {
			columns = slices.Insert(columns, 0, i)
		} else {
			columns = append(columns, i)
		}
	}
	return columns[:min(len(columns), figureColumns)]
}

func inputOf(entry catalog.Entry) (any, error) {
	if entry.Record != nil && entry.Record.Input != nil {
		return entry.Record.Input, nil
	}
	return value.Decode(entry.JSON)
}

// outputPreview shows the first generation's output, or its error.
func outputPreview(record *result.Record) (output, failure string) {
	switch {
	case record == nil || len(record.Generations) == 0:
		return "", ""
	case record.Generations[0].Error != "":
		return "", page.Preview(record.Generations[0].Error, previewBytes)
	}
	return page.Preview(record.Generations[0].Output, previewBytes), ""
}

func worse(a, b page.Mark) page.Mark {
	if b.Rank() > a.Rank() {
		return b
	}
	return a
}

// recordMark is that of the worst generation. A record that is nil has not finished.
func recordMark(run *result.Run, record *result.Record) page.Mark {
	if record == nil {
		return page.Busy
	}
	worst := page.Neutral
	for i := range record.Generations {
		worst = worse(worst, generationMark(run, &record.Generations[i]))
	}
	return worst
}

func generationMark(run *result.Run, g *result.Generation) page.Mark {
	if g.Error != "" {
		return page.Doubtful
	}
	worst := page.Neutral
	for i := range g.Scores {
		worst = worse(worst, page.ScoreMark(&run.Evaluators[g.Scores[i].Evaluator], &g.Scores[i]))
	}
	return worst
}

// scoreCell sums up one evaluator's scores of a record, in the filter's dimensions: the score, how many passed, or their mean.
func (v *visit) scoreCell(run *result.Run, record *result.Record, evaluator int, dimensions map[string]string) (cell page.Link) {
	e := &run.Evaluators[evaluator]
	scores := scoresOf(record, evaluator, e.Dimensions, dimensions)
	var passed, numbers int
	var mean float64
	for _, s := range scores {
		mark := page.ScoreMark(e, s)
		if cell.Mark = worse(cell.Mark, mark); mark == page.Good {
			passed++
		}
		if x, ok := value.Number(s.Value); ok && s.Error == "" {
			numbers, mean = numbers+1, mean+x/float64(len(scores))
		}
	}
	switch {
	case len(scores) == 0:
	case len(scores) == 1:
		cell.Text = v.pages.ScoreText(e, scores[0])
	case cell.Mark != "":
		cell.Text = strconv.Itoa(passed) + " of " + strconv.Itoa(len(scores))
	case numbers == len(scores):
		cell.Text = "mean " + report.Number(&mean, e.Display)
	default:
		cell.Text = strconv.Itoa(len(scores)) + " scores"
	}
	return cell
}

func scoresOf(record *result.Record, evaluator int, names []string, wanted map[string]string) (scores []*result.Score) {
	if record == nil {
		return nil
	}
	for _, g := range record.Generations {
		for i, s := range g.Scores {
			shown := s.Evaluator == evaluator && !s.Skipped
			for j := 0; shown && j < min(len(names), len(s.Dimensions)); j++ {
				label, narrowed := wanted[names[j]]
				shown = !narrowed || label == s.Dimensions[j]
			}
			if shown {
				scores = append(scores, &g.Scores[i])
			}
		}
	}
	return scores
}
