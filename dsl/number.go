package dsl

import (
	"math"
	"math/big"

	"github.com/google/cel-go/common/types/ref"
	"github.com/google/cel-go/common/types/traits"

	"github.com/evalspec/evalspec/spec/value"
)

// Up to here a double holds every integer.
const maxExactDouble = 1 << 53

// refinedDouble is a function's own type that embeds types.Double, as for a number with more digits
// than a double holds. Two of them are equal if their Equal says so; for all else it is that double.
type refinedDouble interface {
	ref.Val
	traits.Divider
}

func numberOf(v any) (float64, bool) {
	if number, ok := value.Number(v); ok {
		return number, true
	}
	if refined, ok := v.(refinedDouble); ok {
		return value.Number(refined.Value())
	}
	return 0, false
}

func isInteger(v any) bool {
	switch v.(type) {
	case int64, uint64:
		return true
	}
	return false
}

func isNaN(v any) bool {
	number, _ := v.(float64)
	return math.IsNaN(number)
}

// wholeNumber returns a number of any kind as an integer, if it is one.
func wholeNumber(v any) (int64, bool) {
	switch n := v.(type) {
	case int64:
		return n, true
	case float64:
		return int64(n), n == math.Trunc(n) && n >= math.MinInt64 && n < math.MaxInt64
	}
	return 0, false
}

func exactly(number any) *big.Float {
	switch n := number.(type) {
	case int64:
		return new(big.Float).SetInt64(n)
	case uint64:
		return new(big.Float).SetUint64(n)
	}
	double, _ := numberOf(number)
	return big.NewFloat(double)
}
