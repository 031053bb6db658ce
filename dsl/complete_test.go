package dsl_test

import (
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/evalspec/evalspec/dsl"
)

// choose takes the cursor's place from a ‸ in the source.
func choose(find func(string, int) dsl.Choice, source string) (word string, names []string) {
	before, after, _ := strings.Cut(source, "‸")
	choice := find(before+after, utf8.RuneCountInString(before))
	for _, name := range choice.Names {
		names = append(names, name.Text)
	}
	return string([]rune(before + after)[choice.Start:choice.End]), names
}

func TestHalfTypedExpressionsHaveChoices(t *testing.T) {
	for source, want := range map[string]struct{ word, has, lacks string }{
		`‸`:                                    {"", "input", "question"},
		`"é" + ou‸tput`:                        {"output", "size", "contains"},
		`input.‸`:                              {"", "Best Answer", "contains"},
		`input.?ex‸`:                           {"ex", "extra", "output"},
		`input.?extra.‸`:                       {"", "name", "question"},
		`input.extra.‸`:                        {"", "ms", "question"},
		`input["Best A‸nswer"] == 1`:           {"Best Answer", "Best Answer", "exists"},
		`size(input['Be‸`:                      {"Be", "Best Answer", "output"},
		`true ? output.trim().‸`:               {"", "contains", "exists"},
		`"a" in input.steps[0].‸`:              {"", "name", "question"},
		`1 in (input.tags).‸`:                  {"", "join", "contains"},
		`math.‸`:                               {"", "ceil", "math.ceil"},
		`input.steps.exists(s, ‸`:              {"", "s", "name"},
		`input.steps.exists(s, true) && ‸`:     {"", "input", "s"},
		`input.steps.all(i, s, s.‸`:            {"", "name", "contains"},
		`input.steps.map(s, has(s.ms), s.‸)`:   {"", "ms", "contains"},
		`input.meta.exists(k, k.‸`:             {"", "contains", "a"},
		`input.steps.filter(s, true)[0].‸`:     {"", "name", "contains"},
		`cel.bind(m, input.meta, {"v": m.‸`:    {"", "a", "question"},
		`input.?extra.optMap(x, x.‸`:           {"", "name", "orValue"},
		`[input].all(r, r.steps.all(s, s.n‸))`: {"n", "name", "steps"},
	} {
		word, names := choose(testEnv().ChoiceAt, source)
		assert.Equal(t, want.word, word, source)
		assert.Contains(t, names, want.has, source)
		assert.NotContains(t, names, want.lacks, source)
	}
}

func TestTextAndNumbersHaveNoChoices(t *testing.T) {
	for _, source := range []string{`output == "inp‸`, `output.contains("input.‸")`, `1.5‸`, `1.‸`, `true // input.‸`} {
		_, names := choose(testEnv().ChoiceAt, source)
		assert.Empty(t, names, source)
	}
	for _, source := range []string{"input.‸", "${{ output }} inp‸", "‸${{ output }}", "${{ output }‸}"} {
		_, names := choose(testEnv().TemplateChoiceAt, source)
		assert.Empty(t, names, source)
	}
}

func TestATemplateHasChoicesInsideItsBraces(t *testing.T) {
	for _, source := range []string{"é ${{ inp‸", "${{ '}}' }}${{inp‸}}", "${{ inp‸\nIt's ${{ output }}"} {
		word, names := choose(testEnv().TemplateChoiceAt, source)
		assert.Equal(t, "inp", word, source)
		assert.Contains(t, names, "input", source)
	}
}

func FuzzChoicesStayInsideTheSource(f *testing.F) {
	for _, seed := range []string{`input.steps.all(i, s, s["name"].size() > 1.5e-3) // c`, `${{ cel.bind(a, {'k': r"""x`, `).(.?[?"`, ".a(,.bind(a,,"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, source string) {
		length := utf8.RuneCountInString(source)
		for at := range min(length, 80) + 1 {
			for _, choice := range []dsl.Choice{testEnv().ChoiceAt(source, at), testEnv().TemplateChoiceAt(source, at)} {
				require.True(t, 0 <= choice.Start && choice.Start <= choice.End && choice.End <= length, "at %d", at)
				require.True(t, choice.Names == nil || choice.Start <= at && at <= choice.End, "at %d", at)
			}
		}
	})
}
