package main_test

import (
	"encoding/csv"
	"encoding/xml"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestHostileTextStaysTextInEveryOutput(t *testing.T) {
	const hostile = "=cmd()\x1b[2J\n::error::owned\n<script>alert(1)</script> [link](http://127.0.0.1/) ]]>"
	p := newProject(t, map[string]string{
		"data.jsonl": jsonLines(1, func(int) map[string]any { return map[string]any{"id": hostile, "text": hostile} }),
		"eval.yaml": `
evalspec: 1
dataset: data.jsonl
task: {recorded: input.text}
evaluators:
  empty: {scorer: output == "", goal: {gte: 1}, dimensions: {text: output}, rationale: "${{ output }}"}
  broken: int(output)`,
	})
	ran := p.run(3, "run", "eval.yaml", "--report", "github=-", "--report", "markdown=r.md", "--report", "junit=r.xml")
	for _, terminal := range []string{ran.stdout, p.run(0, "runs").stdout, p.run(0, "eval", "output", "--run", "latest").stdout} {
		assert.NotContains(t, terminal, "\x1b")
		assert.NotRegexp(t, `(?m)^\s*::error::owned`, terminal)
	}
	assert.Contains(t, ran.stdout, "owned")

	var suites struct {
		Failures []string `xml:"testsuite>testcase>failure"`
		Errors   []string `xml:"testsuite>testcase>error"`
	}
	require.NoError(t, xml.Unmarshal([]byte(p.read("r.xml")), &suites))
	assert.Contains(t, fmt.Sprint(suites), "]]>")

	rows, err := csv.NewReader(strings.NewReader(p.run(0, "export", "--format", "csv").stdout)).ReadAll()
	require.NoError(t, err)
	assert.Equal(t, "'"+hostile, rows[1][1])
	for _, cell := range rows[1] {
		assert.False(t, strings.HasPrefix(cell, "="), cell)
	}
}

// flips has 100 records, of which some are right only before a change and some only after it.
func flips(t *testing.T, worse, better int) *project {
	t.Helper()
	p := newProject(t, map[string]string{
		"data.jsonl": jsonLines(100, func(i int) map[string]any {
			return map[string]any{"id": i, "before": i < worse || i >= 30, "after": (i >= worse && i < worse+better) || i >= 30}
		}),
		"eval.yaml": `
evalspec: 1
dataset: data.jsonl
system: {params: {version: before}}
task: {recorded: 'params.version == "before" ? input.before : input.after'}
evaluators: {right: {scorer: output, goal: {gte: 0.5}}}`,
	})
	p.run(0, "run", "eval.yaml")
	p.write("main.jsonl", p.run(0, "export").stdout)
	return p
}

func TestABaselineTellsARegressionFromNoise(t *testing.T) {
	after := []string{"run", "eval.yaml", "--set", "version=after", "--format", "json", "--baseline"}
	regressed := flips(t, 12, 2).run(1, append(after, "main.jsonl")...)
	assert.Equal(t, "regression", regressed.field("comparison.verdict"))
	assert.InDelta(t, 0.0129, regressed.field("comparison.evaluators.right.p_value"), 5e-5)

	p := flips(t, 3, 2)
	assert.Equal(t, "no_change", p.run(0, append(after, "latest")...).field("comparison.verdict"))

	p.run(0, "run", "eval.yaml", "--limit", "98")
	assert.Regexp(t, `2 records.*98, 99`, p.run(0, "compare", "main.jsonl", "latest").stdout)

	export := p.read("main.jsonl")
	p.write("cut.jsonl", export[:strings.LastIndex(strings.TrimSpace(export), "\n")])
	assert.Contains(t, p.run(2, "compare", "cut.jsonl", "latest").stderr, "99 of the 100 records")
}
