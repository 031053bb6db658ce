package stats

import (
	"math"
	"slices"
	"strconv"
)

// exactSum adds numbers with no rounding, so that their order does not matter. It keeps a list of
// floats that do not overlap, smallest first (Shewchuk, 1997).
type exactSum struct {
	// whole takes the small integers, which most scores are, at the cost of one addition.
	whole int64
	parts []float64
}

func (s *exactSum) add(x float64) {
	if n := int32(x); float64(n) == x {
		s.whole += int64(n)
		return
	}
	s.addPart(x)
}

func (s *exactSum) addPart(x float64) {
	kept := 0
	for _, y := range s.parts {
		high, low := twoSum(x, y)
		if low != 0 {
			s.parts[kept] = low
			kept++
		}
		x = high
	}
	if !finite(x) {
		kept, x = 0, math.NaN() // an overflow stays one, and in constant space
	}
	s.parts = append(s.parts[:kept], x)
}

// twoSum returns a+b rounded, and what the rounding lost.
func twoSum(a, b float64) (high, low float64) {
	high = a + b
	fromB := high - a
	return high, (a - (high - fromB)) + (b - fromB)
}

func (s *exactSum) addProduct(a, b float64) {
	high := float64(a * b) // the conversion forbids fusing it into a later addition
	s.add(high)
	if low := math.FMA(a, b, -high); low != 0 {
		s.addPart(low)
	}
}

// addScaled adds another sum times a factor.
func (s *exactSum) addScaled(other *exactSum, factor float64) {
	s.addProduct(float64(other.whole), factor)
	for _, part := range other.parts {
		s.addProduct(part, factor)
	}
}

// value is the sum, rounded once to the nearest float.
func (s *exactSum) value() float64 {
	if len(s.parts) == 0 {
		return float64(s.whole)
	}
	all := exactSum{parts: slices.Clone(s.parts)}
	all.addPart(float64(s.whole))
	i := len(all.parts) - 1
	total, lost := all.parts[i], 0.0
	for i > 0 && lost == 0 {
		i--
		total, lost = twoSum(total, all.parts[i])
	}
	// A tie was rounded to even, but the parts below it may push the true sum past the middle.
	if i > 0 && (lost < 0) == (all.parts[i-1] < 0) {
		if beyond := total + 2*lost; beyond-total == 2*lost {
			return beyond
		}
	}
	return total
}

// tidy returns the short decimal that x is within rounding error of, else x. Binary floats put the
// mean of 0.1 and 0.7 at 0.39999999999999997, which must not miss a goal of 0.4.
func tidy(x float64) float64 {
	if x == math.Trunc(x) {
		return x
	}
	var digits [32]byte
	short, _ := strconv.ParseFloat(string(strconv.AppendFloat(digits[:0], x, 'e', 10, 64)), 64)
	if math.Abs(short-x) <= math.Abs(x)*0x1p-51 {
		return short
	}
	return x
}
