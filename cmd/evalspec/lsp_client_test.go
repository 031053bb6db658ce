//go:build integration

package main_test

import (
	"os"
	"os/exec"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/evalspec/evalspec/engine/enginetest"
)

func TestARealClientGetsADiagnosticACompletionAndAHover(t *testing.T) {
	script, err := os.ReadFile("testdata/lsp_client.py")
	require.NoError(t, err)
	p := newProject(t, map[string]string{
		"my specs/data.csv": "Question,Best Answer\nWhere?,Paris\n",
		"my specs/é.yaml": `evalspec: 1
dataset: data.csv
task: {recorded: input.Question}
evaluators:
  right:
    scorer: output + "😀" == input.Best
    goal: {gte: 1}
`,
	})
	client := exec.CommandContext(t.Context(), enginetest.Need(t, enginetest.Python), "-c", string(script))
	client.Dir, client.Stderr = p.dir, t.Output()
	said, err := client.Output()
	require.NoError(t, err)
	assert.JSONEq(t, `{"server": "evalspec", "code": "unknown-field", "line": "scorer: output + \"😀\" == input[\"Best Answer\"]",
		"diagnostics_after": 0, "hover": "`+"`Best Answer`"+` is a string.", "exit": 0}`, string(said))
}
