package stats

import (
	"math"
	"slices"

	"github.com/evalspec/evalspec/engine/result"
)

// form is the JSON type of a score, as a bit so that a set of them is cheap.
type form uint8

const (
	numberForm form = 1 << iota
	stringForm
	booleanForm
	otherForm
)

// observation is one score, read once for all the tallies that it belongs to.
type observation struct {
	generation     int
	skipped, erred bool
	form           form
	number         float64
	met, judged    bool
	// pairs has an entry for each metadata key that holds a truth.
	pairs []keyedPair
}

type keyedPair struct {
	key int
	labelPair
}

// tally holds what the statistics need of one set of scores: an evaluator's, a group's or a record's.
type tally struct {
	scored, errors, skipped, passed, failed int
	forms                                   form

	// numbers has the numeric scores, or for labels 1 and 0 for a match and a mismatch.
	numbers moments
	// values has them all if a percentile is asked for, else only those of the open record, which start at closed.
	values []float64
	closed int
	passes *passCounts
	pairs  []pairCounts
	// open means that the record being added has reached this tally.
	open bool
}

func (t *tally) add(m *metric, o *observation) {
	if o.skipped {
		t.skipped++
		return
	}
	if m.countsPasses {
		if t.passes == nil {
			t.passes = &passCounts{records: map[trials]int{}}
		}
		t.passes.add(o)
	}
	if o.erred {
		t.errors++
		return
	}
	t.scored++
	t.forms |= o.form
	if o.judged {
		passed := int(oneIf(o.met))
		t.passed += passed
		t.failed += 1 - passed
	}
	if o.form == numberForm {
		t.values = append(t.values, o.number)
	} else if o.judged {
		t.values = append(t.values, oneIf(o.met))
	}
	for _, pair := range o.pairs {
		for len(t.pairs) <= pair.key {
			t.pairs = append(t.pairs, pairCounts{})
		}
		t.pairs[pair.key][pair.labelPair]++
	}
}

func (t *tally) endRecord(m *metric) {
	t.numbers.addRecord(t.values[t.closed:])
	if !m.keepsValues {
		t.values = t.values[:0]
	}
	t.closed, t.open = len(t.values), false
	if t.passes != nil {
		t.passes.endRecord()
	}
}

func (t *tally) kind() result.ScoreKind {
	switch t.forms {
	case 0:
		return ""
	case numberForm:
		return result.Numbers
	case stringForm, booleanForm:
		return result.Labels
	}
	return result.Mixed
}

// compute gives a statistic over all of the tally's scores, or NaN where it is undefined.
func (t *tally) compute(s *statistic) float64 {
	switch {
	case s.Kind == "count":
		return float64(t.scored)
	case s.Family == Label && s.key < len(t.pairs):
		return t.pairs[s.key].compute(s)
	case s.Family == Pass && t.passes != nil:
		return t.passes.compute(s.Info)
	case s.Family != Numeric || t.forms != numberForm:
		return math.NaN()
	}
	switch s.Kind {
	case "avg":
		return t.numbers.mean()
	case "sum":
		return tidy(t.numbers.sum())
	case "min":
		return t.numbers.low
	case "max":
		return t.numbers.high
	case "std":
		return t.numbers.std()
	case "percentile":
		slices.Sort(t.values)
		return percentile(t.values, s.Percentile)
	}
	return math.NaN()
}

// percentile is Hyndman and Fan's type 7.
func percentile(sorted []float64, p float64) float64 {
	rank := float64(len(sorted)-1) * (p / 100)
	below, above := sorted[int(rank)], sorted[int(math.Ceil(rank))]
	if below == above {
		return below
	}
	return tidy(below + (rank-math.Floor(rank))*(above-below))
}

// summary has the figures that an evaluator and a group share. Of the statistics with Per, it takes those of one dimension.
func (t *tally) summary(m *metric, dimension string) *result.EvaluatorSummary {
	summary := &result.EvaluatorSummary{
		Kind: t.kind(), Scored: t.scored, Errors: t.errors, Skipped: t.skipped, Passed: t.passed, Failed: t.failed,
		Statistics: make(map[string]*float64, len(m.statistics)),
	}
	if all := &m.whole; m.rules.mayBeBooleans && all.forms == numberForm && all.passed+all.failed < all.scored {
		summary.Passed, summary.Failed = 0, 0
	}
	for i := range m.statistics {
		if s := &m.statistics[i]; s.Per == "" || s.Per == dimension {
			summary.Statistics[s.Name] = figure(t.compute(s))
		}
	}
	if t.numbers.count() == 0 || summary.Kind == result.Mixed {
		return summary
	}
	mean := t.numbers.mean()
	standardError := t.numbers.standardError(mean)
	summary.Mean, summary.StandardError = figure(mean), figure(standardError)
	summary.Interval = t.numbers.interval(mean, standardError)
	if interval := summary.Interval; interval != nil && summary.Kind == result.Numbers {
		if m.MinValue != nil {
			interval[0] = min(max(interval[0], *m.MinValue), mean)
		}
		if m.MaxValue != nil {
			interval[1] = max(min(interval[1], *m.MaxValue), mean)
		}
	}
	return summary
}
