package dsl_test

import (
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestTheManualsExamplesHold(t *testing.T) {
	page, err := os.ReadFile("../docs/expressions.md")
	require.NoError(t, err)
	section := func(start, end string) string {
		_, rest, found := strings.Cut(strings.ReplaceAll(string(page), "\r", ""), start)
		require.True(t, found, start)
		text, _, _ := strings.Cut(rest, end)
		return text
	}
	for line := range strings.Lines(section("```cel\n", "```")) {
		_, err := compile(t, line).Eval(t.Context(), testVars(t))
		require.NoError(t, err, line)
	}
	values := map[string]string{}
	for _, row := range regexp.MustCompile("(?m)^\\| `(.+?)` \\| `(.+?)` \\|").FindAllStringSubmatch(section("## Numbers", "\n## "), -1) {
		values[row[1]] = row[2]
	}
	require.NotEmpty(t, values)
	assertValues(t, values)
}
