package stats

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/evalspec/evalspec/engine/result"
)

func atLeast(x float64) *result.Goal { return &result.Goal{Min: &x} }
func atMost(x float64) *result.Goal  { return &result.Goal{Max: &x} }

func declared(ids ...string) []result.Statistic {
	var list []result.Statistic
	for _, id := range ids {
		list = append(list, result.Statistic{ID: id, Name: id})
	}
	return list
}

// taskError stands, among values, for a generation that failed.
type taskError string

// record has one generation for each value. A value is a taskError, a Score, a list of Scores, or a score's value.
func record(index int, values ...any) *result.Record {
	r := &result.Record{Index: index, ID: fmt.Sprint("r", index)}
	for _, v := range values {
		var g result.Generation
		switch v := v.(type) {
		case taskError:
			g.Error = string(v)
		case []result.Score:
			g.Scores = v
		case result.Score:
			g.Scores = []result.Score{v}
		case int:
			g.Scores = []result.Score{{Value: int64(v)}}
		default:
			g.Scores = []result.Score{{Value: v}}
		}
		r.Generations = append(r.Generations, g)
	}
	return r
}

// each makes a record of each value.
func each(values ...any) []*result.Record {
	var records []*result.Record
	for i, v := range values {
		records = append(records, record(i, v))
	}
	return records
}

func times(n int, v any) []any {
	values := make([]any, n)
	for i := range values {
		values[i] = v
	}
	return values
}

func labelled(predicted, expected any) result.Score {
	return result.Score{Value: predicted, Metadata: map[string]any{result.ExpectedKey: expected}}
}

// runOf has one evaluator, named e.
func runOf(e result.Evaluator, records []*result.Record) *result.Run {
	e.Name = "e"
	return &result.Run{Records: len(records), Evaluators: []result.Evaluator{e}}
}

func summarize(run *result.Run, records []*result.Record) *result.Summary {
	a := New(run)
	for _, r := range records {
		a.Add(r)
	}
	return a.Summary()
}

func summaryOf(e result.Evaluator, records []*result.Record) *result.Summary {
	return summarize(runOf(e, records), records)
}

func sideOf(run *result.Run, records []*result.Record) Side {
	return Side{run, func(yield func(*result.Record, error) bool) {
		for _, r := range records {
			if !yield(r, nil) {
				return
			}
		}
	}}
}

func compared(t *testing.T, e result.Evaluator, before, after []*result.Record) *result.Comparison {
	t.Helper()
	c, err := Compare(sideOf(runOf(e, before), before), sideOf(runOf(e, after), after))
	require.NoError(t, err)
	return c
}
