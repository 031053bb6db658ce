package catalog

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"runtime"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/evalspec/evalspec/engine/internal/stats"
	"github.com/evalspec/evalspec/engine/internal/store"
	"github.com/evalspec/evalspec/engine/internal/studio"
	"github.com/evalspec/evalspec/engine/result"
)

// ErrTooManyScores is matched by the error for statistics on a filter that selects too much.
var ErrTooManyScores = errors.New("narrow the filter")

// Entry is an input, with its record if that has finished.
type Entry struct {
	result.Input
	Record *result.Record
}

// Entries returns the inputs in a range with their records.
func (c Catalog) Entries(ctx context.Context, runID string, within store.Range) (entries []Entry, _ error) {
	records := map[int]*result.Record{}
	for record, err := range c.Records(ctx, runID, store.RecordQuery{Range: within}) {
		if err != nil {
			return nil, err
		}
		records[record.Index] = record
	}
	for input, err := range c.Inputs(ctx, runID, within) {
		if err != nil {
			return nil, err
		}
		entries = append(entries, Entry{input, records[input.Index]})
	}
	return entries, nil
}

// SearchRecords returns a window of the entries that match, in order, and counts them all.
// Only the empty filter selects inputs that have no record yet.
func (c Catalog) SearchRecords(ctx context.Context, run *result.Run, filter studio.RecordFilter, window Window) (entries []Entry, count int, err error) {
	m, err := newMatcher(run, filter)
	if err != nil {
		return nil, 0, err
	}
	var spans []store.Range
	if m.selectsAll() {
		if count, err = c.InputCount(run.ID); window.Offset < count && window.Limit > 0 {
			spans = []store.Range{{From: window.Offset, To: window.Offset + min(window.Limit, count)}}
		}
	} else {
		spans, count, err = c.spans(ctx, run.ID, m, window)
	}
	for i := 0; i < len(spans) && err == nil; i++ {
		var more []Entry
		more, err = c.Entries(ctx, run.ID, spans[i])
		entries = append(entries, more...)
	}
	return entries, count, err
}

// spans searches a part of the run on each core.
func (c Catalog) spans(ctx context.Context, runID string, m *matcher, window Window) (spans []store.Range, count int, _ error) {
	total, err := c.InputCount(runID)
	if err != nil {
		return nil, 0, err
	}
	found := make([][]int, runtime.GOMAXPROCS(0))
	var group errgroup.Group
	for i, size := 0, total/len(found)+1; i < len(found); i++ {
		group.Go(func() error {
			for record, err := range c.selected(ctx, runID, m, store.Range{From: i * size, To: (i + 1) * size}) {
				if err != nil {
					return err
				}
				found[i] = append(found[i], record.Index)
			}
			return nil
		})
	}
	if err := group.Wait(); err != nil {
		return nil, 0, err
	}
	indexes := slices.Concat(found...)
	for _, index := range Cut(indexes, window) {
		if last := len(spans) - 1; last >= 0 && spans[last].To == index {
			spans[last].To++
		} else {
			spans = append(spans, store.Range{From: index, To: index + 1})
		}
	}
	return spans, len(indexes), nil
}

func (c Catalog) selected(ctx context.Context, runID string, m *matcher, within store.Range) iter.Seq2[*result.Record, error] {
	return func(yield func(*result.Record, error) bool) {
		for record, err := range c.Records(ctx, runID, store.RecordQuery{Range: within, ScoresOnly: m.Text == "", Borrowed: true}) {
			if (err != nil || m.matches(record)) && !yield(record, err) {
				return
			}
		}
	}
}

// Statistics summarizes the records that match, as if they were the whole run but had no run evaluators.
// A dimension in the filter also narrows the scores of the evaluators that have it.
// A filter may select at most maxScores scores; the empty one gives the run's own summary.
func (c Catalog) Statistics(ctx context.Context, run *result.Run, filter studio.RecordFilter, maxScores int) (*result.Summary, error) {
	m, err := newMatcher(run, filter)
	if err != nil {
		return nil, err
	}
	part := *run
	if m.selectsAll() {
		err := c.freshen(ctx, &part)
		return part.Summary, err
	}
	part.Records, part.RunEvaluators = 0, nil
	accumulator, scores := stats.New(&part), 0
	for record, err := range c.selected(ctx, run.ID, m, store.Range{}) {
		if err != nil {
			return nil, err
		}
		for i := range record.Generations {
			g := &record.Generations[i]
			if len(m.Dimensions) > 0 {
				g.Scores = slices.DeleteFunc(g.Scores, func(s result.Score) bool { return !m.inGroup(&s) })
			}
			scores += len(g.Scores)
		}
		if scores > maxScores {
			return nil, fmt.Errorf("the filter selects more than the maximum of %d scores (filtered_scores); %w", maxScores, ErrTooManyScores)
		}
		accumulator.Add(record)
	}
	return accumulator.Summary(), nil
}
