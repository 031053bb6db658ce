package report

import (
	"math"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/evalspec/evalspec/engine/internal/stats"
	"github.com/evalspec/evalspec/engine/result"
)

const undefined = "-"

// Number spells a figure as an evaluator's display asks, by default to three significant digits.
// It adds decimals where rounding would carry the figure across one of the goals, or make a share look like all or none.
func Number(x *float64, display result.Display, goals ...result.Goal) string {
	if x == nil {
		return undefined
	}
	shift, suffix := scaleOf(display)
	shown := shifted(*x, shift)
	decimals, fixed := defaultDecimals(shown), true
	switch {
	case display.Decimals != nil:
		decimals = min(max(*display.Decimals, 0), 17)
	case display.Format == "integer":
		decimals = 0
	default:
		fixed = false
	}
	if math.Abs(shown) >= 1e15 || !fixed && decimals > 10 {
		digits := strconv.FormatFloat(shown, 'g', 3, 64)
		if read, _ := strconv.ParseFloat(digits, 64); misleads(*x, shifted(read, -shift), fixed, goals) {
			digits = strconv.FormatFloat(shown, 'g', -1, 64)
		}
		return digits + suffix
	}
	for ; decimals <= 17; decimals++ {
		digits := strconv.FormatFloat(shown, 'f', decimals, 64)
		read, _ := strconv.ParseFloat(digits, 64)
		if misleads(*x, shifted(read, -shift), fixed, goals) {
			continue
		}
		if !fixed {
			digits = strconv.FormatFloat(read, 'f', -1, 64)
		}
		return grouped(digits) + suffix
	}
	return exact(*x, display)
}

func defaultDecimals(x float64) int {
	if x == 0 {
		return 0
	}
	return max(0, 2-int(math.Floor(math.Log10(math.Abs(x)))))
}

func misleads(x, read float64, fixed bool, goals []result.Goal) bool {
	for _, goal := range goals {
		if goal.Met(read) != goal.Met(x) {
			return true
		}
	}
	return !fixed && read == 1 && x < 1
}

// scaleOf gives the power of ten by which a display moves the decimal point, and what follows the digits.
func scaleOf(display result.Display) (shift int, suffix string) {
	if display.Format == "percent" {
		shift, suffix = 2, "%"
	}
	if display.Unit != "" {
		suffix += " " + display.Unit
	}
	return shift, suffix
}

// shifted multiplies by a power of ten in decimal, where 0.07 times 100 is 7.
func shifted(x float64, shift int) float64 {
	y, _ := strconv.ParseFloat(strconv.FormatFloat(x, 'f', -1, 64)+"e"+strconv.Itoa(shift), 64)
	return y
}

// grouped separates the thousands, and drops the sign of a rounded zero.
func grouped(digits string) string {
	if strings.Trim(digits, "-0.") == "" {
		return strings.TrimPrefix(digits, "-")
	}
	whole, _, _ := strings.Cut(digits, ".")
	if n, err := strconv.ParseInt(whole, 10, 64); err == nil && n != 0 {
		return humanize.Comma(n) + digits[len(whole):]
	}
	return digits
}

func exact(x float64, display result.Display) string {
	shift, suffix := scaleOf(display)
	return grouped(strconv.FormatFloat(shifted(x, shift), 'f', -1, 64)) + suffix
}

// Goal spells a goal on a display's scale, with no rounding.
func Goal(goal result.Goal, display result.Display) string {
	switch {
	case goal.Max == nil:
		return "≥ " + exact(*goal.Min, display)
	case goal.Min == nil:
		return "≤ " + exact(*goal.Max, display)
	}
	return exact(*goal.Min, display) + " to " + exact(*goal.Max, display)
}

// Interval spells a confidence interval.
func Interval(interval *result.Interval, display result.Display) string {
	if interval == nil {
		return undefined
	}
	return Number(&interval[0], result.Display{Format: display.Format, Decimals: display.Decimals}) + " to " + Number(&interval[1], display)
}

// DisplayOf is how to show one of an evaluator's statistics, given its name: a count has no unit, and a share only a percent sign.
func DisplayOf(e *result.Evaluator, statistic string) result.Display {
	for _, s := range stats.Effective(e) {
		if s.Name != statistic {
			continue
		}
		switch info, _ := stats.Parse(s.ID); {
		case info.Kind == "count" || info.Kind == "kappa":
			return result.Display{}
		case info.Family != stats.Numeric:
			return shareDisplay(e.Display)
		}
	}
	return e.Display
}

func shareDisplay(display result.Display) result.Display {
	if display.Format != "percent" {
		return result.Display{}
	}
	return result.Display{Format: display.Format, Decimals: display.Decimals}
}

func signed(x *float64, display result.Display) string {
	if x != nil && *x > 0 {
		return "+" + Number(x, display)
	}
	return Number(x, display)
}

// pValue keeps enough digits to tell which side of the level it is on.
func pValue(p float64) string {
	switch {
	case p < 1e-300:
		return "<1e-300"
	case p < 1e-4:
		return strconv.FormatFloat(p, 'g', 4, 64)
	}
	return Number(&p, result.Display{}, result.Goal{Max: new(stats.Alpha)})
}

func whole(n int) string { return humanize.Comma(int64(n)) }
