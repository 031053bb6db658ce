//go:build integration

package promptfoo

import (
	"bytes"
	"math/rand/v2"
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/evalspec/evalspec/spec/value"
)

func TestConvertedPatternsMatchAsInNode(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	join := func(pieces []string, most int) (text string) {
		for range 1 + random.IntN(most) {
			text += pieces[random.IntN(len(pieces))]
		}
		return text
	}
	syntax := strings.Fields(`a b é 1 - , : . ^ $ | * + ? *? ( (?: (?<n> ) [ [^ ] [:alpha:] { } {2} {1,} {,2} {01} \s \S \d \D \w \W \b \B \n \v \- \/ \. \] \_ \x41 \u00e9`)
	letters := []string{"a", "b", "A", "é", "1", "-", "_", ":", "[", "]", "{", "}", ",", "2", " ", "\n", "\r", "\v", "\b", "\u00a0", "\u2028", "\uFEFF"}
	var patterns, texts []string
	var compiled []*regexp.Regexp
	for len(patterns) < 5000 {
		js := join(syntax, 6)
		if re2, err := toRE2(js); err == nil {
			patterns, compiled = append(patterns, js), append(compiled, regexp.MustCompile(re2))
		}
	}
	for range 200 {
		texts = append(texts, join(letters, 4))
	}
	input, err := value.Marshal([][]string{patterns, texts})
	require.NoError(t, err)
	node := exec.CommandContext(t.Context(), "node", "-e", `const [patterns, texts] = JSON.parse(require("fs").readFileSync(0, "utf8"));
		for (const p of patterns) try { const r = new RegExp(p); console.log(texts.map(t => +r.test(t)).join("")) } catch { console.log("invalid") }`)
	node.Stdin = bytes.NewReader(input)
	output, err := node.Output()
	require.NoError(t, err)
	lines := strings.Fields(string(output))
	require.Len(t, lines, len(patterns))
	for i, line := range lines {
		if line == "invalid" {
			t.Errorf("%s is converted, though JavaScript refuses it", patterns[i])
			continue
		}
		for j, text := range texts {
			if compiled[i].MatchString(text) != (line[j] == '1') {
				t.Errorf("%s, as %s, is wrong for %q", patterns[i], compiled[i], text)
				break
			}
		}
	}
}
