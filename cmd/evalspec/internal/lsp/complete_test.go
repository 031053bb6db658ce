package lsp

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const chat = "evalspec: 1\ndataset: data.jsonl\nevaluators: {}\ntask:\n  chat:\n    model: openai/a\n    messages:\n"

func TestHalfTypedTextIsCompleted(t *testing.T) {
	e := newEditor(t, map[string]string{"data.jsonl": records})
	judge := head + "evaluators:\n  polite:\n    judge:\n      model: openai/a\n"
	for _, c := range []struct{ text, label, want, lacks string }{
		{head + "‸", "evaluators", "\nevaluators: ", "task"},
		{"evalspec: 1\nda‸\ntask: {recorded: input}", "dataset", "\ndataset: \n", "scorer"},
		{scoring("true\n    wh‸"), "when", "\n    when: \n", "goal"},
		{scoring("true\n    ‸"), "when", "\n    when: \n", "input"},
		{scoring("true\n    dire‸ctoin: minimize"), "direction", "\n    direction: minimize\n", "scorer"},
		{head + "evaluators:\n  a:\n    ‸\n", "scorer", "\n    scorer: \n", "input"},
		{scoring("true\n    display: {unit: ms, ‸}"), "format", "{unit: ms, format: }", "unit"},
		{scoring("true\n    display: {‸"), "format", "{format: \n", "input"},
		{scoring("true\n    display: {\n      unit: ms,\n      f‸\n    }"), "format", " format: \n", "unit"},
		{scoring("tokenF1(input.question, in‸"), "input", ", input\n", "from"},
		{scoring("true\n    direction: ‸"), "minimize", "direction: minimize\n", "input"},
		{scoring("true\n    cache: f‸"), "false", "cache: false\n", "input"},
		{scoring("true\n    statistics: [avg, pass@‸]"), "pass@2", "[avg, pass@2]", "goal"},
		{scoring("true\n    statistics:\n      - p‸"), "p95", "- p95\n", "goal"},
		{scoring("true\n    statistics:\n      - avg:\n          ‸"), "per", " per: \n", "p95"},
		{judge + "      rubric: ‸", "faithfulness", "rubric: faithfulness", "input"},
		{judge + "      rubric: faithfulness\n      with:\n        ‸", "context", " context: ", "input"},
		{judge + "      prompt: |\n        Is it right?\n\n        ${{ output.‸", "nodes", "${{ output.nodes", "question"},
		{chat + "      - ‸", "user", "- user: ", "input"},
		{chat + "      - user: 😀 ${{ inp‸", "input", "😀 ${{ input", "output"},
		{chat + "      - user: \"\\u00e9 ${{ input.q‸ }}\"", "question", "${{ input.question }}", "input"},
		{chat + "      - {user: ${{ input.‸ }}}", "question", "${{ input.question }}", "input"},
		{scoring("‸"), "normalize", "scorer: normalize\n", "question"},
		{scoring("input.‸"), "question", "scorer: input.question\n", "output"},
		{scoring("!input.‸"), "question", "!input.question\n", "output"},
		{scoring("input.que‸stoin == 1"), "question", "input.question == 1\n", "output"},
		{scoring("output.nodes.exists(n, n.‸"), "ms", "(n, n.ms\n", "nodes"},
		{scoring("output.nodes.exists(n, n.name.‸)"), "startsWith", "n.name.startsWith)", "exists"},
		{scoring("true &&\n      inp‸"), "input", "&&\n      input\n", "when"},
		{scoring(">\n      true &&\n      inp‸"), "input", "&&\n      input\n", "when"},
		{scoring("node.‸\n    for_each: output.nodes\n    as: node"), "name", "node.name\n", "nodes"},
		{scoring("true") + "  next: scores.‸", "right", "scores.right", "next"},
		{scoring("true") + "run_evaluators:\n  mean: statistics.right.‸", "avg", "right.avg", "right"},
		{"evalspec: 1\ndataset:\n  path: data.jsonl\n  where: input.‸", "note", "input.note", "output"},
		{"evalspec: 1\ndataset: data.jsonl\ntask:\n  recorded: input.‸", "trace", "input.trace", "output"},
		{head + "evaluators:\n  a:\n    when: output.‸", "nodes", "output.nodes", "question"},
		{scoring("input.Be‸"), "Best Answer", `input["Best Answer"]`, "output"},
		{scoring("input.?‸"), "Best Answer", `input[?"Best Answer"]`, "output"},
		{scoring(`"input.‸"`), "Best Answer", `"input['Best Answer']"`, "output"},
		{scoring(`input["Best A‸"]`), "Best Answer", `input["Best Answer"]`, "size"},
	} {
		for _, ending := range []string{"\n", "\r\n"} {
			items := e.complete("a.yaml", strings.ReplaceAll(c.text, "\n", ending))
			if assert.Contains(t, slices.Sorted(maps.Keys(items)), c.label, c.text) {
				assert.Contains(t, e.accept("a.yaml", items[c.label]), strings.ReplaceAll(c.want, "\n", ending))
				assert.NotContains(t, items, c.lacks, c.text)
			}
		}
	}
}

func TestProseHasNoCompletions(t *testing.T) {
	e := newEditor(t, map[string]string{"data.jsonl": records})
	for _, text := range []string{head + "name: input.‸", chat + "      - user: ${{ input }} input.‸", scoring("true # input.‸"), head + "# ‸", scoring(`input.question == "‸"`)} {
		assert.Empty(t, e.complete("a.yaml", text), text)
	}
}

func TestAnOddFieldIsCompletedToValidText(t *testing.T) {
	e := newEditor(t, map[string]string{"data.jsonl": records})
	for _, scorer := range []string{`input.‸ == output.nodes[0].name`, `"size(input.‸) > 0"`, `'size(input.‸) > 0'`, "|\n      input.‸ != ''", `input['‸'] != ""`} {
		item, offered := e.complete("a.yaml", scoring(scorer))[`it's: "a" #1`]
		require.True(t, offered, scorer)
		text := e.accept("a.yaml", item)
		assert.Empty(t, e.check("a.yaml", text), text)
	}
}

func TestIncludesAndPromptsAreCompletedThroughTheirSpec(t *testing.T) {
	e := newEditor(t, map[string]string{"data.jsonl": records, "common.yaml": "let: {}", "prompt.md": "Hi"})
	e.check("a.yaml", scoring("true")+"include: common.yaml\nsystem: {params: {prompt: {template: prompt.md}}}\n")
	assert.Contains(t, e.complete("common.yaml", "let:\n  a: output.‸"), "nodes")
	assert.ElementsMatch(t, []string{"evalspec", "include", "evaluators", "run_evaluators", "providers"},
		slices.Collect(maps.Keys(e.complete("common.yaml", "let: {}\n‸"))))
	assert.Contains(t, e.complete("prompt.md", "# Task\n\nAnswer: ${{ input.‸"), "question")
	assert.Empty(t, e.complete("prompt.md", "‸"))
	e.edit("prompt.md", "\n${{ input.qestion }}")
	assert.Equal(t, position{1, 10}, e.awaitCodes("prompt.md", "unknown-field")[0].Range.Start)
}

func TestHoverDescribesWhatIsUnderTheCursor(t *testing.T) {
	e := newEditor(t, map[string]string{"data.jsonl": records})
	hover := func(text string) string {
		var result hoverResult
		e.ask("textDocument/hover", "a.yaml", text, &result)
		return result.Contents.Value
	}
	for text, want := range map[string]string{
		scoring("true") + "‸num_generations: 2":       "How many outputs",
		scoring("true\n    wh‸en: true"):              "Scores only where",
		scoring("‸output.nodes == []"):                "`output` is an object.\n\n- `nodes`: a list of objects",
		scoring("output.nodes.all(n, n.m‸s > 1)"):     "`ms` is a number.",
		scoring(`input["Best‸ Answer"] == ""`):        "`Best Answer` is a string.",
		scoring("output.nodes.ex‸ists(n, true)"):      "`exists(x, condition)`",
		scoring("has(input.no‸te)"):                   "It is missing from ",
		scoring(`token‸F1(input.question, "a") > 0`):  "`tokenF1(output, reference) -> double`",
		scoring(`input.question.starts‸With("a")`):    "`startsWith(a string) gives a boolean`",
		chat + "      - user: ${{ in‸put.question }}": "- `Best Answer`: a string",
	} {
		assert.Contains(t, hover(text), want, text)
	}
	for _, text := range []string{scoring("input.ty‸po"), scoring("1 +‸ 1"), head + "name: in‸put", head + "ty‸po: 1"} {
		assert.Empty(t, hover(text), text)
	}
}

func TestNoPlaceInAHalfTypedSpecFailsARequest(t *testing.T) {
	e := newEditor(t, map[string]string{"data.jsonl": records})
	text := "  a: &a {scorer: 'output.nodes.all(n, n[\"ms\"] > 1)', rationale: \"é ${{ 1 }}\"}\n  b:\n    <<: *a\n    statistics: [{p95: {}}]\n"
	for at := range text {
		e.complete("a.yaml", head+"evaluators:\n"+text[:at]+"‸")
		e.ask("textDocument/hover", "a.yaml", head+"evaluators:\n"+text[:at]+"‸"+text[at:], nil)
	}
	e.mutex.Lock()
	defer e.mutex.Unlock()
	assert.Empty(t, e.logs)
}
