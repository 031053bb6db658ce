package page

import (
	"math"
	"slices"

	"github.com/evalspec/evalspec/engine/result"
)

// Charts are placed in percent of their box, so that they fill any width while their text and dots keep their size.

// Measure is a figure as a chart needs it.
type Measure struct {
	Value   *float64
	Bounds  *result.Interval
	Goal    *result.Goal
	Display result.Display
}

// ends lists the numbers that a chart of the measure must have room for.
func (m Measure) ends() (all []float64) {
	points := []*float64{m.Value}
	if m.Bounds != nil {
		points = append(points, &m.Bounds[0], &m.Bounds[1])
	}
	if m.Goal != nil {
		points = append(points, m.Goal.Min, m.Goal.Max)
	}
	for _, x := range points {
		if x != nil {
			all = append(all, *x)
		}
	}
	return all
}

type scale struct{ low, high float64 }

func scaleOver(numbers ...float64) scale { return scale{slices.Min(numbers), slices.Max(numbers)} }

// at halves its terms, so that their differences cannot overflow.
func (s scale) at(x float64) float64 {
	span := s.high/2 - s.low/2
	if span <= 0 {
		return 50
	}
	return min(max((x/2-s.low/2)/span*100, 0), 100)
}

// rounded widens a scale to round numbers, and lists them.
func (s scale) rounded() (scale, []float64) {
	if s.low == s.high {
		s = scaleOver(0, s.low, math.Copysign(1, s.low))
	}
	least := s.high/4 - s.low/4
	step := math.Pow(10, math.Floor(math.Log10(least)))
	for _, factor := range []float64{1, 2, 2.5, 5, 10} {
		if step*factor >= least {
			step *= factor
			break
		}
	}
	const slack = 1e-9 // 0.3 / 0.1 is not quite 3
	first, last := math.Floor(s.low/step+slack), math.Ceil(s.high/step-slack)
	if count := last - first; !(count >= 1 && count <= 6) || math.IsInf(first*step, 0) || math.IsInf(last*step, 0) {
		return s, []float64{s.low, s.high}
	}
	ticks := make([]float64, int(last-first)+1)
	for i := range ticks {
		ticks[i] = (first + float64(i)) * step
	}
	return scaleOver(ticks...), ticks
}

// Span is a stretch of an axis.
type Span struct{ From, To float64 }

// Length is the span's own.
func (s Span) Length() float64 { return s.To - s.From }

// zone is where a goal is met, and the places of its ends.
func (s scale) zone(goal result.Goal) (zone *Span, ends []float64) {
	zone = &Span{0, 100}
	if goal.Min != nil {
		zone.From = s.at(*goal.Min)
		ends = append(ends, zone.From)
	}
	if goal.Max != nil {
		zone.To = s.at(*goal.Max)
		ends = append(ends, zone.To)
	}
	return zone, ends
}

// Gauge sets a figure and its interval on a line, against a goal or against zero.
type Gauge struct {
	Mark           Mark
	At             float64
	Interval, Zone *Span
	Rules          []float64
}

// NewGauge draws a figure against its goal. It is nil for one that is undefined.
func NewGauge(m Measure, mark Mark) *Gauge {
	if m.Value == nil {
		return nil
	}
	s := scaleOver(append(m.ends(), 0)...)
	if s.low == 0 && s.high <= 1 {
		s.high = 1
	} else {
		s.high = min(s.high*1.2, math.MaxFloat64)
	}
	g := s.gauge(m, mark)
	g.Zone, g.Rules = s.zone(*m.Goal)
	return g
}

// NewChangeGauge draws a difference, with zero in the middle. It is nil for one that is undefined.
func NewChangeGauge(m Measure, mark Mark) *Gauge {
	if m.Value == nil {
		return nil
	}
	s := scaleOver(m.ends()...)
	reach := max(-s.low, s.high)
	g := scale{-reach, reach}.gauge(m, mark)
	g.Rules = []float64{50}
	return g
}

func (s scale) gauge(m Measure, mark Mark) *Gauge {
	g := &Gauge{Mark: mark, At: s.at(*m.Value)}
	if m.Bounds != nil {
		g.Interval = &Span{s.at(m.Bounds[0]), s.at(m.Bounds[1])}
	}
	return g
}

// Bar is a count, drawn over a span.
type Bar struct {
	Link
	Count int
	Span
}

// Stacked sets bars end to end, and drops the empty ones.
func Stacked(bars ...Bar) []Bar {
	bars = slices.DeleteFunc(bars, func(b Bar) bool { return b.Count == 0 })
	total, sum := 0, 0
	for _, b := range bars {
		total += b.Count
	}
	for i, b := range bars {
		bars[i].Span = Span{float64(sum) / float64(total) * 100, float64(sum+b.Count) / float64(total) * 100}
		sum += b.Count
	}
	return bars
}

// Histogram counts an evaluator's numbers.
type Histogram struct {
	Bins []Bin
	// Rules are the ends of the goal that lie among the scores.
	Rules     []float64
	Low, High string
}

// Bin is a bar that stands on its span.
type Bin struct {
	Bar
	Height float64
}

// Top is where the bin ends, from above.
func (b Bin) Top() float64 { return 100 - b.Height }

// NewHistogram draws bins, of which there is at least one. describe gives a bin its words and its address.
func NewHistogram(bins []result.Bin, goal *result.Goal, spell func(float64) string, describe func(result.Bin) Link) *Histogram {
	s := scale{bins[0].From, bins[len(bins)-1].To}
	h := &Histogram{Low: spell(s.low), High: spell(s.high)}
	tallest := slices.MaxFunc(bins, func(a, b result.Bin) int { return a.Count - b.Count }).Count
	for _, bin := range bins {
		if bin.Count == 0 {
			continue
		}
		span := Span{s.at(bin.From), s.at(bin.To)}
		if s.low == s.high {
			span = Span{45, 55}
		}
		// A lone outlier must stay visible beside a bin of a million.
		h.Bins = append(h.Bins, Bin{Bar{describe(bin), bin.Count, span}, max(float64(bin.Count)/float64(tallest)*100, 4)})
	}
	for _, end := range (Measure{Goal: goal}).ends() {
		if s.low < end && end < s.high {
			h.Rules = append(h.Rules, s.at(end))
		}
	}
	return h
}
