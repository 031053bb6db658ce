package optimize

import (
	"slices"

	"github.com/evalspec/evalspec/engine/internal/plan"
	"github.com/evalspec/evalspec/engine/internal/stats"
	"github.com/evalspec/evalspec/engine/result"
	"github.com/evalspec/evalspec/spec/value"
)

// objective turns scores into one figure from 0 to 1, where more is better. It has a term for each evaluator that counts.
type objective []term

type term struct {
	*result.Evaluator
	// index is the evaluator's position in a run.
	index      int
	classifies bool
}

func objectiveOf(evaluators []result.Evaluator, counted []int) (o objective) {
	for _, index := range counted {
		classifies := slices.ContainsFunc(evaluators[index].Statistics, func(s result.Statistic) bool {
			info, _ := stats.Parse(s.ID) // it has been compiled
			return info.Family == stats.Label
		})
		o = append(o, term{&evaluators[index], index, classifies})
	}
	return o
}

// scaled puts a score on the objective's scale, which it may overshoot. A label is 1 if it is the expected one.
func (t term) scaled(s *result.Score) (x float64, ok bool) {
	x, isNumber := value.Number(s.Value)
	if t.classifies || !isNumber {
		met, judged := stats.Passes(t.Evaluator, s)
		if met {
			return 1, true
		}
		return 0, judged
	}
	low, high := plan.Scale(t.Evaluator)
	if stats.DirectionOf(t.Evaluator) == result.Minimize {
		return (high - x) / (high - low), true
	}
	return (x - low) / (high - low), true
}

// cell is one record's value for one term. Where there were errors, all that is known is that it lies from worst to best.
type cell struct {
	worst, best float64
	// scored is false if the evaluator skipped the record.
	scored bool
}

// row is what the search keeps of a record.
type row struct {
	cells []cell
	// faulty means an error or a missed score, from any evaluator.
	faulty bool
}

// observation is what the search keeps of a run.
type observation struct {
	run    *result.Run
	rows   []row
	errors int
	// clipped names an evaluator with a score outside its scale, if there is one.
	clipped string
}

func (o *observation) passes() bool {
	return o.run.Summary.Verdict == result.VerdictPassed || o.run.Summary.Verdict == result.VerdictUngated
}

// add reads a record. Each of its generations weighs the same, however many scores it has.
func (o *observation) add(terms objective, record *result.Record) {
	r := row{cells: make([]cell, len(terms))}
	for i, t := range terms {
		var generations sum
		for g := range record.Generations {
			generations.add(o.cellOf(t, &record.Generations[g]))
		}
		r.cells[i] = generations.mean()
	}
	if record.HasErrors() {
		o.errors++
	}
	r.faulty = slices.ContainsFunc(record.Generations, func(g result.Generation) bool { return isFaulty(o.run, &g) })
	o.rows = append(o.rows, r)
}

var unknown = cell{worst: 0, best: 1, scored: true}

func (o *observation) cellOf(t term, g *result.Generation) cell {
	if g.Error != "" {
		return unknown
	}
	var scores sum
	for i := range g.Scores {
		switch s := &g.Scores[i]; {
		case s.Evaluator != t.index || s.Skipped:
		case s.Error != "":
			scores.add(unknown)
		default:
			x, ok := t.scaled(s)
			if x < 0 || x > 1 {
				x, o.clipped = min(max(x, 0), 1), t.Name
			}
			scores.add(cell{x, x, ok})
		}
	}
	return scores.mean()
}

func isFaulty(run *result.Run, g *result.Generation) bool {
	return g.Error != "" || slices.ContainsFunc(g.Scores, func(s result.Score) bool { return falls(run, &s) })
}

// falls reports whether a score is an error or a miss.
func falls(run *result.Run, s *result.Score) bool {
	met, judged := stats.Passes(&run.Evaluators[s.Evaluator], s)
	return s.Error != "" || judged && !met
}

type sum struct{ worst, best, count float64 }

func (s *sum) add(c cell) {
	if c.scored {
		s.worst, s.best, s.count = s.worst+c.worst, s.best+c.best, s.count+1
	}
}

func (s *sum) mean() cell {
	if s.count == 0 {
		return cell{}
	}
	return cell{s.worst / s.count, s.best / s.count, true}
}

func atWorst(c cell) float64 { return c.worst }

func atBest(c cell) float64 {
	if !c.scored {
		return 1
	}
	return c.best
}

// values gives each record its share of the objective, so that their mean is the weighted mean of the evaluators'
// averages. A cell counts if either side has scored it, so a candidate gains nothing by making an evaluator skip.
func (terms objective) values(own, other []row, read func(cell) float64) []float64 {
	counts := func(r, t int) bool { return own[r].cells[t].scored || other[r].cells[t].scored }
	reach, weights := make([]float64, len(terms)), 0.0
	for t := range terms {
		for r := range own {
			if counts(r, t) {
				reach[t]++
			}
		}
		if reach[t] > 0 {
			weights += terms[t].Weight
		}
	}
	values := make([]float64, len(own))
	for r := range own {
		for t := range terms {
			if counts(r, t) {
				// The conversion keeps the product from being fused, which would make a seed's search differ between processors.
				values[r] += float64(read(own[r].cells[t]) * (terms[t].Weight / weights) * (float64(len(own)) / reach[t]))
			}
		}
	}
	return values
}

// gain tests a candidate against the baseline on the same records. All that is unknown counts against the candidate.
func (terms objective) gain(baseline, candidate []row) result.Difference {
	var before, after []row
	for r := range baseline {
		if baseline[r].isScored() || candidate[r].isScored() {
			before, after = append(before, baseline[r]), append(after, candidate[r])
		}
	}
	return stats.Paired(terms.values(before, after, atBest), terms.values(after, before, atWorst), result.Maximize)
}

func (r row) isScored() bool {
	return slices.ContainsFunc(r.cells, func(c cell) bool { return c.scored })
}

// own is the record's objective, taken by itself. One that nothing scored has nothing to improve.
func (terms objective) own(r row) float64 {
	if !r.isScored() {
		return 1
	}
	return terms.values([]row{r}, []row{r}, atWorst)[0]
}

// mean is here because gonum's would link its whole linear algebra.
func mean(values []float64) float64 {
	sum := 0.0
	for _, x := range values {
		sum += x
	}
	return sum / float64(len(values))
}
