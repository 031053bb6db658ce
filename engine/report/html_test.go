package report

import (
	"fmt"
	"html"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/evalspec/evalspec/engine/internal/page"
	"github.com/evalspec/evalspec/engine/result"
)

func htmlOf(t *testing.T, r Report) string {
	var out strings.Builder
	require.NoError(t, Write(&out, "html", r))
	return out.String()
}

// readHTML gives the text that a reader sees, on one line.
func readHTML(t *testing.T, r Report) string {
	body := regexp.MustCompile(`(?s)<main.*</main>`).FindString(htmlOf(t, r))
	return strings.Join(strings.Fields(html.UnescapeString(regexp.MustCompile(`<[^>]*>`).ReplaceAllString(body, " "))), " ")
}

func TestHTMLSaysWhatHappened(t *testing.T) {
	for name, wanted := range map[string][]string{
		"failed": {
			"failed accuracy.avg is 83.3%, which misses its goal of ≥ 90%", "search 0.5 n = 10", "expected ↓ predicted → billing other refund",
			`accuracy record q1 false normalize(output) == normalize(input.groundtruth) normalize(output) "it is french."`, "Output It is French.",
		},
		"incomplete": {"incomplete", "(1 of 4 scored)", "the judge's reply has no verdict Well, it depends"},
		"matrix":     {"Overview failed 1 passed, 1 failed", "model=large model=small"},
		"regression": {"regression accuracy went from 0.98 to 0.88: 12 worse and 2 better", "q1 ↓ worse 1 0", "q50 ↑ better 0 1", "1 record only in the candidate: q100"},
		"invalid":    {"invalid 2 errors, 1 warning", "evals/a b.yaml:12:26", "^^^^^^^^^^^ hint: did you mean `groundtruth`?"},
		"valid":      {"valid 1 spec checked"},
	} {
		text := readHTML(t, examples(t)[name])
		for _, phrase := range wanted {
			assert.Contains(t, text, phrase, name)
		}
	}
}

func TestHTMLShowsHostileTextAsText(t *testing.T) {
	document := htmlOf(t, hostileReport(t))
	assert.Equal(t, 1, strings.Count(document, "<script"))
	assert.NotRegexp(t, `href="[^"#d]`, document, "a link that leaves the file")
	text := readHTML(t, hostileReport(t))
	assert.Contains(t, text, `\u009b\u202e`)
	assert.Contains(t, text, "<script>alert(1)</script>]]>")
	assert.NotContains(t, text, "\x1b")
}

// graph has 300 nodes. Two miss the goal for each node, one has only errors, one is slow, and one lags the run's goal.
func graph() *result.Run {
	return finish(result.Run{Evaluators: []result.Evaluator{
		{Name: "right", Kind: result.Booleans, Goal: atLeast(0.9), Dimensions: []string{"node"},
			Statistics: []result.Statistic{{ID: "avg", Name: "each", Per: "node", MinCount: 5, Goal: atLeast(0.7)}}},
		{Name: "ms", Kind: result.Numbers, Direction: result.Minimize, Dimensions: []string{"node"}},
	}}, 3000, func(i int) result.Generation {
		node, visit := i%300, i/300
		label := []string{fmt.Sprint("n", node)}
		right := result.Score{Value: bit(visit >= map[int]int{7: 4, 250: 9, 30: 2}[node]), Dimensions: label}
		if node == 99 {
			right.Value, right.Error = nil, "broken"
		}
		return result.Generation{Scores: []result.Score{right, {Evaluator: 1, Value: float64(10 + map[int]int{7: 500, 123: 900}[node]), Dimensions: label}}}
	}).Run
}

func TestAHeatMapHasTheWorstNodesFirst(t *testing.T) {
	first := func(pages Pages, n int) (labels []string, marks []page.Mark) {
		heat := pages.Run(Run{Run: graph()}).HeatMaps[0]
		require.Len(t, heat.Rows, 300)
		for _, row := range heat.Rows[:n] {
			labels, marks = append(labels, row.Label.Text), append(marks, row.Cells[0].Mark)
		}
		return labels, marks
	}
	labels, marks := first(Pages{}, 5)
	assert.Equal(t, []string{"n250", "n7", "n99", "n123", "n30"}, labels)
	assert.Equal(t, []page.Mark{page.Bad, page.Bad, page.Doubtful, "", ""}, marks)
	labels, _ = first(Pages{SortBy: "ms"}, 2)
	assert.Equal(t, []string{"n123", "n7"}, labels)
}

func TestARunThatIsGoingOnShowsNothingAsMet(t *testing.T) {
	run := matrix()[0].Run
	require.Equal(t, result.VerdictPassed, run.Summary.Verdict)
	run.Status = result.Running
	view := Pages{Served: true}.Run(Run{Run: run})
	assert.Equal(t, []page.Mark{page.Busy, page.Busy, page.Busy}, []page.Mark{view.Verdict.Mark, view.Evaluators[0].Mark, view.Goals[0].Name.Mark})
}
