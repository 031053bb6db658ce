package scorers

import (
	"errors"
	"math"

	"github.com/google/cel-go/cel"

	"github.com/evalspec/evalspec/scorers/internal/number"
	"github.com/evalspec/evalspec/spec/value"
)

func numberFunctions() []function {
	const noNumber = "Text with no number gives NaN, which is not equal to, below or above anything, itself included. " +
		"So `==` is false and `!=` is true. As a score, NaN is an error."
	exact := valueParameter(cel.IntType, cel.DoubleType)
	return []function{{
		call: "numbers(text)",
		doc: "Every number in the text, in order. A value that is already a number gives a list of itself.\n\n" +
			"- The decimal mark is a point. Thousands are parted by a comma, a thin space or their LaTeX forms, in groups of exactly three; other commas part a list.\n" +
			"- A hyphen, minus sign or en dash is a sign when it touches the number or its currency sign, and does not follow a word, a number, a closing bracket or another hyphen.\n" +
			"- Dates, times, versions and fractions give their parts, and `50%` is 50. Only the digits 0 to 9 count; `normalize` turns full-width digits into them.\n" +
			"- Whole numbers are exact. One that neither 64 bits nor a double can hold is given as its digits, a string: `==` still tells it from any other, and arithmetic or `<` on it is an error. Other numbers are rounded to a double.",
		empty: "Text with no number gives an empty list.",
		examples: []example{
			{`numbers("1,250 or 1, 250 or 1,2,3")`, `[1250, 1, 250, 1, 2, 3]`},
			{`numbers("-$5, $-5, −7, .5 and 1e3")`, `[-5, -5, -7, 0.5, 1000]`},
			{`numbers("pages 3-7 of v1.2.3, 2024-01-15")`, `[3, 7, 1, 2, 3, 2024, 1, 15]`},
		},
		body: unary(textOrNumber(), aValue(cel.ListType(cel.DoubleType)), total(allNumbers)),
	}, {
		call:     "firstNumber(text)",
		doc:      "The first of `numbers(text)`.",
		empty:    noNumber,
		examples: []example{{`firstNumber("Score: 8.5 out of 10")`, `8.5`}},
		body:     unary(textOrNumber(), aValue(cel.DoubleType), total(oneNumber(number.First))),
	}, {
		call:  "lastNumber(text)",
		doc:   "The last of `numbers(text)`, which is where a worked answer usually ends.",
		empty: noNumber,
		examples: []example{
			{`lastNumber("3 + 4 makes (7.00)!") == 7`, `true`},
			{`lastNumber("It is 17") == 7`, `false`},
			{`lastNumber("no idea") == lastNumber("no idea")`, `false`},
		},
		body: unary(textOrNumber(), aValue(cel.DoubleType), total(oneNumber(number.Last))),
	}, {
		call: "approx(a, b, tolerance?)",
		doc: "Whether two numbers, as doubles, differ by at most the tolerance, which is absolute. " +
			"Without one, it allows only for rounding: one part in 10^12, or 10^-12 near zero.",
		empty:    "NaN, as from text with no number, gives false.",
		examples: []example{{`approx(0.1 + 0.2, 0.3)`, `true`}, {`approx(3.14, 3.1416, 0.01)`, `true`}, {`approx(1000000, 1000001)`, `false`}},
		body:     ternary(doubleParameter(), doubleParameter(), convert(doubleParameter(), checkTolerance), roundingOnly, aBool(), approx),
	}, {
		call:     "mean(values)",
		doc:      "The mean of a list of numbers or booleans. True counts as 1 and false as 0.",
		empty:    "An empty list is an error.",
		examples: []example{{`mean([1, 2, 6])`, `3`}, {`mean([true, false, true, true])`, `0.75`}},
		body:     unary(nonEmpty(listOf(numberOrBool())), aDouble(), total(mean)),
	}, {
		call:     "div(a, b)",
		doc:      "The quotient without its fraction, rounded toward zero. `/` keeps the fraction.",
		empty:    "Division by zero is an error, and so is NaN.",
		examples: []example{{`div(7, 2)`, `3`}, {`div(-7.5, 2)`, `-3`}},
		body:     binary(exact, exact, anInt(), divide),
	}}
}

func numberOrBool() parameter[float64] {
	return convert(jsonParameter(), func(v any) (float64, error) {
		switch v {
		case true:
			return 1, nil
		case false:
			return 0, nil
		}
		if f, ok := value.Number(v); ok {
			return f, nil
		}
		return 0, wrongKind(v, "a number or a boolean")
	})
}

func allNumbers(v any) any {
	s, isText := v.(string)
	if !isText {
		return []any{v}
	}
	found := []any{}
	for literal := range number.All(s) {
		found = append(found, literal.Value())
	}
	return found
}

func oneNumber(find func(string) (number.Literal, bool)) func(any) any {
	return func(v any) any {
		s, isText := v.(string)
		if !isText {
			return v
		}
		if literal, ok := find(s); ok {
			return literal.Value()
		}
		return math.NaN()
	}
}

// roundingOnly stands for the tolerance that was left out. No caller can pass it, as it is negative.
const roundingOnly = -1.0

func checkTolerance(tolerance float64) (float64, error) {
	if tolerance >= 0 && !math.IsInf(tolerance, 0) {
		return tolerance, nil
	}
	return 0, errors.New("must be a finite number, zero or more")
}

func approx(a, b, tolerance float64) (bool, error) {
	const rounding, epsilon = 1e-12, 0x1p-52
	size := max(math.Abs(a), math.Abs(b))
	if tolerance == roundingOnly {
		tolerance = rounding * max(1, size)
	}
	// The slack keeps a difference of exactly the tolerance inside it: as doubles, 1.1 - 1 is above 0.1.
	slack := min(2*epsilon*size, tolerance/1000)
	return !math.IsInf(size, 0) && math.Abs(a-b) <= tolerance+slack, nil
}

func mean(values []float64) float64 {
	// Neumaier's summation, so that ten scores of 0.1 meet a goal of 0.1.
	var sum, lost float64
	for _, v := range values {
		next := sum + v
		if math.Abs(sum) >= math.Abs(v) {
			lost += sum - next + v
		} else {
			lost += v - next + sum
		}
		sum = next
	}
	return (sum + lost) / float64(len(values))
}

func divide(a, b any) (int64, error) {
	x, _ := value.Number(a)
	y, _ := value.Number(b)
	if y == 0 {
		return 0, errors.New("division by zero")
	}
	i, isInt := a.(int64)
	if j, ok := b.(int64); ok && isInt && (i != math.MinInt64 || j != -1) {
		return i / j, nil
	}
	if quotient := x / y; math.Abs(quotient) < 1<<63 {
		return int64(quotient), nil
	}
	return 0, errors.New("the quotient is not a number that fits in 64 bits")
}
