package page

import "github.com/evalspec/evalspec/engine/result"

// Reading is one point of a trend. A line joins it to the one whose position is After, if that is not negative.
type Reading struct {
	Link
	Measure
	After int
}

// Trend draws readings from left to right. Heights are measured from above.
type Trend struct {
	Points []Point
	Lines  []Line
	Ticks  []Tick
	// Zone is where the goal of the last reading that has one is met, and Rules are its ends.
	Goal  *result.Goal
	Zone  *Span
	Rules []float64
}

// Point is a reading in its place.
type Point struct {
	Link
	X, Y     float64
	Interval *Span
}

// Line joins two points.
type Line struct{ From, To Point }

// Tick is a round number on the axis.
type Tick struct {
	Y    float64
	Text string
}

// NewTrend is nil if no reading has a value. One that has none leaves a gap.
func NewTrend(readings []Reading, spell func(float64) string) *Trend {
	t := &Trend{}
	var numbers []float64
	for _, r := range readings {
		if r.Goal != nil {
			t.Goal = r.Goal
		}
		numbers = append(numbers, Measure{Value: r.Value, Bounds: r.Bounds}.ends()...)
	}
	if len(numbers) == 0 {
		return nil
	}
	s, ticks := scaleOver(append(numbers, Measure{Goal: t.Goal}.ends()...)...).rounded()
	height := func(x float64) float64 { return 100 - s.at(x) }
	for _, tick := range ticks {
		t.Ticks = append(t.Ticks, Tick{height(tick), spell(tick)})
	}
	if t.Goal != nil {
		zone, ends := s.zone(*t.Goal)
		t.Zone = &Span{100 - zone.To, 100 - zone.From}
		for _, end := range ends {
			t.Rules = append(t.Rules, 100-end)
		}
	}
	placed := map[int]Point{}
	for i, r := range readings {
		if r.Value == nil {
			continue
		}
		p := Point{Link: r.Link, X: (float64(i) + 0.5) / float64(len(readings)) * 100, Y: height(*r.Value)}
		if r.Bounds != nil {
			p.Interval = &Span{height(r.Bounds[1]), height(r.Bounds[0])}
		}
		if from, ok := placed[r.After]; ok {
			t.Lines = append(t.Lines, Line{from, p})
		}
		placed[i], t.Points = p, append(t.Points, p)
	}
	return t
}
