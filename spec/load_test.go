package spec_test

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	_ "github.com/evalspec/evalspec/engine/enginetest/seeded"
	"github.com/evalspec/evalspec/spec"
)

func TestEveryFormIsDecoded(t *testing.T) {
	s, found := spec.Load(spec.NewSources(nil), "testdata/every-key.yaml")
	require.Empty(t, found)
	assert.Equal(t, "1.10", s.Name.Value)
	assert.Equal(t, filepath.FromSlash("testdata/more/*.csv"), s.Dataset.Paths[1].Node.Path())
	assert.Equal(t, []int{1000, -9007199254740993}, []int{s.Dataset.Limit.Value, s.Dataset.Seed.Value})
	assert.Equal(t, 0.7, s.System.Params[0].Value.Node.Value())
	assert.Equal(t, "prompt.md", s.System.Params[2].Value.Template.Value)
	assert.Equal(t, []string{"small", "2", "big.txt"}, names(s.Matrix[0].Value))
	assert.Equal(t, []string{"terse", "none"}, names(s.Matrix[1].Value))
	assert.True(t, s.Providers[0].Value.Prices[0].Value.Output.IsSet())
	assert.Equal(t, 90*time.Second, s.Task.Timeout.Value)
	assert.False(t, s.Task.Cache.Or(true))
	assert.Len(t, s.Task.Chat.Messages.Items[1].Entries, 3)
	assert.Equal(t, 300, s.Limits.Values[0].Value.Value)
	assert.Equal(t, []string{"Search", "qa"}, []string{s.Upload.Project.Name.Value, s.Upload.Evaluation.Slug.Value})
	assert.Equal(t, "prompt", s.Optimize.Tune[0].Name.Value)
	assert.Equal(t, 1.0, s.Optimize.Tune[1].Bounds[1].Value)
	assert.Equal(t, "statistics.bare.avg", s.RunEvaluators[0].Value.Scorer.Value)
	assert.Equal(t, 1.0, s.RunEvaluators[1].Value.Goal.GTE.Value)

	require.Equal(t, []string{"bare", "full", "merged", "judged", "ranged", "near", "listed", "kept"}, names(s.Evaluators))
	e := func(i int) *spec.Evaluator { return s.Evaluators[i].Value }
	assert.Equal(t, "true", e(0).Scorer.Value)
	assert.Equal(t, []string{"", "item"}, []string{e(1).Scorer.Value, e(1).ScorerFrom.Value})
	assert.Equal(t, []string{"1", ""}, []string{e(2).Scorer.Value, e(2).ScorerFrom.Value})
	assert.Len(t, e(2).Goal.Between, 2)
	statistics := e(1).Statistics
	assert.Equal(t, []string{"avg", "f1", "no"}, []string{statistics[0].ID.Value, statistics[1].ID.Value, statistics[1].PositiveLabel.Value})
	assert.Equal(t, "null", e(1).Tests[0].Output.Text)
	assert.Equal(t, []string{"good", "bad"}, names(e(3).Judge.Labels))
	assert.Equal(t, 5.0, e(4).Judge.Range[1].Value)
	assert.Equal(t, "1", e(6).Command.Argv[1].Value)
	assert.True(t, e(7).Command.Persistent.Value)
}

func TestShortFormsAreDecoded(t *testing.T) {
	s := mustLoad(t, head+"limits: none\nevaluators: {}")
	assert.Equal(t, "data.jsonl", s.Dataset.Paths[0].Value)
	assert.True(t, s.Limits.None)
	assert.Empty(t, s.Evaluators)
	assert.Nil(t, s.Upload)
}

func TestWhatIsValidSurvivesAMistake(t *testing.T) {
	s, found := load(head + `
system: {params: {a: [1], b: {file: []}}}
let: {broken: {x: 1}}
limits: {records_per_run: many}
scorers:
  listed: [1]
  good: {scorer: a, gaol: {gte: 0.5}, weight: -1}
  both: {scorer: a, command: [b], goal: {between: [x, 1]}}
  tagged: !a.b("c")
`)
	assert.Len(t, found, 11)
	assert.Equal(t, []string{"a", "b"}, names(s.System.Params))
	assert.Equal(t, []spec.Param{{}, {}}, []spec.Param{s.System.Params[0].Value, s.System.Params[1].Value})
	assert.False(t, s.Let[0].Value.IsSet())
	assert.Empty(t, s.Limits.Values)
	require.Equal(t, []string{"listed", "good", "both", "tagged"}, names(s.Evaluators))
	assert.False(t, s.Evaluators[0].Value.Scorer.IsSet())
	assert.Equal(t, 0.5, s.Evaluators[1].Value.Goal.GTE.Value)
	assert.False(t, s.Evaluators[1].Value.Weight.IsSet())
	assert.Nil(t, s.Evaluators[2].Value.Command)
	assert.Nil(t, s.Evaluators[2].Value.Goal)
	assert.Equal(t, `!a.b("c")`, s.Evaluators[3].Value.Scorer.Value)
}

func TestASlipInAnyKeyGivesOneMessage(t *testing.T) {
	data, err := os.ReadFile("testdata/every-key.yaml")
	require.NoError(t, err)
	text, slips := string(data), 0
	walk(mustParse(t, text), func(n *spec.Node) {
		for _, entry := range n.Entries {
			key, at := entry.Key.Text, entry.Key.Span()
			lines := strings.Split(text, "\n")
			line := lines[at.Line-1]
			lines[at.Line-1] = line[:at.Column-1] + key[:1] + line[at.Column-1:]
			_, found := load(strings.Join(lines, "\n"))
			if len(found) > 0 { // else the key is a name of the user's
				slips++
				require.Len(t, found, 1, key)
				assert.Equal(t, []any{at.Line, at.Column, "did you mean `" + key + "`?"}, []any{found[0].Line, found[0].Column, found[0].Hint})
			}
		}
	})
	assert.Greater(t, slips, 130)
}

func TestAKeyWrittenIntoASpecIsNotPrinted(t *testing.T) {
	_, found := load(head + "evaluators: {}\nproviders: {p: {api_key: marker}}")
	require.Equal(t, []string{"unknown-key"}, codes(found))
	assert.NotContains(t, render(found[0], false), "marker")
}

func TestAStrayCharacterNeverLosesASpecInSilence(t *testing.T) {
	data, err := os.ReadFile("testdata/every-key.yaml")
	require.NoError(t, err)
	strays := rapid.SampledFrom([]string{"", "\t", "\n", " ", "!", ": ", " #", "'", `"`, `\`, "{", "}", "[", "]", ",", "*", "&a ", "? ", "- ", "|", "${{", "é", "\n---\n"})
	rapid.Check(t, func(t *rapid.T) {
		text := string(data)
		for range rapid.IntRange(1, 3).Draw(t, "slips") {
			at := rapid.IntRange(0, len(text)-1).Draw(t, "at")
			text = text[:at] + strays.Draw(t, "stray") + text[at+rapid.IntRange(0, 1).Draw(t, "removed"):]
		}
		requireSoundReport(t, text)
	})
}

func requireSoundReport(t require.TestingT, text string) {
	s, found := load(text)
	require.True(t, found.HasErrors() || s != nil && s.Dataset != nil && s.Task != nil)
	for _, d := range found {
		require.NotEmpty(t, d.Hint, d.Message)
		require.LessOrEqual(t, d.Column, utf8.RuneCountInString(d.Excerpt)+1)
	}
	spec.Render(io.Discard, found, false)
}

func TestIncludesComeFirstAndOnlyOnce(t *testing.T) {
	texts := map[string]string{
		"spec.yaml":       head + "include: [lib/left.yaml, lib/right.yaml]\nevaluators: {own: a}",
		"lib/left.yaml":   "include: [../base/b.yaml]\nevaluators: {left: a}",
		"lib/right.yaml":  "evalspec: 1\ninclude: ./../base/b.yaml\nrun_evaluators: {right: a}",
		"base/b.yaml":     "providers: {p: {api: openai}}\nlet: {x: a}\nevaluators:\n  base: |\n    a +\n    typo",
		"never/read.yaml": "",
	}
	src := spec.SourcesOf(texts)
	s, found := spec.Load(src, "spec.yaml")
	require.Empty(t, found)
	assert.Equal(t, []string{"base", "left", "own"}, names(s.Evaluators))
	assert.Equal(t, [][]string{{"right"}, {"x"}, {"p"}}, [][]string{names(s.RunEvaluators), names(s.Let), names(s.Providers)})
	at := within(s.Evaluators[0].Value.Scorer.Node, "typo")
	assert.Equal(t, []any{filepath.FromSlash("base/b.yaml"), 6, 5}, []any{at.File, at.Line, at.Column})
	delete(texts, "never/read.yaml")
	assert.Equal(t, texts, src.Texts())
}

func TestIncludesAreBounded(t *testing.T) {
	endless := spec.NewSources(func(path string) ([]byte, error) {
		if path == "spec.yaml" {
			return []byte(head + "include: a/a.yaml"), nil
		}
		return []byte("include: [a/a.yaml, b/b.yaml]"), nil
	})
	_, found := spec.Load(endless, "spec.yaml")
	assert.Equal(t, []string{"too-many-includes"}, codes(found))
}

func TestIsSpec(t *testing.T) {
	for text, want := range map[string]bool{
		"evalspec: 1": true, "a: [\n'evalspec' : 2\n\t!": true, `{"name": "a", "evalspec": 1}`: true, "  evalspec: 1\n  a: b": true,
		"jobs:\n  evalspec:\n    a: b": false, "# evalspec: 1\na: b": false, "evalspecs: 1": false, "": false,
	} {
		for name, save := range windowsEncodings {
			assert.Equal(t, want, spec.IsSpec(save(text)), "%q as %s", text, name)
		}
	}
}

// No text makes Load panic, lose a spec in silence, or point outside the file.
func FuzzLoad(f *testing.F) {
	for _, path := range archives(f) {
		_, texts := readArchive(f, path)
		f.Add(texts["spec.yaml"])
	}
	f.Fuzz(func(t *testing.T, text string) { requireSoundReport(t, text) })
}

func BenchmarkLoad(b *testing.B) {
	for _, records := range []int{3, 10_000} {
		text := "evalspec: 1\ntask: {recorded: input.a}\nevaluators: {a: {scorer: a, goal: {gte: 1}}}\ndataset:\n  records:\n" +
			strings.Repeat("    - {question: \"What is the capital of France?\", answer: Paris, level: 3}\n", records)
		b.Run(fmt.Sprint(records, " records"), func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				_, found := load(text)
				require.Empty(b, found)
			}
		})
	}
}
