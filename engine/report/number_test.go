package report

import (
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/evalspec/evalspec/engine/result"
)

func TestNumbersFollowTheirDisplay(t *testing.T) {
	percent := result.Display{Format: "percent"}
	for want, got := range map[string]string{
		"0.667":      Number(new(2.0/3), result.Display{}),
		"0.5":        Number(new(0.5), result.Display{}),
		"0.000123":   Number(new(0.00012345), result.Display{}),
		"-12,346 ms": Number(new(-12345.6), result.Display{Unit: "ms"}),
		"7%":         Number(new(0.07), percent),
		"99.99%":     Number(new(0.9999), percent),
		"0.00":       Number(new(-0.001), result.Display{Decimals: new(2)}),
		"4":          Number(new(3.6), result.Display{Format: "integer"}),
		"3.6":        Number(new(3.6), result.Display{Format: "integer"}, *atLeast(4)),
		"0.7996":     Number(new(0.7996), result.Display{}, *atLeast(0.8)),
		"1e+300":     Number(new(1e300), result.Display{}),
		"-":          Number(nil, percent),
		"≥ 99.95%":   Goal(*atLeast(0.9995), percent),
	} {
		assert.Equal(t, want, got)
	}
}

func TestRoundingNeverCrossesAGoal(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		goal := *atLeast(float64(rapid.IntRange(-2000, 2000).Draw(t, "goal")) / 1000)
		x := *goal.Min + rapid.Float64Range(-0.01, 0.01).Draw(t, "offset")
		display := result.Display{Format: rapid.SampledFrom([]string{"", "integer", "percent"}).Draw(t, "format")}
		read := func(text string) float64 {
			y, err := strconv.ParseFloat(strings.Trim(text, "≥ %"), 64)
			require.NoError(t, err)
			return y
		}
		require.Equal(t, goal.Met(x), read(Number(&x, display, goal)) >= read(Goal(goal, display)))
	})
}

func TestEscapeSpellsOutOnlyWhatATerminalWouldObey(t *testing.T) {
	for text, want := range map[string]string{
		"Flow::node \\ 日本 👩‍👧": "Flow::node \\ 日本 👩‍👧",
		"a\x1b[0m\n\u202e\xff": `a\x1b[0m\n\u202e\xff`,
		" ::error::x":          ` \x3a:error::x`,
		"a ##[group]":          `a \x23#[group]`,
	} {
		assert.Equal(t, want, Escape(text))
	}
}
