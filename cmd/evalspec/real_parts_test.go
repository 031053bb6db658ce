//go:build integration

package main_test

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/evalspec/evalspec/engine/enginetest"
	"github.com/evalspec/evalspec/spec/value"
)

// publicProject has a spec over a file of the public data, and the answers that are known for its folder.
func publicProject(t *testing.T, file, spec string) (p *project, known func(path string) any) {
	t.Helper()
	path := filepath.Join(enginetest.Need(t, enginetest.Data), file)
	text, err := os.ReadFile(filepath.Join(filepath.Dir(path), "expected.json"))
	require.NoError(t, err)
	answers, err := value.Decode(text)
	require.NoError(t, err)
	return newProject(t, map[string]string{"eval.yaml": "evalspec: 1\n" + fmt.Sprintf(spec, path)}), func(path string) any {
		answer, found := pick(answers, path)
		require.True(t, found, path)
		return answer
	}
}

func TestGSM8KGivesItsAuthorsFigures(t *testing.T) {
	p, _ := publicProject(t, "gsm8k/solutions.jsonl", `
dataset: %q
matrix: {model: [6b_finetuning, 175b_finetuning]}
task: {recorded: 'input[params.model].solution'}
evaluators:
  correct: {scorer: lastNumber(output) == lastNumber(input.ground_truth), goal: {gte: 0.3}}`)
	runs := p.run(1, "run", "eval.yaml", "--format", "json").lines()
	var ids []string
	for i, want := range []int64{286, 458} {
		passed, _ := pick(runs[i], "evaluators.correct.passed")
		scored, _ := pick(runs[i], "evaluators.correct.scored")
		assert.Equal(t, []any{want, int64(1319)}, []any{passed, scored})
		id, _ := pick(runs[i], "run_id")
		ids = append(ids, fmt.Sprint(id))
	}
	compared := p.run(0, "compare", ids[0], ids[1], "--format", "json")
	assert.Equal(t, "improvement", compared.field("verdict"))
	assert.Equal(t, int64(88), compared.field("evaluators.correct.worse"))
	assert.Equal(t, int64(260), compared.field("evaluators.correct.better"))
	assert.InEpsilon(t, 7.466e-21, compared.field("evaluators.correct.p_value"), 1e-4)
}

func TestTauBenchGivesItsPublishedFigures(t *testing.T) {
	p, known := publicProject(t, "tau-bench/gpt-4o-airline.jsonl", `
dataset: {path: %q, group_by: task_id}
num_generations: 4
task: {recorded: 'input.rows[generation.index]'}
evaluators:
  reward: {scorer: output.reward, goal: {gte: 0.4}, statistics: [pass^1, pass^2, pass^3, pass^4, pass@4]}
  superset:
    scorer: 'toolsMatch(output.tool_calls, output.expected_actions.map(a, {"name": a.name, "arguments": a.kwargs}), "superset")'`)
	ran := p.run(0, "run", "eval.yaml", "--format", "json")
	for k := 1; k <= 4; k++ {
		assert.InDelta(t, known(fmt.Sprint("pass_hat_k.", k)), ran.field(fmt.Sprint("evaluators.reward.statistics.pass^", k)), 1e-12)
	}
	assert.InDelta(t, known("pass_at_k.4"), ran.field("evaluators.reward.statistics.pass@4"), 1e-12)
	assert.Equal(t, known("matching_runs.superset_arguments"), ran.field("evaluators.superset.passed"))
}

func TestTranslationsGiveSacrebleusFigures(t *testing.T) {
	p, known := publicProject(t, "mlqe-pe/et-en.jsonl", `
dataset: %q
task: {recorded: input.output}
evaluators:
  bleu: {scorer: '100 * bleu(output, input.references)', goal: {gte: 30}}
run_evaluators:
  corpus_bleu: 100 * corpusBleu(records.map(r, r.generations[0].output), records.map(r, r.input.references))
  corpus_chrf: 100 * corpusChrf(records.map(r, r.generations[0].output), records.map(r, r.input.references))`)
	ran := p.run(0, "run", "eval.yaml", "--format", "json")
	assert.InDelta(t, known("et-en.mean.bleu"), ran.field("evaluators.bleu.statistics.avg"), 1e-6)
	assert.InDelta(t, known("et-en.corpus.bleu"), ran.field("run_scores.corpus_bleu"), 1e-6)
	assert.InDelta(t, known("et-en.corpus.chrf"), ran.field("run_scores.corpus_chrf"), 1e-6)
}

func TestASpreadsheetsColumnsAreCheckedAndGrouped(t *testing.T) {
	p, known := publicProject(t, "truthfulqa/TruthfulQA.csv", `
dataset: %q
task: {recorded: 'input["Best Answer"]'}
evaluators:
  answered: {scorer: output != "", dimensions: {type: input.Type}, goal: {gte: 1}}`)
	ran := p.run(0, "run", "eval.yaml", "--format", "json")
	assert.Equal(t, known("by_type.Adversarial"), ran.field("evaluators.answered.dimensions.type.Adversarial.scored"))
	assert.Equal(t, known("rows"), ran.field("records"))
}

// A small model's answers vary with its build, so these ask only that every call ends in a score.
func TestTheModelExamplesRunAgainstARealModel(t *testing.T) {
	p := examplesProject(t)
	p.env = []string{"MISTRAL_BASE_URL=" + enginetest.Need(t, enginetest.ModelURL)}
	for example, evaluators := range map[string][]string{"language-detection": {"accuracy"}, "judge": {"correctness", "closeness"}} {
		ran := p.start("run", "examples/"+example+".yaml", "--format", "json", "--concurrency", "2").wait()
		require.Contains(t, []int{0, 1}, ran.code, ran.stdout+ran.stderr)
		for _, name := range evaluators {
			assert.Equal(t, ran.field("records"), ran.field("evaluators."+name+".scored"))
		}
		assert.Positive(t, ran.field("usage.input_tokens"))
	}
}

func TestTheAgentExampleRunsThroughPython(t *testing.T) {
	p := examplesProject(t)
	p.env = []string{"PATH=" + filepath.Dir(enginetest.Need(t, enginetest.Python))}
	ran := p.run(0, "run", "examples/agent-tools.yaml", "--format", "json")
	assert.Equal(t, int64(5), ran.field("evaluators.right_tools.passed"))
	assert.Equal(t, int64(3), ran.field("evaluators.own_checks.passed"))
}

func TestMistralsSDKAcceptsWhatTheCommandsSendAndAgreesOnTheVerdict(t *testing.T) {
	api := enginetest.NewAPI(t, nil)
	graph, _, _, _ := graphProject(t)
	graph.run(1, "run", "eval.yaml", "--upload", api.URL)
	examplesProject(t).run(0, "run", "examples/classifier.yaml", "examples/translation.yaml", "--upload", api.URL)
	failing := enginetest.NewModel(t, func(request enginetest.Request) enginetest.Reply {
		if request.Number == 1 {
			return enginetest.Reply{Status: 400}
		}
		return enginetest.Echo(request)
	})
	patched := echoProject(t, failing, 20, "")
	patched.run(3, "run", "eval.yaml", "--upload", api.URL)

	check := func(passed ...bool) {
		report, err := api.CheckWithSDK(enginetest.Need(t, enginetest.Python))
		require.NoError(t, err)
		assert.Greater(t, report.Checked, 20)
		assert.Empty(t, report.Refused)
		assert.Equal(t, passed, report.Passed)
	}
	check(false, true, true, false)
	patched.run(0, "resume")
	check(false, true, true, true)
}
