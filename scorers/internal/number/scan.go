// Package number finds the numbers in prose.
package number

import (
	"iter"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// All yields the numbers in s, in order.
func All(s string) iter.Seq[Literal] {
	return func(yield func(Literal) bool) {
		for n, end, ok := next(s, 0); ok && yield(n); {
			n, end, ok = next(s, end)
		}
	}
}

// First returns the first number in s.
func First(s string) (Literal, bool) {
	n, _, ok := next(s, 0)
	return n, ok
}

// Last returns the last number in s, reading only from the start of the word that holds it.
func Last(s string) (last Literal, found bool) {
	end := len(s)
	for end > 0 && !isDigit(s[end-1]) {
		end--
	}
	i := end
	for i > 0 && mayBeInside(s[i-1]) {
		i--
	}
	for i < end {
		last, i, found = next(s, i)
	}
	return last, found
}

// mayBeInside reports whether a byte can lie between two digits of one number.
func mayBeInside(c byte) bool {
	return isDigit(c) || c >= utf8.RuneSelf || strings.IndexByte(`.,eE+-{}\!`, c) >= 0
}

// next reads the number whose digits come first at or after s[i]. The text before s[i] is context.
func next(s string, i int) (n Literal, end int, ok bool) {
	for i < len(s) && !isDigit(s[i]) {
		i++
	}
	if i == len(s) {
		return n, i, false
	}
	start := i
	end = skipDigits(s, i)
	switch {
	case follows(s, i, '.'): // a part of 1.2.3
		return Literal{whole: s[i:end]}, end, true
	case hasBarePoint(s, i) && !continues(s, end, '.'):
		n.fraction, start = s[i:end], i-1
	default:
		if end-i <= 3 && s[i] != '0' && !follows(s, i, ',') {
			end = skipThousands(s, end)
		}
		n.whole = s[i:end]
		if continues(s, end, '.') {
			if after := skipDigits(s, end+1); !continues(s, after, '.') {
				n.fraction, end = s[end+1:after], after
			}
		}
	}
	n.exponent, end = exponent(s, end)
	n.negative = endsInMinus(s[:start])
	return n, end, true
}

// skipThousands passes the groups of three digits at s[i], or none if they turn out to be a list, as in 1,250,3.
func skipThousands(s string, i int) int {
	end := i
	for {
		start := end + separatorSize(s[end:])
		after := skipDigits(s, start)
		if start == end || after == start {
			return end
		}
		if after-start != 3 {
			return i
		}
		end = after
	}
}

// separatorSize is the length of the thousands separator that starts s: a comma, a thin space, or LaTeX for either.
func separatorSize(s string) int {
	for _, separator := range [...]string{`,\!`, ",", "{,}", `\,`, "\u2009", "\u202f"} {
		if strings.HasPrefix(s, separator) {
			return len(separator)
		}
	}
	return 0
}

// exponent reads the e-3 of 1e-3 at s[i], unless it runs on into a word, as in a hash, or is out of a double's range.
func exponent(s string, i int) (power, end int) {
	const largest = 308
	if i+1 >= len(s) || s[i] != 'e' && s[i] != 'E' {
		return 0, i
	}
	end = i + 1
	if s[end] == '+' || s[end] == '-' {
		end++
	}
	end = skipDigits(s, end)
	after, _ := utf8.DecodeRuneInString(s[end:])
	power, err := strconv.Atoi(s[i+1 : end])
	if err != nil || power > largest || power < -largest || hasCase(after) {
		return 0, i
	}
	return power, end
}

// hasBarePoint reports whether the digits at s[i] follow a decimal point, as in .5, and not a full stop.
func hasBarePoint(s string, i int) bool {
	before, found := strings.CutSuffix(s[:i], ".")
	return found && !strings.HasSuffix(before, ".") && !endsInOperand(before)
}

// endsInMinus reports whether s ends in a minus sign, perhaps before a currency sign, and not in a hyphen or a subtraction.
func endsInMinus(s string) bool {
	r, size := utf8.DecodeLastRuneInString(s)
	if r == '$' || r >= utf8.RuneSelf && unicode.Is(unicode.Sc, r) {
		s = strings.TrimSuffix(s[:len(s)-size], `\`)
		r, size = utf8.DecodeLastRuneInString(s)
	}
	switch r {
	case '-', '−', '–', '－':
		s = s[:len(s)-size]
		return !strings.HasSuffix(s, "-") && !endsInOperand(s)
	}
	return false
}

func endsInOperand(s string) bool {
	r, _ := utf8.DecodeLastRuneInString(s)
	return hasCase(r) || unicode.IsDigit(r) || strings.ContainsRune(")]%°", r)
}

// hasCase tells the letters of scripts that put a space before a number from those, like Chinese, that do not.
func hasCase(r rune) bool { return unicode.IsLower(r) || unicode.IsUpper(r) }

// follows reports whether a digit and the mark come just before s[i].
func follows(s string, i int, mark byte) bool { return i >= 2 && s[i-1] == mark && isDigit(s[i-2]) }

// continues reports whether the mark and a digit come at s[i].
func continues(s string, i int, mark byte) bool {
	return i+1 < len(s) && s[i] == mark && isDigit(s[i+1])
}

func skipDigits(s string, i int) int {
	for i < len(s) && isDigit(s[i]) {
		i++
	}
	return i
}

func isDigit(c byte) bool { return c-'0' <= 9 }
