//go:build integration

package main_test

import (
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gopkg.in/yaml.v3"
)

type actionStep struct {
	ID, Run string
	Env     map[string]string
}

// actionRunner stands in for GitHub's runner: it runs the action's shell steps, with files in place of the runner's.
type actionRunner struct {
	Inputs  map[string]struct{ Default string }
	Outputs map[string]struct{ Value string }
	Runs    struct{ Steps []actionStep }

	checkout, path string
}

// actionResult is what a job would see of a step.
type actionResult struct {
	code         int
	log, summary string
	outputs      map[string]string
	addedPath    string
}

var actionExpression = regexp.MustCompile(`\$\{\{ (?:inputs|steps\.evaluate\.outputs)\.([\w-]+) }}`)

func (r *actionRunner) step(p *project, step actionStep, with map[string]string) actionResult {
	p.t.Helper()
	require.NotContains(p.t, step.Run, "${{", "an input must reach a script as a variable")
	files := newProject(p.t, map[string]string{"step.sh": step.Run, "output": "", "summary": "", "path": ""})
	command := exec.CommandContext(p.t.Context(), "bash", "--noprofile", "--norc", "-eo", "pipefail", files.path("step.sh"))
	command.Dir = p.dir
	command.Env = append(os.Environ(), "PATH="+r.path, "EVALSPEC_STORE=", "GITHUB_ACTION_PATH="+r.checkout, "RUNNER_TEMP="+files.dir,
		"GITHUB_OUTPUT="+files.path("output"), "GITHUB_STEP_SUMMARY="+files.path("summary"), "GITHUB_PATH="+files.path("path"))
	for name, expression := range step.Env {
		input := actionExpression.FindStringSubmatch(expression)[1]
		require.Contains(p.t, r.Inputs, input)
		text, isGiven := with[input]
		if !isGiven {
			text = r.Inputs[input].Default
		}
		command.Env = append(command.Env, name+"="+text)
	}
	log, _ := command.CombinedOutput() // the exit code tells
	set, outputs := map[string]string{}, map[string]string{}
	for line := range strings.Lines(files.read("output")) {
		name, text, _ := strings.Cut(strings.TrimSpace(line), "=")
		set[name] = text
	}
	for name, output := range r.Outputs {
		outputs[name] = set[actionExpression.FindStringSubmatch(output.Value)[1]]
	}
	return actionResult{command.ProcessState.ExitCode(), string(log), files.read("summary"), outputs, strings.TrimSpace(files.read("path"))}
}

func TestTheActionValidatesRunsAndReports(t *testing.T) {
	checkout, err := filepath.Abs("../..")
	require.NoError(t, err)
	source, err := os.ReadFile(filepath.Join(checkout, "action.yml"))
	require.NoError(t, err)
	runner := &actionRunner{checkout: checkout, path: os.Getenv("PATH")}
	require.NoError(t, yaml.Unmarshal(source, runner))
	steps := slices.DeleteFunc(runner.Runs.Steps, func(step actionStep) bool { return step.Run == "" })
	require.Len(t, steps, 2)

	built := runner.step(newProject(t, nil), steps[0], nil)
	require.Zero(t, built.code, built.log)
	require.FileExists(t, filepath.Join(built.addedPath, "evalspec"))
	runner.path = built.addedPath + string(os.PathListSeparator) + runner.path

	const specFile = "my evals/a $(touch x).yaml"
	evaluate := func(t *testing.T, code, right int, scorer string, with map[string]string) actionResult {
		t.Helper()
		p := newProject(t, map[string]string{
			specFile:               "evalspec: 1\ndataset: cases.jsonl\ntask: {recorded: input.ok}\nevaluators:\n  right:\n    scorer: " + scorer + "\n    goal: {gte: 0.5}\n",
			"my evals/cases.jsonl": jsonLines(40, func(i int) map[string]any { return map[string]any{"id": i, "ok": i < right} }),
		})
		result := runner.step(p, steps[1], with)
		require.Equal(t, code, result.code, result.log)
		assert.Equal(t, string(rune('0'+code)), result.outputs["exit-code"])
		assert.NoFileExists(t, p.path("x"))
		return result
	}

	passed := evaluate(t, 0, 40, "output", map[string]string{"specs": "\n  " + specFile + "\n"})
	assert.Contains(t, passed.summary, "40 of 40")
	for _, name := range slices.Sorted(maps.Keys(passed.outputs))[1:] {
		assert.FileExists(t, passed.outputs[name], name)
	}

	t.Run("a missed goal", func(t *testing.T) {
		missed := evaluate(t, 1, 10, "output", nil)
		assert.Contains(t, missed.log, "::error file="+specFile+",line=5")
		assert.Contains(t, missed.summary, "right")
	})
	t.Run("a regression above the goal", func(t *testing.T) {
		evaluate(t, 0, 25, "output", nil)
		assert.Contains(t, strings.ToLower(evaluate(t, 1, 25, "output", map[string]string{"baseline": passed.outputs["export"]}).summary), "regress")
	})
	t.Run("a missing baseline", func(t *testing.T) {
		assert.Empty(t, evaluate(t, 2, 40, "output", map[string]string{"baseline": "absent.jsonl"}).outputs["export"])
	})
	t.Run("a mistake", func(t *testing.T) {
		invalid := evaluate(t, 2, 40, "input.okay", nil)
		assert.Equal(t, 1, strings.Count(invalid.log, "::error file="+specFile+",line=6"))
		assert.Contains(t, invalid.summary, "okay")
	})
	t.Run("errors", func(t *testing.T) {
		assert.Empty(t, evaluate(t, 3, 40, "1 / input.id > 0", nil).outputs["export"])
	})
	t.Run("validation alone", func(t *testing.T) {
		assert.Empty(t, evaluate(t, 0, 0, "output", map[string]string{"run": "false"}).outputs["export"])
		evaluate(t, 2, 40, "output", map[string]string{"run": "yes"})
	})
	t.Run("more arguments", func(t *testing.T) {
		evaluate(t, 0, 10, "output", map[string]string{"args": "--limit\n10"})
	})
}
