package dsl_test

import (
	"strconv"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/evalspec/evalspec/dsl"
	"github.com/evalspec/evalspec/spec/shape"
)

func template(t *testing.T, source string) *dsl.Template {
	t.Helper()
	compiled, problems := testEnv().Template(source)
	require.Empty(t, problems, source)
	return compiled
}

func TestTemplatesRenderInOnePass(t *testing.T) {
	vars := testVars(t)
	vars["output"] = `{# {{ 7*7 }} ${{ env.HOME }}`
	for source, want := range map[string]string{
		`plain {{ x }} $ }}`:                         `plain {{ x }} $ }}`,
		`é ${{ output }}!`:                           `é {# {{ 7*7 }} ${{ env.HOME }}!`,
		`${{1000000.0}}${{ 1 / 4 }} ${{ true }}`:     `10000000.25 true`,
		`${{ input.tags }} ${{ input.meta }}`:        `["b","a"] {"a":1,"b":2}`,
		`${{ {"a": {"b": 1}}}} {"x": ${{ 1 }}}`:      `{"a":{"b":1}} {"x": 1}`,
		`${{ "}}" + '\'}}' + r"\" + """ "}}" """ }}`: `}}'}}\ "}}" `,
		`${{ '${{' }} x }}`:                          `${{ x }}`,
		"${{ 1 // it's }} one\n }}":                  `1`,
	} {
		got, err := template(t, source).Text(t.Context(), vars)
		require.NoError(t, err, source)
		assert.Equal(t, want, got)
	}
}

func TestAWholeTemplateKeepsItsType(t *testing.T) {
	whole, inText := template(t, `${{ input.tags }}`), template(t, `é ${{ input.tags }}`)
	got, err := whole.Eval(t.Context(), testVars(t))
	require.NoError(t, err)
	assert.Equal(t, []any{"b", "a"}, got)
	assert.Equal(t, shape.List, whole.Shape().Kind)
	assert.Equal(t, shape.String, inText.Shape().Kind)
	assert.Equal(t, []dsl.Read{{Variable: "input", Field: "tags", Start: 6, End: 16}}, inText.Reads())
	assert.False(t, whole.IsLiteral())
	assert.True(t, template(t, "").IsLiteral())
}

func TestNullInTextIsAnError(t *testing.T) {
	_, err := template(t, `Note: ${{ input.?note }}`).Eval(t.Context(), testVars(t))
	assert.EqualError(t, err, "cannot write `input.?note` into text: the value is null")
}

func TestTemplateProblemsPointIntoTheTemplate(t *testing.T) {
	for source, want := range map[string][]string{
		"é ${{ input.qestion }}\n${{ outpt }} ${{ }}": {"qestion", "outpt", " "},
		`${{ output } and ${{ outpt }}`:               {"${{", "outpt"},
		`${{ output, isn't it`:                        {"${{"},
		`${{ "a }} b`:                                 {`"a `},
		`a ${{}} ${{ null }}`:                         {"${{}}", " null "},
	} {
		compiled, problems := testEnv().Template(source)
		assert.Nil(t, compiled)
		var got []string
		for _, p := range problems {
			got = append(got, underlined(source, p))
		}
		assert.Equal(t, want, got, source)
	}
}

func TestURLsEscapeDataForItsPlace(t *testing.T) {
	vars := testVars(t)
	vars["output"] = "a/b c&d=é?#@"
	for source, want := range map[string]string{
		`${{ params.base }}/q/${{ output }}?q=${{ output }}`: "http://localhost:8000/v1/q/a%2Fb%20c%26d%3D%C3%A9%3F%23%40?q=a%2Fb+c%26d%3D%C3%A9%3F%23%40",
		`http://${{ params.host }}/${{ params.odd }}`:        "http://localhost:8000/a%2Fb%20c",
		`${{ params.base }}`:                                 "http://localhost:8000/v1",
	} {
		got, err := template(t, source).URL(t.Context(), vars)
		require.NoError(t, err, source)
		assert.Equal(t, want, got)
	}
	vars["output"] = ".."
	for source, want := range map[string]string{
		`http://${{ params.host }}${{ output }}`: "host",
		`${{ params.base + output }}`:            "host",
		`${{ params.base }}/${{ output }}/x`:     "would change the URL's path",
	} {
		_, err := template(t, source).URL(t.Context(), vars)
		assert.ErrorContains(t, err, want, source)
	}
}

func FuzzTemplate(f *testing.F) {
	for _, seed := range []string{`a ${{ output }} b`, `${{ {"a": {"b": '}}'}}}}`, `${{ "`, `${{${{}}`, "${{ r'''\\''' // }}\n}}", `${{ '\`} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, source string) {
		compiled, problems := testEnv().Template(source)
		require.Equal(t, compiled == nil, len(problems) > 0)
		for _, p := range problems {
			require.True(t, 0 <= p.Start && p.Start < p.End && p.End <= len([]rune(source)), "%+v", p)
		}
		if !utf8.ValidString(source) || len(source) > 1000 {
			return
		}
		for _, spelling := range []string{"${{ " + strconv.Quote(source) + " }}", strings.ReplaceAll(source, "${{", "${{ '${{' }}")} {
			got, err := template(t, spelling).Text(t.Context(), nil)
			require.NoError(t, err)
			require.Equal(t, source, got)
		}
	})
}
