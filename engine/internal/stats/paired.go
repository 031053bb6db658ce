package stats

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/mathext"

	"github.com/evalspec/evalspec/engine/result"
)

const (
	// fewestFlips is the fewest records that can show a change at Alpha, all moving one way.
	fewestFlips = 6
	// rounding is the relative size below which a change is only an artefact of floats.
	rounding = 0x1p-48
)

// Paired tests whether two lists of finite values, one of each for every record, differ. The change is
// significant if the PValue is at most Alpha; otherwise Needed says how many records would settle it.
func Paired(baseline, candidate []float64, direction result.Direction) result.Difference {
	return newSample(baseline, candidate).difference(direction, Alpha)
}

// sample describes pairs of values.
type sample struct {
	baseline, candidate, changes moments
	up, down                     int
	// smallest and largest are the sizes of the changes that are not 0.
	smallest, largest float64
}

func newSample(baseline, candidate []float64) *sample {
	s := &sample{smallest: math.Inf(1)}
	for i := range baseline {
		d := change(baseline[i], candidate[i])
		s.baseline.addRecord(baseline[i : i+1])
		s.candidate.addRecord(candidate[i : i+1])
		s.changes.addRecord([]float64{d})
		if d == 0 {
			continue
		}
		s.smallest, s.largest = min(s.smallest, math.Abs(d)), max(s.largest, math.Abs(d))
		if d > 0 {
			s.up++
		} else {
			s.down++
		}
	}
	return s
}

// change is to less from, and 0 for the rounding that summing the same scores in another order leaves.
func change(from, to float64) float64 {
	if math.Abs(to-from) <= rounding*math.Abs(from) {
		return 0
	}
	return to - from
}

func (s *sample) binary() bool { return !s.baseline.graded && !s.candidate.graded }

// test picks the exact test wherever changes have only a sign, since t is too bold on so coarse a sample.
func (s *sample) test() (name string, p float64) {
	switch {
	case s.binary():
		return "mcnemar", signTest(s.up, s.down)
	case s.largest <= s.smallest*(1+1e-9):
		return "sign", signTest(s.up, s.down)
	}
	mean := s.changes.mean()
	t := mean / s.changes.standardError(mean)
	if math.IsNaN(t) { // the squares overflowed
		return "sign", signTest(s.up, s.down)
	}
	freedom := float64(s.changes.count() - 1)
	return "t", mathext.RegIncBeta(freedom/2, 0.5, freedom/(freedom+t*t))
}

// signTest is the two-sided chance of so uneven a split from a fair coin.
func signTest(up, down int) float64 {
	if max(up, down)-min(up, down) <= 1 {
		return 1
	}
	return 2 * mathext.RegIncBeta(float64(max(up, down)), float64(min(up, down)+1), 0.5)
}

// difference takes the level at which a change will be judged, which sets what the sample can detect.
func (s *sample) difference(direction result.Direction, alpha float64) result.Difference {
	n := s.changes.count()
	if n == 0 {
		return result.Difference{PValue: 1}
	}
	delta := s.changes.mean()
	standardError := s.changes.standardError(delta)
	if math.Abs(delta) <= rounding*s.largest {
		delta = 0
	}
	d := result.Difference{
		Paired: n, Baseline: figure(s.baseline.mean()), Candidate: figure(s.candidate.mean()), Delta: figure(delta),
		Better: s.up, Worse: s.down, Interval: around(delta, standardError, n),
	}
	d.Test, d.PValue = s.test()
	if direction == result.Minimize {
		d.Better, d.Worse = d.Worse, d.Better
	}
	z := mathext.NormalQuantile(1 - alpha/2)
	var needed float64
	if s.binary() {
		d.Interval = s.shareInterval(delta, d.Interval)
		d.Detectable = detectableShare(n, ratio(2*min(s.up, s.down), n), z)
		flipped := ratio(s.up+s.down, n)
		// Connor (1987), with a correction for the exact test's whole counts.
		needed = math.Pow((z*math.Sqrt(flipped)+zPower*math.Sqrt(flipped-delta*delta))/delta, 2) + 2/math.Abs(delta)
	} else if n > 1 {
		if standardError > 0 {
			d.Detectable = figure((tCritical(alpha, n-1) + zPower) * standardError)
		}
		shortBy := (z + zPower) * standardError / delta
		needed = float64(n)*shortBy*shortBy + z*z/2
	}
	if delta != 0 && !math.IsNaN(needed) {
		d.Needed = int(min(max(math.Ceil(needed), fewestFlips), math.MaxInt32))
	}
	return d
}

// shareInterval keeps the interval of a change in a share possible, and wide where all records agree.
func (s *sample) shareInterval(delta float64, student *result.Interval) *result.Interval {
	if s.changes.low == s.changes.high {
		unseen := wilson(0, float64(s.changes.count()), z95)[1] * (1 + math.Abs(delta))
		student = &result.Interval{delta - unseen, delta + unseen}
	}
	return &result.Interval{max(student[0], -1), min(student[1], 1)}
}

// detectableShare is the smallest drop in a pass rate that McNemar's test finds four times in five,
// when a share of the n records flips for no reason. It is nil if not even a drop to 0 would show.
func detectableShare(n int, noise, z float64) *float64 {
	drop := 0.0
	for range 30 { // each step at least halves the distance to the answer
		flipped := min(noise+drop, 1)
		drop = (z*math.Sqrt(flipped)+zPower*math.Sqrt(max(flipped-drop*drop, 0)))/math.Sqrt(float64(n)) + 1/float64(n)
	}
	if drop > 1 {
		return nil
	}
	return &drop
}

// holm corrects p-values so that the chance of any false finding among them stays at the level of one test.
func holm(ps []float64) []float64 {
	order := make([]int, len(ps))
	for i := range order {
		order[i] = i
	}
	slices.SortFunc(order, func(a, b int) int { return cmp.Compare(ps[a], ps[b]) })
	adjusted := make([]float64, len(ps))
	floor := 0.0
	for rank, i := range order {
		floor = max(floor, min(1, ps[i]*float64(len(ps)-rank)))
		adjusted[i] = floor
	}
	return adjusted
}
