package limits_test

import (
	"fmt"
	"os"
	"testing"

	"github.com/dustin/go-humanize"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/evalspec/evalspec/engine/internal/limits"
)

func TestTheDocsShowTheTable(t *testing.T) {
	table := "| Name | Default | Counts |\n|---|---|---|\n"
	for _, limit := range limits.Table {
		table += fmt.Sprintf("| `%s` | %s | %s |\n", limit.Name, humanize.Comma(int64(limit.Default)), limit.AppliesTo)
	}
	page, err := os.ReadFile("../../../docs/limits.md")
	require.NoError(t, err)
	if !assert.Contains(t, string(page), "\n\n"+table+"\n") {
		t.Log("\n" + table)
	}
}

func TestCutKeepsWholeCharacters(t *testing.T) {
	assert.Equal(t, "é🙂", limits.Cut("é🙂x", 2))
	assert.Equal(t, "é🙂", limits.Cut("é🙂", 2))
	assert.Equal(t, 2, limits.Chars("é🙂"))
}
