package spec_test

import (
	"fmt"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gopkg.in/yaml.v3"
	"pgregory.net/rapid"

	"github.com/evalspec/evalspec/spec"
)

func within(n *spec.Node, word string) spec.Span {
	start := utf8.RuneCountInString(n.Text[:strings.Index(n.Text, word)])
	return n.Within(start, start+utf8.RuneCountInString(word))
}

func last(n *spec.Node) *spec.Node {
	switch n.Kind {
	case spec.List:
		return last(n.Items[len(n.Items)-1])
	case spec.Map:
		return last(n.Entries[len(n.Entries)-1].Value)
	}
	return n
}

func TestWithinFindsAWordInEveryStyle(t *testing.T) {
	for name, text := range map[string]string{
		"plain":               "a: x == typo + 1",
		"plain on many lines": "a: x &&\n  y\n\n   typo",
		"single quotes":       "a: 'it''s ''x'' typo'",
		"double quotes":       `a: "\"\t\x41\u00e9\U0001F600\\\n\_ typo"`,
		"joined lines":        "a: \"one\\\n   two\\\n  \\ typo\"",
		"literal":             "a: |\n  one\n    two\n  typo\n",
		"blank lines":         "a: |+ # typ\n\n\n  one\n\n\n  typo\n\n",
		"folded":              "a: >-\n  one\n  two\n\n    deep\n  typo\n",
		"indentation given":   "a: |2\n      one\n  typo\n",
		"list item":           "a:\n  - one\n  - - user: two typo",
		"flow":                "a: {b: [1, 'x', {c: \"y typo\"}]}",
		"alias":               "a: &x one typo\nb: *x",
		"merge":               "a: &x {k: typo}\nb: {<<: *x}",
		"anchor and tag":      "a: &x !!str one typo",
		"tag, then a comment": "a: !!str &x # typ\n  'one typo'",
		"anchored block":      "a: &x |\n  typo",
		"anchored first key":  "&k a: typo",
		"non-ASCII":           "é日本: {😀: ça 語 typo}",
		"line separators":     "a: x\u2028y\u0085z\nb: x\u2029 typo",
		"question mark":       "a: {b: why?, c: how? typo}",
		"JSON":                `{"a": [1, {"b": "\/ \ud83d\ude00 \u00e9 typo"}]}`,
	} {
		t.Run(name, func(t *testing.T) {
			for _, saved := range []string{text, "\uFEFF" + strings.ReplaceAll(text, "\n", "\r\n")} {
				assert.Equal(t, "typo", covered(text, within(last(mustParse(t, saved)), "typo")))
			}
		})
	}
}

func TestWithinPastTheEndPointsAfterTheLastCharacter(t *testing.T) {
	for text, want := range map[string][2]int{"a: x +": {1, 7}, "a: 'x +'": {1, 8}, "a: |\n  x +\n\nb: 1": {2, 6}} {
		n := mustParse(t, text).Get("a")
		s := n.Within(len(n.Text), len(n.Text)+1)
		assert.Equal(t, want, [2]int{s.Line, s.Column}, text)
	}
}

func TestWithinSurvivesAMendedMistake(t *testing.T) {
	for _, text := range []string{"a: !x.y(\"é\") && typo", "a: x ? y : typo", "a:\n\tb:\n\t\tc: é typo", "a: {b: ${{ typo }}}"} {
		n, found := spec.ParseYAML("a.yaml", []byte(text))
		require.Len(t, found, 1, text)
		assert.Equal(t, "typo", covered(text, within(last(n), "typo")))
	}
}

func TestSpansCoverWholeValues(t *testing.T) {
	text := "plain: a b # note\nquoted: 'a''b'\nflow: [1, {a: ']'}] # note\nempty:\nblock:\n  a: 1\n  b: 2\n"
	n := mustParse(t, text)
	for key, want := range map[string]string{"plain": "a b", "quoted": "'a''b'", "flow": "[1, {a: ']'}]", "empty": "empty", "block": "a: 1"} {
		assert.Equal(t, want, covered(text, n.Get(key).Span()))
		assert.Equal(t, key, covered(text, n.Get(key).KeySpan()))
	}
}

func TestWithinAgreesWithWhatYAMLWrites(t *testing.T) {
	pieces := rapid.SampledFrom([]string{" ", "  ", "\n", "\n\n", "\t", "'", `"`, `\`, "#", ": ", "é", "語", "😀", "\u00a0", "\x07", "word", "- "})
	styles := rapid.SampledFrom([]yaml.Style{0, yaml.SingleQuotedStyle, yaml.DoubleQuotedStyle, yaml.LiteralStyle, yaml.FoldedStyle})
	rapid.Check(t, func(t *rapid.T) {
		filler := func(label string) string { return strings.Join(rapid.SliceOfN(pieces, 0, 30).Draw(t, label), "") }
		scalar := &yaml.Node{Kind: yaml.ScalarNode, Value: "x" + filler("before") + "TYPO" + filler("after"), Style: styles.Draw(t, "style")}
		list := &yaml.Node{Kind: yaml.SequenceNode, Content: []*yaml.Node{scalar}}
		if rapid.Bool().Draw(t, "anchor") {
			scalar.Anchor = "name"
		}
		if rapid.Bool().Draw(t, "flow") {
			list.Style = yaml.FlowStyle
		}
		text, err := yaml.Marshal(map[string]*yaml.Node{"é": list})
		require.NoError(t, err)
		assert.Equal(t, "TYPO", covered(string(text), within(last(mustParse(t, string(text))), "TYPO")))
	})
}

// Whatever parses, each character of each scalar maps to itself or to the escape that spells it.
func FuzzWithin(f *testing.F) {
	for _, seed := range []string{"a: b c\n  d", "- 'a''b'\n- \"\\u00e9\\\n  x\"", "a: &x !!str >\n\n  b\n\n   c\nd: *x", "{a: [b?, é]}", `["\ud83d\ude00x"]`, "? a\n: b", "- &a\n  b: c"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		root, found := spec.ParseYAML("a.yaml", []byte(text))
		if found.HasErrors() || len(text) > 300 || strings.ContainsAny(text, "\r\uFEFF") || !utf8.ValidString(text) {
			return
		}
		walk(root, func(n *spec.Node) {
			for i, r := range []rune(n.Text) {
				got := covered(text, n.Within(i, i+1))
				if !unicode.IsSpace(r) && got != string(r) && got != "''" && !strings.HasPrefix(got, `\`) {
					require.Fail(t, fmt.Sprintf("%q of %q maps to %q", r, n.Text, got))
				}
			}
		})
	})
}

func walk(n *spec.Node, visit func(*spec.Node)) {
	visit(n)
	for _, item := range n.Items {
		walk(item, visit)
	}
	for _, entry := range n.Entries {
		walk(entry.Key, visit)
		walk(entry.Value, visit)
	}
}
