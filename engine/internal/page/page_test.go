package page

import (
	"bytes"
	"crypto/sha256"
	"encoding/base64"
	"math"
	"regexp"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	_ "github.com/evalspec/evalspec/engine/enginetest/seeded"
	"github.com/evalspec/evalspec/engine/result"
	"github.com/evalspec/evalspec/spec/value"
)

func document(t require.TestingT, v any) string {
	var out bytes.Buffer
	require.NoError(t, Render(&out, Shared(), Frame{Title: "t"}, "value", (&Layout{Room: 1000}).Of(v)))
	return out.String()
}

func decoded(t *testing.T, text string) any {
	v, err := value.Decode([]byte(text))
	require.NoError(t, err)
	return v
}

func TestThePolicyAllowsJustTheDocumentsOwnStyleAndScript(t *testing.T) {
	html := document(t, "x")
	for _, tag := range []string{"style", "script"} {
		sum := sha256.Sum256([]byte(regexp.MustCompile(`(?s)<` + tag + `>(.*)</` + tag + `>`).FindStringSubmatch(html)[1]))
		assert.Contains(t, Shared().Policy, tag+"-src 'sha256-"+base64.StdEncoding.EncodeToString(sum[:])+"';")
	}
}

func TestHiddenCharactersAreSpelledOut(t *testing.T) {
	assert.Contains(t, document(t, "a\x1b[2J\u202eb\n\tc\u009b"), `a\x1b[2J\u202eb`+"\n\tc"+`\u009b<`)
}

func FuzzTextAddsNoMarkup(f *testing.F) {
	f.Add("</div><script>alert(1)</script>\x00\xff\u202e")
	f.Fuzz(func(t *testing.T, text string) {
		shape := func(text string) string {
			return document(t, []any{map[string]any{"role": "r" + text, "content": "c" + text, "k" + text: []any{text}}})
		}
		html := shape(text)
		assert.True(t, utf8.ValidString(html))
		assert.Equal(t, strings.Count(shape(""), "<")-2*strings.Count(shape(""), `class="cut"`), strings.Count(html, "<")-2*strings.Count(html, `class="cut"`))
	})
}

func TestMessagesAreRecognizedWhereverTheyAre(t *testing.T) {
	shown := (&Layout{Room: 1000}).Of(decoded(t, `{"chat": [
		{"role": "user", "content": [{"type": "text", "text": "Hi"}, {"type": "image_url", "image_url": "u"}]},
		{"role": "assistant", "content": null, "tool_calls": [{"name": "f"}]}], "staff": [{"role": "cook", "name": "A"}]}`))
	chat, staff := shown.Fields[0].Value, shown.Fields[1].Value
	assert.Equal(t, []Message{
		{Role: "user", Parts: []*Value{{Text: "Hi"}, {Text: `{"image_url": "u", "type": "image_url"}`, Code: true}}},
		{Role: "assistant", Fields: []Field{{"tool_calls", &Value{Text: `[{"name": "f"}]`, Code: true}}}},
	}, chat.Messages)
	assert.Empty(t, staff.Messages)
}

func TestLongJSONIsIndentedAndStillTheSameValue(t *testing.T) {
	item := `{"name": "route", "result": "billing", "ms": 9007199254740993}`
	v := decoded(t, "["+strings.Repeat(item+",", 3)+"[]]")
	text := (&Layout{Room: 1000}).Of(v).Text
	assert.Equal(t, 5, strings.Count(text, "\n"))
	assert.Equal(t, v, decoded(t, text))
}

func TestWhatIsCutIsCounted(t *testing.T) {
	assert.Equal(t, &Value{Text: strings.Repeat("é", 150), Cut: "1,850 more characters"}, (&Layout{Room: 301}).Of(strings.Repeat("é", 2000)))
}

func TestAPreviewLeadsWithProse(t *testing.T) {
	assert.Equal(t, "question: Why so? · id: 7", Preview(decoded(t, `{"id": 7, "question": "Why so?"}`), 100))
	assert.Equal(t, "last", Preview(decoded(t, `[{"role": "system", "content": "first"}, {"role": "user", "content": "last"}]`), 100))
	assert.Equal(t, `""`, Preview("", 100))
}

func TestChartsStayInTheirBoxAndInOrder(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		numbers := rapid.SliceOfN(rapid.Float64Range(-math.MaxFloat64, math.MaxFloat64), 1, 5).Draw(t, "numbers")
		goal := &result.Goal{Min: new(rapid.Float64Range(-10, 10).Draw(t, "goal"))}
		var readings []Reading
		var places []float64
		for i := range numbers {
			m := Measure{Value: &numbers[i], Goal: goal}
			readings, places = append(readings, Reading{Measure: m, After: i - 1}), append(places, NewGauge(m, Good).At, NewChangeGauge(m, Good).At)
		}
		trend := NewTrend(readings, func(float64) string { return "" })
		require.Len(t, trend.Lines, len(numbers)-1)
		for i, point := range trend.Points {
			places = append(places, point.Y)
			require.False(t, numbers[i] > numbers[0] && point.Y > trend.Points[0].Y, "a greater number is drawn lower")
		}
		for _, place := range places {
			require.True(t, 0 <= place && place <= 100, "%v", place)
		}
	})
}

func TestAnAxisHasRoundNumbers(t *testing.T) {
	_, ticks := scale{0.43, 0.97}.rounded()
	assert.InDeltaSlice(t, []float64{0.4, 0.6, 0.8, 1}, ticks, 1e-12)
}
