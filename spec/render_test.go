package spec_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/evalspec/evalspec/spec"
)

func render(d spec.Diagnostic, color bool) string {
	var out strings.Builder
	spec.Render(&out, spec.Diagnostics{d}, color)
	return out.String()
}

func typoIn(line string) spec.Diagnostic {
	return within(spec.TextNode("a.yaml", line), "typo").Errorf("code", "message")
}

func TestTheUnderlineAllowsForWideCharactersAndTabs(t *testing.T) {
	assert.Equal(t, `a.yaml:1:9: error: message [code]
  1 | 日本 😀 e`+"\u0301"+` typo
    |           ^^^^
  hint: first
        second
`, render(typoIn("日本\t😀 e\u0301 typo").Hintf("first\nsecond"), false))
}

func TestALongLineIsShownAroundTheMistake(t *testing.T) {
	lines := strings.Split(render(typoIn(strings.Repeat("a", 5000)+"typo"+strings.Repeat("b", 5000)), false), "\n")
	assert.Equal(t, "  1 | …"+strings.Repeat("a", 80)+"typo"+strings.Repeat("b", 116)+"…", lines[1])
	assert.Equal(t, "    |  "+strings.Repeat(" ", 80)+"^^^^", lines[2])
}

func TestUsersTextCannotSteerTheTerminal(t *testing.T) {
	const steering = "\x1b[2J\r\u009b\u202e"
	d := typoIn(steering+"typo").Hintf("%s", steering+"\n::error::x")
	d.File, d.Message = steering, steering+"\n::error::x"
	out := render(d, false)
	assert.False(t, strings.ContainsAny(out, "\x1b\r\u009b\u202e"))
	assert.NotRegexp(t, `(?m)^\s*::error`, out)
	lines := strings.Split(out, "\n")
	assert.Equal(t, strings.Index(lines[1], "typo"), strings.Index(lines[2], "^^^^"))
}

func TestAFindingWithNoLineNamesItsFile(t *testing.T) {
	d := spec.Span{File: "a.yaml"}.Warnf("code", "message")
	assert.Equal(t, "a.yaml: warning: message [code]\n", render(d, false))
	assert.Contains(t, render(d, true), "\x1b[33;1mwarning:")
}

func TestSuggest(t *testing.T) {
	many := strings.Fields("one two three four five six seven eight nine ten eleven twelve groundtruth max_tokens")
	assert.Equal(t, "did you mean `groundtruth`?", spec.Suggest("groundtruht", many))
	assert.Equal(t, "did you mean `max_tokens`?", spec.Suggest("MaxTokens", many))
	assert.Equal(t, "did you mean `five` or `nine`?", spec.Suggest("fine", many))
	assert.Equal(t, "expected `a` or `b`", spec.Suggest("x", []string{"a", "b"}))
	assert.Empty(t, spec.Suggest("colour", many))
}
