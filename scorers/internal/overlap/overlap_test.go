package overlap

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/agnivade/levenshtein"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	_ "github.com/evalspec/evalspec/engine/enginetest/seeded"
)

// texts are long enough to span several bands, and alike enough to share much.
func texts(t *rapid.T, label string) string {
	size := rapid.SampledFrom([]int{0, 1, 5, 63, 64, 65, 128, 200}).Draw(t, label+" size")
	return rapid.StringOfN(rapid.RuneFrom([]rune("abcé世")), size, size, -1).Draw(t, label)
}

func TestEditDistanceAgreesWithTheFullTable(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		a, b := texts(t, "a"), texts(t, "b")
		got, _, err := EditDistance(a, []string{b})
		require.NoError(t, err)
		require.Equal(t, levenshtein.ComputeDistance(a, b), got)
	})
}

func TestCommonSubsequenceAgreesWithTheFullTable(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		s := characterSegment(texts(t, "a"), []string{texts(t, "b")}, true)
		a, b := s.output, s.references[0]
		above := make([]int, len(b)+1)
		for _, x := range a {
			row := make([]int, len(b)+1)
			for j, y := range b {
				if row[j+1] = max(row[j], above[j+1]); x == y {
					row[j+1] = above[j] + 1
				}
			}
			above = row
		}
		require.Equal(t, above[len(b)], commonSubsequence(a, b, make([]uint64, s.alphabet)))
	})
}

func TestNgramCountsAgreeWithMaps(t *testing.T) {
	count := func(tokens []int32, n int) map[string]int {
		counts := map[string]int{}
		for i := n; i <= len(tokens); i++ {
			counts[fmt.Sprint(tokens[i-n:i])]++
		}
		return counts
	}
	rapid.Check(t, func(t *rapid.T) {
		s := characterSegment(texts(t, "output"), []string{texts(t, "a"), texts(t, "b")}, true)
		defer s.release()
		g := s.ngrams()
		for n := 1; n <= chrfOrders; n++ {
			g.advance()
			a, b := count(g.references[0], n), count(g.references[1], n)
			shared, pooled := []int{0, 0}, 0
			for gram, times := range count(g.output, n) {
				shared[0] += min(times, a[gram])
				shared[1] += min(times, b[gram])
				pooled += min(times, max(a[gram], b[gram]))
			}
			require.Equal(t, shared, g.shared)
			require.Equal(t, pooled, g.pooled)
		}
	})
}

func TestMtevalTokens(t *testing.T) {
	for text, want := range map[string]string{
		"It's 1,250.5 (or 3-7), well-known.": "It's 1,250.5 ( or 3 - 7 ) , well-known .",
		"a..1 1..a":                          "a . .1 1 . . a",
		"co-\nop &amp;lt; <skipped>x-\n":     "coop < x-",
		"a\x1cb\u00a0é。":                     "a b é。",
	} {
		assert.Equal(t, want, strings.Join(mtevalWords(nil, text), " "))
	}
}

func TestMtevalAgreesWithItsSubstitutions(t *testing.T) {
	symbol, afterText := regexp.MustCompile(`([!-&(-+/:-@\x5b-\x60{-~])`), regexp.MustCompile(`(\D)([.,])`)
	beforeText, hyphen := regexp.MustCompile(`([.,])(\D)`), regexp.MustCompile(`(\d)-`)
	rapid.Check(t, func(t *rapid.T) {
		text := rapid.StringMatching(`([.,]|[.,1]|[-aé 1]|[ -%'-~]){0,40}`).Draw(t, "text")
		spaced := afterText.ReplaceAllString(symbol.ReplaceAllString(" "+text+" ", " $1 "), "$1 $2 ")
		spaced = hyphen.ReplaceAllString(beforeText.ReplaceAllString(spaced, " $1 $2"), "$1 - ")
		require.Equal(t, strings.Fields(spaced), mtevalWords([]string{}, text))
	})
}

func TestAlignmentsThatWouldTakeTooLongAreRefused(t *testing.T) {
	a, b := strings.Repeat("a ", 100_000), strings.Repeat("b ", 100_000)
	_, _, err := EditDistance(a, []string{b})
	require.ErrorContains(t, err, "200000 by 200000 characters")
	_, err = RougeL(a, []string{b, b})
	require.ErrorContains(t, err, "100000 by 200000 words")
}
