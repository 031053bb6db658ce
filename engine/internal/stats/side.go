package stats

import (
	"fmt"
	"iter"
	"math"

	"github.com/evalspec/evalspec/engine/result"
	"github.com/evalspec/evalspec/spec/value"
)

// Side is one run of a comparison. Its records need no bulky text, and are read once.
// If the run has a Summary, it must be of those records.
type Side struct {
	Run     *result.Run
	Records iter.Seq2[*result.Record, error]
}

// side is what a comparison keeps of a run: a few numbers for each record.
type side struct {
	run     *result.Run
	summary *result.Summary
	ids     []string
	places  map[string]int
	columns []*column
}

// column has one evaluator's values.
type column struct {
	*result.Evaluator
	rules rules
	// cells has an entry for each record, and groups one for each record that reaches the group.
	cells     []cell
	groups    []map[string]*[]groupCell
	low, high float64
	matches   bool
}

type cell struct {
	sum            float64
	scored, errors int32
}

func (c cell) mean() float64 { return c.sum / float64(c.scored) }

// meanIf is the mean had each error been a score of x.
func (c cell) meanIf(x float64) float64 {
	return (c.sum + float64(c.errors)*x) / float64(c.scored+c.errors)
}

type groupCell struct {
	sum            float64
	record, scored int32
}

func readSide(from Side) (*side, error) {
	s := &side{run: from.Run, summary: from.Run.Summary, places: map[string]int{}}
	for i := range from.Run.Evaluators {
		e := &from.Run.Evaluators[i]
		c := &column{Evaluator: e, rules: rulesOf(e), low: math.Inf(1), high: math.Inf(-1)}
		if s.summary != nil {
			c.cells = make([]cell, 0, s.summary.Records)
		}
		for range e.Dimensions {
			c.groups = append(c.groups, map[string]*[]groupCell{})
		}
		s.columns = append(s.columns, c)
	}
	accumulator := New(from.Run)
	for record, err := range from.Records {
		if err != nil {
			return nil, fmt.Errorf("reading run %s: %w", from.Run.ID, err)
		}
		if record.Partial {
			continue
		}
		if _, seen := s.places[record.ID]; seen {
			return nil, fmt.Errorf("run %s has two records with the id %q, so they cannot be paired", from.Run.ID, record.ID)
		}
		if s.add(record); s.summary == nil {
			accumulator.Add(record)
		}
	}
	if s.summary == nil {
		s.summary = accumulator.Summary()
	}
	return s, nil
}

func (s *side) add(record *result.Record) {
	place := len(s.ids)
	s.places[record.ID], s.ids = place, append(s.ids, record.ID)
	for _, c := range s.columns {
		c.cells = append(c.cells, cell{})
	}
	for i := range record.Generations {
		g := &record.Generations[i]
		if g.Error != "" {
			for _, c := range s.columns {
				c.cells[place].errors++
			}
			continue
		}
		for j := range g.Scores {
			if score := &g.Scores[j]; score.Evaluator >= 0 && score.Evaluator < len(s.columns) && !score.Skipped {
				s.columns[score.Evaluator].add(place, score)
			}
		}
	}
}

func (c *column) add(place int, s *result.Score) {
	if errorOf(s) != "" {
		c.cells[place].errors++
		return
	}
	x, ok := c.value(s)
	if !ok {
		return
	}
	c.low, c.high = min(c.low, x), max(c.high, x)
	c.cells[place].sum += x
	c.cells[place].scored++
	for i, label := range head(s.Dimensions, len(c.groups)) {
		group := c.groups[i][label]
		if group == nil {
			group = new([]groupCell)
			c.groups[i][label] = group
		}
		if n := len(*group); n == 0 || (*group)[n-1].record != int32(place) {
			*group = append(*group, groupCell{record: int32(place)})
		}
		last := &(*group)[len(*group)-1]
		last.sum += x
		last.scored++
	}
}

// value is a score as a number: itself, or for a label whether it is the expected one.
func (c *column) value(s *result.Score) (float64, bool) {
	if !c.rules.classifies {
		if x, ok := value.Number(s.Value); ok {
			return x, true
		}
		if truth, ok := s.Value.(bool); ok {
			return oneIf(truth), true
		}
	}
	met, judged := c.rules.passes(s)
	c.matches = c.matches || judged
	return oneIf(met), judged
}
