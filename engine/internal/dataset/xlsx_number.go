package dataset

import (
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"time"
)

// numberStyle is what a cell's format says its number means. How the format displays it is ignored.
type numberStyle int

const (
	asNumber numberStyle = iota
	asDate
	asDateTime
	asTime
	asDuration
)

var (
	// formatLiterals matches the parts of a format that are not codes: quoted or escaped text, padding, colours and locales.
	formatLiterals = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`"[^"]*"|[\\_*].|\[[^\]]*\]|general`) })
	elapsedCode    = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\[(h+|m+|s+)\]`) })
)

// styleOf reads a number format, which is the workbook's own or one of those that ECMA-376 numbers.
func styleOf(id string, codes map[string]string) numberStyle {
	if code, ok := codes[id]; ok {
		return styleOfCode(strings.ToLower(code))
	}
	switch n, _ := strconv.Atoi(id); {
	case n == 22:
		return asDateTime
	case n == 46:
		return asDuration
	case n >= 18 && n <= 21, n == 32, n == 33, n == 45, n == 47:
		return asTime
	case n >= 14 && n <= 17, n >= 27 && n <= 36, n >= 50 && n <= 58:
		return asDate
	}
	return asNumber
}

func styleOfCode(code string) numberStyle {
	bare := formatLiterals().ReplaceAllString(code, "")
	hasTime := strings.ContainsAny(bare, "hs")
	switch {
	case elapsedCode().MatchString(code):
		return asDuration
	case hasTime && strings.ContainsAny(bare, "yd"):
		return asDateTime
	case hasTime:
		return asTime
	case strings.ContainsAny(bare, "ymd"):
		return asDate
	}
	return asNumber
}

// spell writes a stored number plainly, or in ISO 8601 if it is a count of days.
func (s numberStyle) spell(stored string, date1904 bool) (string, error) {
	const daysToYear10000 = 2_958_466
	number, err := strconv.ParseFloat(stored, 64)
	if err != nil {
		return "", fmt.Errorf("a cell is marked as a number but holds %s", quote(stored))
	}
	if s != asNumber && number >= 0 && number < daysToYear10000 {
		return s.spellDays(number, date1904), nil
	}
	if !strings.ContainsAny(stored, ".eE") {
		return stored, nil
	}
	// A spreadsheet has 15 digits; the rest is binary noise, as in 0.30000000000000004.
	number, _ = strconv.ParseFloat(strconv.FormatFloat(number, 'e', 14, 64), 64)
	return strconv.FormatFloat(number, 'f', -1, 64), nil
}

func (s numberStyle) spellDays(days float64, date1904 bool) string {
	const millisPerDay, fakeLeapDay = secondsPerDay * 1000, 60
	epoch := time.Date(1899, time.December, 30, 0, 0, 0, 0, time.UTC)
	if date1904 {
		epoch = time.Date(1904, time.January, 1, 0, 0, 0, 0, time.UTC)
	} else if days < fakeLeapDay { // Excel counts a 29 February 1900
		epoch = epoch.AddDate(0, 0, 1)
	}
	millis := int64(math.Round(days * millisPerDay))
	moment := time.UnixMilli(epoch.UnixMilli() + millis).UTC()
	switch {
	case s == asDuration:
		return fmt.Sprintf("%02d%s", millis/time.Hour.Milliseconds(), moment.Format(isoTime)[len("15"):])
	case s == asTime && millis < millisPerDay:
		return moment.Format(isoTime)
	case s == asDate && millis%millisPerDay == 0:
		return moment.Format(time.DateOnly)
	}
	return moment.Format(isoDateTime)
}
