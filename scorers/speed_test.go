package scorers_test

import (
	"context"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/evalspec/evalspec/dsl"
	"github.com/evalspec/evalspec/scorers"
	"github.com/evalspec/evalspec/spec/value"
)

func measure(b *testing.B, source string, first, second any) {
	expr, vars := compile(b, source), dsl.Values{"a": first, "b": second}
	b.ReportAllocs()
	for b.Loop() {
		if _, err := expr.Eval(context.Background(), vars); err != nil {
			b.Fatal(err)
		}
	}
}

// prose is sentences from a vocabulary of 2,000 words, with some numbers.
func prose(seed uint64, size int) string {
	random := rand.New(rand.NewPCG(seed, 0))
	zipf := rand.NewZipf(random, 1.1, 2, 2000)
	var text strings.Builder
	for text.Len() < size {
		word := rand.New(rand.NewPCG(zipf.Uint64(), 1))
		for range 2 + word.IntN(6) {
			text.WriteByte(byte('a' + word.IntN(26)))
		}
		switch random.IntN(40) {
		case 0, 1:
			text.WriteString(". The")
		case 2:
			fmt.Fprintf(&text, " %d,", random.IntN(1000))
		case 3:
			text.WriteString(".\n\nIt")
		}
		text.WriteByte(' ')
	}
	return text.String()
}

// inputs holds one argument of each kind, of about the given size as JSON.
func inputs(b *testing.B, seed uint64, size int) map[string]any {
	text := prose(seed, size)
	var ids, scores, lines, calls []any
	for i, word := range strings.Fields(text) {
		ids, scores = append(ids, word), append(scores, float64(len(word)))
		if i%12 == 0 {
			lines = append(lines, prose(seed<<32+uint64(i), 60))
			calls = append(calls, map[string]any{"name": "search", "arguments": map[string]any{"query": word, "page": int64(i)}})
		}
	}
	encoded, err := value.Encode(calls)
	require.NoError(b, err)
	return map[string]any{
		"text": text, "accented": strings.NewReplacer("It", "It’s", "ab", "é").Replace(text),
		"ids": ids, "scores": scores, "lines": lines, "calls": calls, "json": string(encoded), "reply": "It is " + string(encoded) + ".",
	}
}

// benchmarkArguments has the arguments of each function that takes other than one text, or two in the overlap group.
var benchmarkArguments = map[string][]string{
	"lower": {"a.text", "a.accented"}, "normalize": {"a.text", "a.accented"}, "words": {"a.text", "a.accented"},
	"containsAny": {`a.text, ["as an AI", "sorry"]`}, "containsAll": {`a.text, ["a", "sorry"]`},
	"approx": {"a.scores[0], 3, 0.5"}, "mean": {"a.scores"}, "div": {"a.scores[0], 2"},
	"isJSON": {"a.text", "a.json"}, "parseJSON": {"a.json"}, "containsJSON": {"a.text"}, "findJSON": {"a.reply"}, "toJSON": {"a.calls"},
	"matchesSchema": {`a.json, {"type": "array", "items": {"required": ["name"]}}`}, "jsonSimilarity": {"a.calls, b.calls"},
	"corpusBleu": {"a.lines, a.lines"}, "corpusChrf": {"a.lines, a.lines"},
	"precisionAt": {"a.ids, b.ids, 10"}, "recallAt": {"a.ids, b.ids, 10"}, "ndcg": {"a.ids, b.ids"}, "mrr": {"a.ids, b.ids"},
	"toolsMatch": {`a.calls, b.calls, "superset"`}, "toolF1": {"a.calls, b.calls"},
}

func BenchmarkFunctions(b *testing.B) {
	for _, size := range []int{40, 1000, 100_000} {
		first, second := inputs(b, 1, size), inputs(b, 2, size)
		for _, f := range scorers.Library() {
			variants := benchmarkArguments[f.Name]
			if variants == nil && f.Group == "overlap" {
				variants = []string{"a.text, b.text"}
			} else if variants == nil {
				variants = []string{"a.text"}
			}
			for _, arguments := range variants {
				b.Run(fmt.Sprintf("%dB/%s", size, f.Name), func(b *testing.B) {
					measure(b, f.Name+"("+arguments+") == null", first, second)
				})
			}
		}
	}
}

func BenchmarkLibrary(b *testing.B) {
	for b.Loop() {
		scorers.Library()
	}
}
