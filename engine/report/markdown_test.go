package report

import (
	"fmt"
	"html"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/extension"
	renderer "github.com/yuin/goldmark/renderer/html"
	"pgregory.net/rapid"

	_ "github.com/evalspec/evalspec/engine/enginetest/seeded"
	"github.com/evalspec/evalspec/engine/result"
)

// rendered is Markdown as HTML, by GitHub's dialect, with raw HTML let through.
func rendered(t require.TestingT, markdown string) string {
	var out strings.Builder
	require.NoError(t, goldmark.New(goldmark.WithExtensions(extension.GFM), goldmark.WithRendererOptions(renderer.WithUnsafe())).Convert([]byte(markdown), &out))
	return out.String()
}

func TestHostileTextMakesNoMarkupInAComment(t *testing.T) {
	page := rendered(t, written(t, "markdown", hostileReport(t)))
	for _, tag := range regexp.MustCompile(`<(\w+)`).FindAllStringSubmatch(page, -1) {
		require.Contains(t, strings.Fields("h3 p ul li strong code pre sub table thead tbody tr th td"), tag[1])
	}
	prose := regexp.MustCompile(`(?s)<pre>.*?</pre>`).ReplaceAllString(page, "")
	assert.NotRegexp(t, `@octocat|#12|:smile:|<strong>b<`, prose)
}

func TestAnyTextReadsAsItselfInAListAndACell(t *testing.T) {
	pieces := append(strings.Split("`*_~[]()<>&|$#@:/\\-+.!= 1a\n", ""), "`a`", "www.", "http://", "a.com", "&amp;", "---", "    ")
	rapid.Check(t, func(t *rapid.T) {
		text := strings.Join(rapid.SliceOfN(rapid.SampledFrom(pieces), 1, 8).Draw(t, "pieces"), "")
		page := rendered(t, bullets([]string{text})+"\n"+markdownTable(table{header: []string{"h"}, rows: []row{{cells: []string{text}}}}))
		page = strings.NewReplacer("<code>", "`", "</code>", "`", "\u200b", "").Replace(page)
		for _, tag := range []string{"li", "td"} {
			match := regexp.MustCompile("<" + tag + ">([^<]*)</" + tag + ">").FindStringSubmatch(page)
			require.NotNil(t, match, page)
			require.Equal(t, Escape(strings.TrimSpace(text)), html.UnescapeString(match[1]))
		}
	})
}

func TestACommentFitsAndKeepsWhatBroke(t *testing.T) {
	var evaluators []result.Evaluator
	var scores []result.Score
	for i := range 250 {
		evaluators = append(evaluators, result.Evaluator{Name: fmt.Sprint(strings.Repeat("é_", 45), i), Goal: atLeast(1)})
		scores = append(scores, result.Score{Evaluator: i, Value: int64(1)})
	}
	generate := func(int) result.Generation { return result.Generation{Scores: scores} }
	runs := slices.Repeat([]Run{{Run: finish(result.Run{Evaluators: evaluators}, 1, generate).Run}}, 40)
	scores[249].Value = int64(0)
	runs = append(runs, Run{Run: finish(result.Run{Name: "broken", Evaluators: evaluators}, 1, generate).Run})

	out := written(t, "markdown", Report{Runs: runs})
	assert.Less(t, len(out), 65_536)
	assert.Regexp(t, `^### ❌ Failed.*\n\n- broken: .*249\.avg.* misses`, out)
	assert.Regexp(t, `\| ❌ .*249 \|`, out)
	assert.Equal(t, 42, strings.Count(out, "### "))
	assert.Contains(t, out, "Cut to fit")
}
