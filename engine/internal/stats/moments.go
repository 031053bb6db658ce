package stats

import (
	"math"

	"gonum.org/v1/gonum/mathext"

	"github.com/evalspec/evalspec/engine/result"
)

// Alpha is the level of every test and interval.
const Alpha = 0.05

// Quantiles of the normal distribution, at 0.975 and 0.8.
const (
	z95    = 1.959963984540054
	zPower = 0.8416212335729143
)

// powers holds a count, a sum and a sum of squares.
type powers struct {
	n            int
	sum, squares exactSum
}

func (p *powers) add(x float64) {
	p.n++
	p.sum.add(x)
	p.squares.addProduct(x, x)
}

// addDeviations adds the sum of (x - mean)² to total.
func (p *powers) addDeviations(total *exactSum, mean float64) {
	addResiduals(total, &p.squares, &p.sum, p.n, mean)
}

// addResiduals adds squares - 2·mean·cross + weight·mean², in which an inexact sum would lose every digit.
func addResiduals(total, squares, cross *exactSum, weight int, mean float64) {
	var meanSquared exactSum
	meanSquared.addProduct(mean, mean)
	total.addScaled(squares, 1)
	total.addScaled(cross, -2*mean)
	total.addScaled(&meanSquared, float64(weight))
}

// moments describes numbers that come in records, in constant space.
type moments struct {
	// alone has the numbers that are their record's only one, and together the rest.
	alone, together powers
	// These sum over the records with several numbers: each one's total, its total times its size, its size squared.
	totals      powers
	cross       exactSum
	sizeSquares int

	low, high float64
	// graded means that some number is neither 0 nor 1.
	graded bool
}

func (m *moments) count() int { return m.alone.n + m.together.n }

func (m *moments) addRecord(xs []float64) {
	if len(xs) == 0 {
		return
	}
	if m.count() == 0 {
		m.low, m.high = xs[0], xs[0]
	}
	total := 0.0
	for _, x := range xs {
		m.low, m.high = min(m.low, x), max(m.high, x)
		m.graded = m.graded || x*(x-1) != 0
		total += x
	}
	if len(xs) == 1 {
		m.alone.add(xs[0])
		return
	}
	for _, x := range xs {
		m.together.add(x)
	}
	m.totals.add(total)
	m.cross.addProduct(total, float64(len(xs)))
	m.sizeSquares += len(xs) * len(xs)
}

func (m *moments) sum() float64 {
	var total exactSum
	total.addScaled(&m.alone.sum, 1)
	total.addScaled(&m.together.sum, 1)
	return total.value()
}

func (m *moments) mean() float64 {
	if m.low == m.high {
		return m.low
	}
	return tidy(m.sum() / float64(m.count()))
}

// std is that of the population.
func (m *moments) std() float64 {
	var total exactSum
	mean := m.mean()
	m.alone.addDeviations(&total, mean)
	m.together.addDeviations(&total, mean)
	return math.Sqrt(max(total.value(), 0) / float64(m.count()))
}

// standardError is that of the mean, clustered by record. One record has none, which gives NaN.
func (m *moments) standardError(mean float64) float64 {
	records := m.alone.n + m.totals.n
	if records < 2 {
		return math.NaN()
	}
	var total exactSum
	m.alone.addDeviations(&total, mean)
	addResiduals(&total, &m.totals.squares, &m.cross, m.sizeSquares, mean)
	return math.Sqrt(max(total.value(), 0)*ratio(records, records-1)) / float64(m.count())
}

// interval is that of the mean, or nil where one record leaves the spread unknown.
func (m *moments) interval(mean, standardError float64) *result.Interval {
	records := m.alone.n + m.totals.n
	switch {
	case m.graded:
		return around(mean, standardError, records)
	case m.totals.n == 0 || records == 1 || m.low == m.high:
		return wilson(mean, float64(records), z95)
	}
	// Repeats are worth as many independent trials as would give the same standard error (Korn and Graubard, 1998).
	trials := min(mean*(1-mean)/(standardError*standardError), float64(m.count()))
	return wilson(mean, max(trials, float64(records-1)), tCritical(Alpha, records-1))
}

// around is Student's interval for a mean of n units.
func around(mean, standardError float64, n int) *result.Interval {
	if n < 2 {
		return nil
	}
	margin := tCritical(Alpha, n-1) * standardError
	if !finite(mean-margin) || !finite(mean+margin) {
		return nil
	}
	return &result.Interval{mean - margin, mean + margin}
}

func wilson(share, trials, z float64) *result.Interval {
	pull := z * z / trials
	centre := (share + pull/2) / (1 + pull)
	margin := math.Sqrt(pull*share*(1-share)+pull*pull/4) / (1 + pull)
	// Rounding must put neither the share outside its interval nor the interval outside 0 to 1.
	return &result.Interval{max(0, min(centre-margin, share)), min(1, max(centre+margin, share))}
}

// tCritical is the value that Student's t exceeds, on either side, with probability alpha.
func tCritical(alpha float64, freedom int) float64 {
	x := mathext.InvRegIncBeta(float64(freedom)/2, 0.5, alpha)
	return math.Sqrt(float64(freedom) * (1 - x) / x)
}
