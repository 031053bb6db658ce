package number

import (
	"fmt"
	"strconv"
	"strings"
	"testing"

	"github.com/dustin/go-humanize"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	_ "github.com/evalspec/evalspec/engine/enginetest/seeded"
)

var readings = map[string]string{
	"":                              "",
	"no digits - . , e":             "",
	"1,250 and 1,250,000.75":        "1250 1.25000075e+06",
	"1,2,3":                         "1 2 3",
	"1, 250":                        "1 250",
	"1,2,345 or 100,200,3":          "1 2 345 100 200 3",
	"1234,567 1,2500 0,500":         "1234 567 1 2500 0 500",
	`1{,}250 1\,250 1,\!250`:        "1250 1250 1250",
	"1\u202f250":                    "1250",
	"0.5,0.25":                      "0.5 0.25",
	".5 (-.25) end.5 so...5":        "0.5 -0.25 5 5",
	"7. 7.00 007 -0":                "7 7 7 0",
	`$-5 -$5 -€5 -\$5 $3-$7`:        "-5 -5 -5 -5 3 7",
	"−7 –7 答案是-7 x=-7 2*-7":         "-7 -7 -7 -7 2 -7",
	"3-7 3–7 3 - 7 (1)-7 5%-7%":     "3 7 3 7 3 7 1 7 5 7",
	"COVID-19 so--7 so—7\n- 7":      "19 7 7 7",
	"1e3 2.5E-2 1e+2 3e 3e4f":       "1000 0.025 100 3 3 4",
	"1e999":                         "1 999",
	"v1.2.3 10.0.0.1":               "1 2 3 10 0 0 1",
	"2024-01-15 12:30 3/4 H2O":      "2024 1 15 12 30 3 4 2",
	"9,007,199,254,740,993.00":      "9007199254740993",
	"-12345678901234567890123":      "-12345678901234567890123",
	"602200000000000000000000":      "6.022e+23",
	strings.Repeat("9", 400) + ".5": "NaN",
}

func TestReadings(t *testing.T) {
	for text, want := range readings {
		var got []string
		for n := range All(text) {
			got = append(got, fmt.Sprint(n.Value()))
		}
		assert.Equal(t, want, strings.Join(got, " "), text)
	}
}

func TestPrintedNumbersAreReadBack(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		f := rapid.Float64Range(-1e15, 1e15).Draw(t, "number")
		for _, printed := range []string{strconv.FormatFloat(f, 'f', -1, 64), humanize.Commaf(f)} {
			n, found := Last("From 3 it went to " + printed + ".")
			require.True(t, found)
			require.Equal(t, f, n.Value(), printed)
		}
	})
}

func endsAgreeWithAll(t require.TestingT, text string) {
	var first, last Literal
	var some bool
	for n := range All(text) {
		if !some {
			first = n
		}
		last, some = n, true
		require.NotNil(t, n.Value())
	}
	n, found := First(text)
	require.Equal(t, []any{first, some}, []any{n, found})
	n, found = Last(text)
	require.Equal(t, []any{last, some}, []any{n, found})
}

func TestFirstAndLastAgreeWithAll(t *testing.T) {
	piece := rapid.SampledFrom([]string{"0", "1", "25", "250", ",", ".", "-", "+", "−", "$", "e", "x", " ", "{,}", `\,`, `\!`, "\u2009"})
	rapid.Check(t, func(t *rapid.T) {
		endsAgreeWithAll(t, strings.Join(rapid.SliceOfN(piece, 0, 30).Draw(t, "pieces"), ""))
	})
}

func FuzzFirstAndLast(f *testing.F) {
	for text := range readings {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) { endsAgreeWithAll(t, text) })
}
