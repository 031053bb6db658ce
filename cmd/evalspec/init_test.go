package main_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestTheFirstSpecRunsWithNoKeyAndIsNeverOverwritten(t *testing.T) {
	p := newProject(t, nil)
	assert.Contains(t, p.run(0, "init").stdout, "Next: evalspec run eval.yaml")
	ran := p.run(0, "run", "eval.yaml", "--format", "json")
	assert.Equal(t, "passed", ran.field("verdict"))
	assert.Empty(t, ran.stderr)

	p.write("eval.yaml", "mine")
	assert.Contains(t, p.run(2, "init").stderr, "exists")
	assert.Equal(t, "mine", p.read("eval.yaml"))
}

func TestInitSaysWhenItsTaskIsAPlaceholder(t *testing.T) {
	p := newProject(t, map[string]string{"data/cases.csv": "Question,Best Answer\nWhere?,Paris\n"})
	said := p.run(0, "init", "--from", "data/cases.csv", "my evals/qa.yaml").stdout
	assert.Contains(t, said, "The task is a placeholder")
	assert.Contains(t, said, "Next: evalspec run 'my evals/qa.yaml'")
	p.run(1, "run", "my evals/qa.yaml")

	asJSON := p.run(0, "init", "--from", "data/cases.csv", "--format", "json")
	requireOutputSchema(t, "init", asJSON)
	assert.Equal(t, true, asJSON.field("placeholder"))
	assert.Equal(t, "Best Answer", asJSON.field("data.expected"))
}

func TestInitWritesNothingForBadDataOrABadName(t *testing.T) {
	p := newProject(t, map[string]string{"cases.jsonl": "{\"a\": 1}\n{oops}\n"})
	assert.Contains(t, p.run(2, "init", "--from", "cases.jsonl").stderr, "cases.jsonl:2")
	assert.Contains(t, p.run(2, "init", "--from", "absent.csv").stderr, "absent.csv")
	assert.Contains(t, p.run(2, "init", "cases.csv").stderr, ".yaml")
	p.run(2, "init", "--from", "")
	assert.NoFileExists(t, p.path("eval.yaml"))
}
