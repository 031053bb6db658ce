package report

import (
	"encoding/xml"
	"flag"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/santhosh-tekuri/jsonschema/v5"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/evalspec/evalspec/engine/result"
	"github.com/evalspec/evalspec/schemas"
	"github.com/evalspec/evalspec/spec/value"
)

var update = flag.Bool("update", false, "rewrite the golden files")

func written(t *testing.T, format string, r Report) string {
	t.Helper()
	var out strings.Builder
	require.NoError(t, Write(&out, format, r))
	return out.String()
}

func TestReportsMatchTheirGoldenFiles(t *testing.T) {
	for name, r := range examples(t) {
		// JSON is held to its schemas instead, since its last digits differ between processors.
		for _, format := range []string{"text", "github", "sarif", "junit", "markdown"} {
			path, got := filepath.Join("testdata", name+"."+format), written(t, format, r)
			if *update {
				require.NoError(t, os.WriteFile(path, []byte(got), 0o644))
			}
			want, err := os.ReadFile(path)
			require.NoError(t, err)
			assert.Equal(t, string(want), got, path)
		}
	}
}

func TestTheManualShowsRealOutput(t *testing.T) {
	page, err := os.ReadFile("../../docs/reports.md")
	require.NoError(t, err)
	example := regexp.MustCompile("(?s)```\n(✗.*?)```").FindSubmatch(page)
	require.NotNil(t, example)
	assert.Contains(t, written(t, "text", examples(t)["failed"]), string(example[1]))
}

func TestADropThatCannotHappenIsNotPromised(t *testing.T) {
	e := &result.EvaluatorComparison{Verdict: result.ChangeNone}
	e.Test, e.Paired, e.Baseline, e.Detectable = "mcnemar", 12, new(0.33), new(0.8)
	assert.Equal(t, []string{"`right`: this sample is too small to show a change of any size reliably"}, changeNotes("right", e))
}

func TestUnknownFormatListsTheKnownOnes(t *testing.T) {
	assert.ErrorContains(t, Write(io.Discard, "pdf", Report{}), "text, json, github")
}

// strictSchema also refuses the fields that a schema does not describe.
func strictSchema(name string) *jsonschema.Schema {
	return jsonschema.MustCompileString(name+".json", strings.ReplaceAll(string(schemas.Output(name)), `"properties":`, `"additionalProperties": false, "properties":`))
}

func TestJSONFollowsItsSchemas(t *testing.T) {
	all := examples(t)
	all["hostile"] = hostileReport(t)
	all["pending"] = Report{Runs: []Run{{Run: &result.Run{Status: result.Pending, Evaluators: []result.Evaluator{{Name: "e"}}}}}}
	for name, r := range all {
		schema := "run"
		if r.isValidation() {
			schema = "validate"
		} else if len(r.Runs) == 0 {
			schema = "compare"
		}
		lines := slices.Collect(strings.Lines(written(t, "json", r)))
		require.Len(t, lines, max(len(r.Runs), 1), name)
		for _, line := range lines {
			object, err := value.Decode([]byte(line))
			require.NoError(t, err, name)
			assert.NoError(t, strictSchema(schema).Validate(object), name)
		}
	}
}

func TestJSONHasTheRunsFigures(t *testing.T) {
	out := written(t, "json", Report{Runs: []Run{failedRun()}})
	assert.Contains(t, out, `"run_scores":{"bleu":0.41234}`)
	assert.Contains(t, out, `"statistic":"every_node","goal":{"min":0.7},"actual":1,"passed":false`)
	assert.Contains(t, written(t, "json", Report{}), `"diagnostics":[]`)
}

func TestAnIncompleteRunNeverLooksGreen(t *testing.T) {
	for format, alarm := range map[string]string{
		"text": "! INCOMPLETE", "markdown": "⚠️ Incomplete", "github": "::error ", "sarif": `"executionSuccessful":false`, "junit": "<error ", "json": `"verdict":"incomplete"`,
	} {
		out := written(t, format, Report{Runs: []Run{incompleteRun()}})
		assert.Contains(t, out, alarm)
		assert.Regexp(t, `1 of 4 scored|"scored":1,"errors":3`, out)
		assert.NotRegexp(t, `✓|✅|"passed":true`, out)

		unfinished := *failedRun().Run
		unfinished.Summary, unfinished.Status = nil, result.Running
		assert.Contains(t, written(t, format, Report{Runs: []Run{{Run: &unfinished}}}), alarm)
	}
}

func TestATaskErrorCountsBesidePassesAndFailures(t *testing.T) {
	run := finish(result.Run{Evaluators: []result.Evaluator{{Name: "e", Goal: atLeast(0.85)}}}, 10, func(i int) result.Generation {
		if i == 9 {
			return result.Generation{Error: "HTTP 500"}
		}
		return result.Generation{Scores: []result.Score{{Value: bit(i > 0)}}}
	})
	out := written(t, "text", Report{Runs: []Run{{Run: run.Run}}})
	assert.Contains(t, out, "8 passed, 1 failed, 1 error (9 of 10 scored)")
}

func TestARegressionLeadsAPassingRun(t *testing.T) {
	run := matrix()[0]
	run.Comparison = regression(t)
	assert.Regexp(t, `^✗ REGRESSION`, written(t, "text", Report{Runs: []Run{run}}))
	assert.Regexp(t, `^### ❌ Regression`, written(t, "markdown", Report{Runs: []Run{run}}))
}

func TestColourIsOnlyOnRequestAndChangesNoText(t *testing.T) {
	r := Report{Runs: []Run{failedRun()}, Diagnostics: mistakes()}
	plain := written(t, "text", r)
	r.Color = true
	colored := written(t, "text", r)
	assert.NotEqual(t, plain, colored)
	assert.Equal(t, plain, regexp.MustCompile("\x1b\\[[0-9;]*m").ReplaceAllString(colored, ""))
}

func TestHostileTextStaysText(t *testing.T) {
	r := hostileReport(t)
	for _, format := range []string{"text", "json", "github", "sarif", "junit", "markdown"} {
		out := written(t, format, r)
		assert.True(t, utf8.ValidString(out), format)
		assert.NotRegexp(t, `[\x00-\x09\x0b-\x1f\x7f-\x9f\x{202e}]|##\[`, out, format)
		if format != "github" {
			assert.NotRegexp(t, `(?m)^\s*::`, out, format)
		}
	}
	for line := range strings.Lines(written(t, "github", r)) {
		assert.Regexp(t, `^::(error|warning|notice) ((file|line|col|endColumn)=[^:,]+,)*title=[^:,]+::`, line)
	}
	var suites junitSuites
	require.NoError(t, xml.Unmarshal([]byte(written(t, "junit", r)), &suites))
	assert.Equal(t, Escape("warning: "+hostile), strings.Split(suites.Suites[0].Cases[0].Output, "\n")[0])
}

func TestRecordsThatDidNotRunCountAsUnscored(t *testing.T) {
	run := graded(result.Run{Records: 10}, 3, func(int) bool { return false }).Run
	assert.Equal(t, "3 passed, 0 failed, 7 not run (3 of 10 scored)", Counts(run, "accuracy"))
}
