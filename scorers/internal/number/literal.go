package number

import (
	"math"
	"strconv"
	"strings"

	"github.com/evalspec/evalspec/spec/value"
)

// Literal is a number as it was written.
type Literal struct {
	negative        bool
	whole, fraction string // whole may hold thousands separators
	exponent        int
}

// exactBelow bounds the whole numbers that a float64 tells apart.
const exactBelow = 1 << 53

// Value returns the nearest float64, or NaN if there is none. A whole number that a float64 would
// confuse with another is an int64 or uint64 instead or, beyond those, the string of its digits.
func (n Literal) Value() any {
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
		return 0.0
	}
	digits, power := len(spelling), n.exponent-len(fraction)
	if power != 0 {
		spelling = strconv.AppendInt(append(spelling, 'e'), int64(power), 10)
	}
	nearest, err := strconv.ParseFloat(string(spelling), 64)
	if power >= 0 && math.Abs(nearest) >= exactBelow {
		return n.exactly(string(spelling[:digits])+strings.Repeat("0", power), nearest)
	}
	if err != nil {
		return math.NaN()
	}
	return nearest
}

func (n Literal) exactly(digits string, nearest float64) any {
	digits = strings.TrimLeft(digits, "-0")
	if n.negative {
		digits = "-" + digits
	}
	if integer, err := value.ParseNumber(digits); err == nil {
		return integer
	}
	// A float64 stands for its shortest spelling alone, which keeps 6.022e23 a number.
	if strconv.FormatFloat(nearest, 'f', -1, 64) == digits {
		return nearest
	}
	return digits
}
