package number

import (
	"math"
	"strconv"
	"strings"
)

// Literal is a number as it was written.
type Literal struct {
	negative        bool
	whole, fraction string // whole may hold thousands separators
	exponent        int
}

// exactBelow bounds the whole numbers that a float64 tells apart.
const exactBelow = 1 << 53

// Value returns the nearest float64, or NaN if there is none. For a whole number that a float64
// cannot tell from its neighbours, it also returns the exact digits, with their sign.
func (n Literal) Value() (nearest float64, exact string) {
	spelling := make([]byte, 0, 32)
	if n.negative {
		spelling = append(spelling, '-')
	}
	for _, c := range []byte(strings.TrimLeft(n.whole, "0")) {
		if isDigit(c) {
			spelling = append(spelling, c)
		}
	}
	fraction := strings.TrimRight(n.fraction, "0")
	spelling = append(spelling, fraction...)
	if len(spelling) == 0 || n.negative && len(spelling) == 1 {
		return 0, ""
	}
	digits, power := len(spelling), n.exponent-len(fraction)
	if power != 0 {
		spelling = strconv.AppendInt(append(spelling, 'e'), int64(power), 10)
	}
	nearest, err := strconv.ParseFloat(string(spelling), 64)
	if power >= 0 && math.Abs(nearest) >= exactBelow {
		exact = strings.TrimLeft(string(spelling[:digits]), "-0") + strings.Repeat("0", power)
		if n.negative {
			exact = "-" + exact
		}
	}
	if err != nil {
		nearest = math.NaN()
	}
	return nearest, exact
}
