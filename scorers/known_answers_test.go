//go:build integration

package scorers_test

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/evalspec/evalspec/engine/enginetest"
	"github.com/evalspec/evalspec/scorers/internal/text"
	"github.com/evalspec/evalspec/spec/value"
)

func readData(t testing.TB, name string) []byte {
	data, err := os.ReadFile(filepath.Join(enginetest.Need(t, enginetest.Data), name))
	require.NoError(t, err)
	return data
}

func decode(t testing.TB, data []byte) any {
	v, err := value.Decode(data)
	require.NoError(t, err)
	return v
}

func readRows(t testing.TB, name string, count int) []any {
	var rows []any
	for line := range bytes.Lines(readData(t, name)) {
		rows = append(rows, decode(t, line))
	}
	require.Len(t, rows, count)
	return rows
}

// assertRows checks, for each row a and its known answers b, that the two values in the list agree. It returns the sum of ours.
func assertRows(t *testing.T, pair string, rows, answers []any) (sum float64) {
	t.Helper()
	expr := compile(t, pair)
	for i, row := range rows {
		values := eval(t, expr, row, answers[i]).([]any)
		if got, isNumber := value.Number(values[0]); isNumber {
			assert.InDelta(t, values[1], got, 1e-9, "%s, line %d", pair, i+1)
			sum += got
		} else if assert.Equal(t, values[1], values[0], "%s, line %d", pair, i+1); values[0] == true {
			sum++
		}
	}
	return sum
}

func TestLastNumberGivesGSM8KAuthorsFlags(t *testing.T) {
	rows := readRows(t, "gsm8k/solutions.jsonl", 1319)
	for model, correct := range map[string]float64{"6b_finetuning": 286, "175b_finetuning": 458} {
		pair := fmt.Sprintf(`[lastNumber(a[%q].solution) == lastNumber(a.ground_truth), a[%[1]q].is_correct]`, model)
		assert.Equal(t, correct, assertRows(t, pair, rows, rows))
	}
	assertRows(t, `[lastNumber(a.ground_truth), double(b.answer.split("#### ")[1].replace(",", ""))]`, rows, readRows(t, "gsm8k/test.jsonl", 1319))
}

func TestOverlapGivesTheScoresOfMLQEPE(t *testing.T) {
	totals := decode(t, readData(t, "mlqe-pe/expected.json")).(map[string]any)
	for languages, count := range map[string]int{"et-en": 400, "en-de": 200, "en-zh": 100} {
		t.Run(languages, func(t *testing.T) {
			rows := readRows(t, "mlqe-pe/"+languages+".jsonl", count)
			answers := readRows(t, "mlqe-pe/"+languages+".expected.jsonl", count)
			for _, pair := range []string{
				`[100 * bleu(a.output, a.references), b.bleu]`,
				`[100 * chrf(a.output, a.references), b.chrf]`,
				`[100 * bleu(a.output, a.references[0]), b.?bleu_first_reference.orValue(b.bleu)]`,
				`[100 * chrf(a.output, a.references[0]), b.?chrf_first_reference.orValue(b.chrf)]`,
				`[tokenF1(a.output, a.references[0]), b.rouge1_split]`,
				`[editDistance(a.output, a.references[0]), b.levenshtein]`,
				`[similarity(a.output, a.references[0]), b.levenshtein_similarity]`,
			} {
				assertRows(t, pair, rows, answers)
			}
			for _, pair := range []string{
				`[100 * corpusBleu(a.map(r, r.output), a.map(r, r.references)), b.corpus.bleu]`,
				`[100 * corpusChrf(a.map(r, r.output), a.map(r, r.references)), b.corpus.chrf]`,
				`[100 * corpusBleu(a.map(r, r.output), a.map(r, r.references[0])), b.corpus.?bleu_first_reference.orValue(b.corpus.bleu)]`,
				`[100 * corpusChrf(a.map(r, r.output), a.map(r, r.references[0])), b.corpus.?chrf_first_reference.orValue(b.corpus.chrf)]`,
			} {
				assertRows(t, pair, []any{rows}, []any{totals[languages]})
			}
			assertRouge(t, rows, answers)
		})
	}
}

// assertRouge holds ROUGE to rouge-score on ASCII rows, and to 1 on any output that equals its reference.
func assertRouge(t *testing.T, rows, answers []any) {
	texts, checked := compile(t, `a.output + a.references[0]`), 0
	for i, row := range rows {
		exact := answers[i].(map[string]any)["exact"] == true
		if !exact && !text.IsASCII(eval(t, texts, row, nil).(string)) {
			continue
		}
		checked++
		for _, name := range []string{"rouge1", "rouge2", "rougeL"} {
			pair := fmt.Sprintf(`[%s(a.output, a.references[0]), b.exact ? 1 : b.%[1]s]`, name)
			assertRows(t, pair, rows[i:i+1], answers[i:i+1])
		}
	}
	assert.GreaterOrEqual(t, checked, 16)
}

func TestToolsMatchGivesTheMatchesOfTauBench(t *testing.T) {
	rows := readRows(t, "tau-bench/gpt-4o-airline.jsonl", 200)
	answers := readRows(t, "tau-bench/gpt-4o-airline.expected.jsonl", 200)
	for _, c := range []struct {
		mode, field      string
		arguments, names float64
	}{{"superset", "superset", 76, 114}, {"subset", "subset", 38, 45}, {"any_order", "unordered", 12, 14}} {
		pair := fmt.Sprintf(`[toolsMatch(a.tool_calls, a.expected_actions, %q), b.%s_arguments]`, c.mode, c.field)
		assert.Equal(t, c.arguments, assertRows(t, pair, rows, answers))
		pair = fmt.Sprintf(`[toolsMatch(a.tool_calls, a.expected_actions.map(e, e.name), %q), b.%s_names]`, c.mode, c.field)
		assert.Equal(t, c.names, assertRows(t, pair, rows, answers))
	}
}

func BenchmarkMLQEPE(b *testing.B) {
	rows := readRows(b, "mlqe-pe/et-en.jsonl", 400)
	for name, source := range map[string]string{
		"corpusBleu": `corpusBleu(a.map(r, r.output), a.map(r, r.references))`,
		"corpusChrf": `corpusChrf(a.map(r, r.output), a.map(r, r.references))`,
		"rougeL":     `a.map(r, rougeL(r.output, r.references[0]))`,
	} {
		b.Run(name, func(b *testing.B) { measure(b, source, rows, nil) })
	}
}
