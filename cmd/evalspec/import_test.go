package main_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/evalspec/evalspec/engine/enginetest"
	"github.com/evalspec/evalspec/schemas"
	"github.com/evalspec/evalspec/spec/shape"
)

const importedConfig = `prompts: ["Repeat {{word}}"]
providers: [openai:gpt-4o-mini]
defaultTest:
  assert:
    - {type: contains, value: "{{want}}"}
tests: file://words.csv
`

func TestAnImportRunsFromWhereItLands(t *testing.T) {
	p := newProject(t, map[string]string{"old/config.yaml": importedConfig, "old/words.csv": "word,want\none,one\ntwo,two\n"})
	p.env = []string{"OPENAI_BASE_URL=" + enginetest.NewModel(t, enginetest.Echo).URL}

	written := p.run(0, "import", "promptfoo", "old/config.yaml", "--output", "evals/words.yaml")
	assert.Empty(t, written.stdout)
	assert.Contains(t, written.stderr, "Next: evalspec plan evals/words.yaml")
	assert.Contains(t, p.read("evals/words.yaml"), "dataset: ../old/words.csv")
	p.write("piped.yaml", p.run(0, "import", "promptfoo", "old/config.yaml").stdout)
	for _, file := range []string{"evals/words.yaml", "piped.yaml"} {
		assert.EqualValues(t, 2, p.run(0, "run", file, "--format", "json").field("evaluators.contains.scored"))
	}

	assert.Contains(t, p.run(2, "import", "promptfoo", "old/config.yaml", "--output", "old/config.yaml").stderr, "exists")
	assert.Equal(t, importedConfig, p.read("old/config.yaml"))
}

func TestAnImportWithGapsIsNeverGreen(t *testing.T) {
	config := strings.Replace(importedConfig, "tests:", "    - {type: javascript, value: output.length < 9}\ntests:", 1)
	p := newProject(t, map[string]string{"config.yaml": config, "words.csv": "word,want\none,one\n"})
	p.env = []string{"OPENAI_BASE_URL=" + enginetest.NewModel(t, enginetest.Echo).URL}

	assert.Contains(t, p.run(3, "import", "promptfoo", "config.yaml", "-o", "eval.yaml").stderr, "config.yaml:6:7: `javascript` is not converted")
	assert.Contains(t, p.run(1, "run", "eval.yaml").stdout, "not_converted")

	asJSON := p.run(3, "import", "promptfoo", "config.yaml", "--format", "json")
	requireOutputSchema(t, "import", asJSON)
	assert.Equal(t, false, asJSON.field("complete"))
	assert.Equal(t, p.read("eval.yaml"), asJSON.field("spec"))
}

func TestAnImportThatDoesNotCompileSaysSo(t *testing.T) {
	p := newProject(t, map[string]string{"config.yaml": "prompts: [Hi, " + strings.Repeat("long ", 11_000) + "]\nproviders: [openai:gpt-4o-mini]\n"})
	assert.Contains(t, p.run(3, "import", "promptfoo", "config.yaml", "-o", "eval.yaml").stderr, "eval.yaml:")
}

func TestImportRefusesWhatIsNotAConfig(t *testing.T) {
	p := newProject(t, map[string]string{"list.yaml": "- a\n", "empty.yaml": "", "broken.yaml": "providers: [\n"})
	for _, file := range []string{"list.yaml", "empty.yaml", "broken.yaml", "absent.yaml"} {
		assert.Contains(t, p.run(2, "import", "promptfoo", file, "-o", "eval.yaml").stderr, file)
	}
	assert.NoFileExists(t, p.path("eval.yaml"))
	p.run(2, "import", "inspect", "list.yaml")
}

func requireOutputSchema(t *testing.T, name string, o outcome) {
	t.Helper()
	schema, err := shape.CompileSchema(schemas.Output(name))
	require.NoError(t, err)
	require.NoError(t, schema.Check(o.lines()[0]))
}
