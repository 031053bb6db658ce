package promptfoo_test

import (
	"math"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/evalspec/evalspec/cmd/evalspec/internal/promptfoo"
	"github.com/evalspec/evalspec/engine"
	"github.com/evalspec/evalspec/engine/enginetest"
	"github.com/evalspec/evalspec/engine/result"
	"github.com/evalspec/evalspec/spec"
	"github.com/evalspec/evalspec/spec/value"
)

const configName = "promptfooconfig.yaml"

var marked = regexp.MustCompile(`mark ([\d.]*\d)`)

// script plays the system, which repeats what follows "say: ", and the graders, which go by the mark in an output.
func script(request enginetest.Request) enginetest.Reply {
	markIn := func(text string) float64 {
		if match := marked.FindStringSubmatch(text); match != nil {
			mark, _ := strconv.ParseFloat(match[1], 64)
			return mark
		}
		return 1
	}
	if request.IsEmbedding() {
		texts := request.Texts()
		if one, isText := request.Body()["input"].(string); isText {
			texts = []string{one}
		}
		var reply enginetest.Reply
		for _, text := range texts {
			mark := markIn(text)
			reply.Vectors = append(reply.Vectors, []float64{mark, math.Sqrt(1 - mark*mark)})
		}
		return reply
	}
	prompt := request.Prompt()
	if said, isTask := strings.CutPrefix(prompt, "say: "); isTask {
		reply := enginetest.Reply{Text: said}
		if strings.HasPrefix(said, "slowly") {
			reply.Delay = 30 * time.Millisecond
		}
		return reply
	}
	switch mark := markIn(prompt); {
	case strings.HasSuffix(prompt, "1 (fully)?"):
		return enginetest.Verdict("marked", mark)
	case strings.HasSuffix(prompt, "rubric?"):
		return enginetest.Verdict("marked", map[bool]string{true: "yes", false: "no"}[mark >= 0.5])
	default:
		grade, _ := value.Encode(map[string]any{"reason": "marked", "score": mark, "pass": mark >= 0.5})
		return enginetest.Reply{Text: string(grade)}
	}
}

// environment points both programs at a test's model.
func environment(model *enginetest.Model) map[string]string {
	return map[string]string{
		"OPENAI_BASE_URL": model.URL, "MISTRAL_BASE_URL": model.URL, "MISTRAL_API_BASE_URL": model.URL, "APP_URL": model.URL,
		"OPENAI_API_KEY": "a-test-key", "MISTRAL_API_KEY": "a-test-key",
	}
}

// folder writes files, and returns the path of the config among them.
func folder(t *testing.T, files map[string]string) string {
	dir := t.TempDir()
	for name, text := range files {
		require.NoError(t, os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o777))
		require.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o666))
	}
	return filepath.Join(dir, configName)
}

// imported is a converted config that has compiled.
type imported struct {
	promptfoo.Import
	engine *engine.Engine
	plans  []*engine.Plan
}

func convert(t *testing.T, config string, env map[string]string) imported {
	t.Helper()
	dir := t.TempDir()
	converted := promptfoo.Convert(spec.NewSources(nil), config, dir)
	require.NotEmpty(t, converted.Spec, converted.Findings)
	path := filepath.Join(dir, "eval.yaml")
	require.NoError(t, os.WriteFile(path, []byte(converted.Spec), 0o666))
	e, err := engine.New(engine.Options{Store: filepath.Join(dir, "store"), Getenv: func(name string) string { return env[name] }})
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, e.Close()) })
	plans, err := e.Compile(t.Context(), path, engine.Flags{})
	require.NoError(t, err, converted.Spec)
	require.Empty(t, plans[0].Warnings, converted.Spec)
	return imported{converted, e, plans}
}

// verdict is how one test ended, for one prompt and provider.
type verdict struct {
	test   string
	passed bool
}

// run gives the verdict of each record, which passes if all its scores meet their goals.
func (i imported) run(t *testing.T) (verdicts []verdict) {
	t.Helper()
	runs, err := i.engine.Run(t.Context(), i.plans...)
	require.NoError(t, err)
	for _, run := range runs {
		allPassed := true
		for record, err := range run.All(t.Context()) {
			require.NoError(t, err)
			require.False(t, record.HasErrors(), "%+v", record)
			passed := true
			for _, score := range record.Generations[0].Scores {
				n, _ := value.Number(score.Value)
				goal := run.Evaluators[score.Evaluator].Goal
				passed = passed && (goal == nil || score.Skipped || goal.Met(n))
			}
			name, _, _ := strings.Cut(record.ID, " #")
			verdicts, allPassed = append(verdicts, verdict{name, passed}), allPassed && passed
		}
		require.Equal(t, map[bool]result.Verdict{true: result.VerdictPassed, false: result.VerdictFailed}[allPassed], run.Summary.Verdict, run.Summary.Reasons)
	}
	return verdicts
}

// eachConfig runs a test for each folder of testdata.
func eachConfig(t *testing.T, test func(t *testing.T, config string)) {
	configs, err := filepath.Glob(filepath.Join("testdata", "*", configName))
	require.NoError(t, err)
	require.NotEmpty(t, configs)
	for _, config := range configs {
		t.Run(filepath.Base(filepath.Dir(config)), func(t *testing.T) {
			t.Parallel()
			absolute, err := filepath.Abs(config)
			require.NoError(t, err)
			test(t, absolute)
		})
	}
}
