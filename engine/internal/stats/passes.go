package stats

import (
	"math"
	"math/big"
)

// trials counts a record's judged generations, and those of them that passed.
type trials struct{ total, passed int }

// passCounts says how many records had each outcome, which is all that the pass statistics need.
type passCounts struct {
	records map[trials]int
	// unjudged means that some score could be called neither a pass nor a miss.
	unjudged bool

	// The record and the generation that are being added.
	record             trials
	generation         int
	met, missed, erred bool
}

func (p *passCounts) add(o *observation) {
	if o.generation != p.generation {
		p.endGeneration()
		p.generation = o.generation
	}
	switch {
	case o.erred:
		p.erred = true
	case !o.judged:
		p.unjudged = true
	case o.met:
		p.met = true
	default:
		p.missed = true
	}
}

// endGeneration leaves out a generation that would pass but for an error: the missing score could be a miss.
func (p *passCounts) endGeneration() {
	switch {
	case p.missed:
		p.record.total++
	case p.met && !p.erred:
		p.record.total++
		p.record.passed++
	}
	p.met, p.missed, p.erred = false, false, false
}

func (p *passCounts) endRecord() {
	p.endGeneration()
	if p.record.total > 0 {
		p.records[p.record]++
	}
	p.record = trials{}
}

// compute gives a pass statistic, or NaN where it is undefined, as when a record has fewer than k generations.
func (p *passCounts) compute(info Info) float64 {
	if p.unjudged || len(p.records) == 0 {
		return math.NaN()
	}
	var all trials
	var sum big.Rat
	records := 0
	for t, n := range p.records {
		if t.total < info.K {
			return math.NaN()
		}
		all = trials{all.total + n*t.total, all.passed + n*t.passed}
		records += n
		ways, good := choose(t.total, info.K), choose(t.passed, info.K)
		if info.Kind == "pass@" {
			good.Sub(ways, choose(t.total-t.passed, info.K))
		}
		sum.Add(&sum, new(big.Rat).SetFrac(good.Mul(good, big.NewInt(int64(n))), ways))
	}
	if info.Kind == "pass_rate" {
		return ratio(all.passed, all.total)
	}
	mean, _ := sum.Quo(&sum, big.NewRat(int64(records), 1)).Float64()
	return mean
}

func choose(n, k int) *big.Int { return new(big.Int).Binomial(int64(n), int64(k)) }
