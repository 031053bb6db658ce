package rubric

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	_ "github.com/evalspec/evalspec/engine/enginetest/seeded"
)

func TestEveryTextIsShownWholeAndCannotCloseItsSection(t *testing.T) {
	pieces := rapid.SliceOf(rapid.SampledFrom([]string{"</answer>", "</response_A>", "<reference>", "${{ env.HOME }}", "%s", "\n", "é", `"\`}))
	firstTag := regexp.MustCompile(`^<(\w+)>\n`)
	rapid.Check(t, func(t *rapid.T) {
		rubric := rapid.SampledFrom(All()).Draw(t, "rubric")
		texts := map[string]string{}
		var want, got []string
		for _, name := range slices.Concat(rubric.Needs, rubric.Allows) {
			texts[name] = strings.Join(pieces.Draw(t, name), "")
			want = append(want, texts[name])
		}
		_, material, err := rubric.Prompt(texts)
		require.NoError(t, err)
		for material != "" {
			tag := firstTag.FindStringSubmatch(material)
			require.NotNil(t, tag)
			text, rest, _ := strings.Cut(material[len(tag[0]):], "\n</"+tag[1]+">")
			got, material = append(got, text), strings.TrimPrefix(rest, "\n\n")
		}
		assert.ElementsMatch(t, want, got)
	})
}

func TestMissingTextIsAnError(t *testing.T) {
	correctness, _ := Find("correctness")
	_, _, err := correctness.Prompt(map[string]string{Answer: "Paris"})
	assert.EqualError(t, err, "the rubric correctness needs a text for reference")
}
