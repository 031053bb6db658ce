package overlap

import (
	"fmt"
	"strings"
	"testing"

	"github.com/agnivade/levenshtein"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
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
		g := newNgrams(characterSegment(texts(t, "output"), []string{texts(t, "a"), texts(t, "b")}, true))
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
		var got []string
		mtevalWords(text, func(word string) { got = append(got, word) })
		assert.Equal(t, want, strings.Join(got, " "))
	}
}

func TestAlignmentsThatWouldTakeTooLongAreRefused(t *testing.T) {
	a, b := strings.Repeat("a ", 100_000), strings.Repeat("b ", 100_000)
	_, _, err := EditDistance(a, []string{b})
	require.ErrorContains(t, err, "200000 by 200000 characters")
	_, err = RougeL(a, []string{b, b})
	require.ErrorContains(t, err, "100000 by 200000 words")
}
