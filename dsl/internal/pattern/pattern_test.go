package pattern_test

import (
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/evalspec/evalspec/dsl/internal/pattern"
	_ "github.com/evalspec/evalspec/engine/enginetest/seeded"
)

func requireSameAsRegexp(t require.TestingT, expr, text string) {
	re, wantErr := regexp.Compile(expr)
	p, err := pattern.Compile(expr)
	require.Equal(t, wantErr, err)
	if err == nil {
		require.Equal(t, re.MatchString(text), p.Match(text), "%q on %q", expr, text)
		require.Equal(t, re.FindAllStringSubmatchIndex(text, -1), slices.Collect(p.All(text)), "%q on %q", expr, text)
	}
}

func TestAgreesWithRegexp(t *testing.T) {
	atoms := rapid.SampledFrom([]string{"a", "b", "k", "ab", "-", "é", `\d`, `\w`, `\s`, ".", "[^a]", "[aé]", `\b`, `\B`, "^", "$", "(?m:^)", "(?m:$)",
		"(?i:k)", "(?i:É)", "(?s:.)", `\x{FFFD}`, "(a|b-)", "(|1)", "(?:ab|1)", "|"})
	repeats := rapid.SampledFrom([]string{"", "", "", "", "*", "+", "?", "*?", "{2}", "{0,2}"})
	characters := rapid.SampledFrom([]string{"a", "b", "ab", "k", "K", "\u212a", "1", "-", " ", "\n", "é", "É", "\xc3", "\xa9", "\ufffd"})
	rapid.Check(t, func(t *rapid.T) {
		for range 20 {
			var expr string
			for range rapid.IntRange(0, 4).Draw(t, "atoms") {
				expr += atoms.Draw(t, "atom") + repeats.Draw(t, "repeat")
			}
			requireSameAsRegexp(t, expr, strings.Join(rapid.SliceOfN(characters, 0, 60).Draw(t, "text"), ""))
		}
	})
}

func TestAgreesWithRegexpOnceTheAutomatonIsFull(t *testing.T) {
	const expr = `a[ab]{14}c` // a state for each run of 15 letters
	p, err := pattern.Compile(expr)
	require.NoError(t, err)
	var group sync.WaitGroup
	for seed := range uint64(4) {
		group.Go(func() {
			random := rand.New(rand.NewPCG(seed, 0))
			for range 20 {
				text := make([]byte, 500)
				for i := range text {
					text[i] = "ab"[random.IntN(2)]
				}
				want := text[len(text)-15] == 'a'
				assert.Equal(t, want, p.Match(string(text)+"c"))
				assert.Equal(t, want, slices.Collect(p.All(string(text)+"c")) != nil)
			}
		})
	}
	group.Wait()
}

func FuzzAgreesWithRegexp(f *testing.F) {
	f.Add(`\d{4}-\d{2}-\d{2}`, "well-known 2024-01-15")
	f.Add(`(?m)^\{.*$`, "a {\n{b}\n")
	f.Add(`(?i)sorry|cannot`, "I am ſorry")
	f.Add(`a\Q(b`, " a(b")
	f.Add(`\ba+c`, strings.Repeat("baa ", 20)+"ac")
	f.Add(`(?U)(?P<n>é*)\B`, "é\xa9éa")
	f.Fuzz(func(t *testing.T, expr, text string) {
		if len(expr) < 100 && len(text) < 1000 {
			requireSameAsRegexp(t, expr, text)
		}
	})
}

func BenchmarkFirstMatchAtTheEndOfAKilobyte(b *testing.B) {
	text := strings.Repeat("Some plain words, and then more. ", 30) + "Write to ann@example.com by morning 12."
	for _, expr := range []string{`(\w+)@(\w+)\.com`, `[a-z]+ing \d+`, `(?i)\b\w+\s+\d+\.$`} {
		p, err := pattern.Compile(expr)
		require.NoError(b, err)
		b.Run(expr, func(b *testing.B) {
			for b.Loop() {
				for range p.All(text) {
					break
				}
			}
		})
	}
}
