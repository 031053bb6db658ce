package main_test

import (
	"cmp"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

// fanOut describes a spec by the figures that the limits count.
type fanOut struct {
	records, generations, evaluators, repeats int
	// padding is the bytes of the first record's text.
	padding int
	// output is the task's expression, if not the record's text.
	output string
	// more is added to the spec.
	more string
}

func (f fanOut) files() map[string]string {
	var spec strings.Builder
	fmt.Fprintf(&spec, "evalspec: 1\ndataset: data.jsonl\nnum_generations: %d\ntask: {recorded: %s}\nevaluators:\n", max(1, f.generations), cmp.Or(f.output, "input.text"))
	for i := range max(1, f.evaluators) {
		fmt.Fprintf(&spec, "  check%d: {scorer: 'true', num_scores: %d, goal: {gte: 1}}\n", i, max(1, f.repeats))
	}
	data := `{"text":"` + strings.Repeat("x", f.padding) + "\"}\n" + strings.Repeat(`{"text":""}`+"\n", max(1, f.records)-1)
	return map[string]string{"eval.yaml": spec.String() + f.more, "data.jsonl": data}
}

func TestEachLimitHoldsAtItsValueAndNotPastIt(t *testing.T) {
	name := func(length int) string { return strings.Repeat("é", length) }
	with := func(format string, length int) fanOut { return fanOut{more: fmt.Sprintf(format, name(length))} }
	const (
		envelope = len(`{"text":""}`)
		extra    = "  extra: 'true'\n"
		derived  = "  %s: {scorer: 'true', statistics: [pass_rate]}\n"
		steer    = "system: {params: {p: x}}\noptimize: {model: openai/m, tune: [p], steer: %s}\n"
	)
	for limit, c := range map[string]struct {
		at, past fanOut
		message  string
	}{
		"records":          {fanOut{records: 10_000}, fanOut{records: 10_001}, "10,001 > 10,000"},
		"generations":      {fanOut{records: 10_000, generations: 10}, fanOut{records: 10_000, generations: 11}, "10,000 records × 11 generations = 110,000 > 100,000"},
		"num_generations":  {fanOut{generations: 100}, fanOut{generations: 101}, "101 > 100"},
		"evaluators":       {fanOut{evaluators: 250}, fanOut{evaluators: 250, more: "run_evaluators: {r: '1'}\n"}, "251 > 250"},
		"derived scores":   {fanOut{evaluators: 248, more: fmt.Sprintf(derived, "d")}, fanOut{evaluators: 249, more: fmt.Sprintf(derived, "d")}, "251 > 250"},
		"num_scores":       {fanOut{repeats: 100}, fanOut{repeats: 101}, "101 > 100"},
		"all scores":       {fanOut{evaluators: 5, repeats: 100}, fanOut{evaluators: 5, repeats: 100, more: extra}, "5 × 100 + 1 × 1 = 501 > 500"},
		"input":            {fanOut{padding: 1_000_000 - envelope}, fanOut{padding: 1_000_001 - envelope}, "1,000,001 > 1,000,000"},
		"batch":            {fanOut{more: "upload: {project: p, batch_size: 500}\n"}, fanOut{more: "upload: {project: p, batch_size: 501}\n"}, "501 > 500"},
		"evaluation name":  {with("name: %s\n", 100), with("name: %s\n", 101), "101 > 100"},
		"system name":      {with("system: {name: %s}\n", 100), with("system: {name: %s}\n", 101), "101 > 100"},
		"project name":     {with("upload: {project: %s}\n", 100), with("upload: {project: %s}\n", 101), "101 > 100"},
		"run name":         {with("upload: {project: p, run: %s}\n", 100), with("upload: {project: p, run: %s}\n", 101), "101 > 100"},
		"evaluator name":   {with("  %s: 'true'\n", 100), with("  %s: 'true'\n", 101), "101 > 100"},
		"derived name":     {with(derived, 100-len(".pass_rate")), with(derived, 101-len(".pass_rate")), "101 > 100"},
		"steer":            {fanOut{records: 200, output: "params.p", more: with(steer, 4000).more}, fanOut{records: 200, output: "params.p", more: with(steer, 4001).more}, "4,001 > 4,000"},
		"a raised limit":   {fanOut{generations: 120, more: "limits: {num_generations: 120}\n"}, fanOut{generations: 121, more: "limits: {num_generations: 120}\n"}, "121 > 120"},
		"limits: none":     {fanOut{records: 10_001, more: "limits: none\n"}, fanOut{more: "limits: none\nupload: {project: p}\n"}, "not uploaded"},
		"a record's bytes": {fanOut{repeats: 10, more: "limits: {record_bytes: 660}\n"}, fanOut{repeats: 10, more: "limits: {record_bytes: 659}\n"}, "660 > 659"},
	} {
		t.Run(limit, func(t *testing.T) {
			t.Parallel()
			newProject(t, c.at.files()).run(0, "validate")
			refused := newProject(t, c.past.files()).run(2, "validate", "--format", "json")
			assert.Equal(t, int64(1), refused.field("diagnostics.length"), refused.stdout)
			assert.Contains(t, refused.field("diagnostics.0.message"), c.message)
			assert.NotZero(t, refused.field("diagnostics.0.line"))
		})
	}
}

func TestTooManyGenerationsSayWhichFactorToLower(t *testing.T) {
	refused := newProject(t, fanOut{records: 10_000, generations: 11}.files()).run(2, "plan", "eval.yaml")
	assert.Contains(t, refused.stderr, "lower `num_generations` to 10, or the records to 9,090")
	assert.Contains(t, refused.stdout, "10,000 over")
}

func TestTooManyEvaluatorsPerNodeShowTheForEachForm(t *testing.T) {
	spec := "evalspec: 1\ndataset: {records: [{ran: [a]}]}\ntask: {recorded: input.ran}\nevaluators:\n"
	for i := range 251 {
		spec += fmt.Sprintf("  accuracy/Flow::node_%d: '\"node_%d\" in output'\n", i, i)
	}
	refused := newProject(t, map[string]string{"eval.yaml": spec}).run(2, "validate", "--format", "json")
	assert.Contains(t, refused.field("diagnostics.0.message"), "251 > 250")
	assert.Contains(t, refused.field("diagnostics.0.hint"), "accuracy:\n  for_each:")
}

func TestAnOversizedOutputFailsAloneAndIsKept(t *testing.T) {
	p := newProject(t, map[string]string{"eval.yaml": `
evalspec: 1
dataset: {records: [{n: 1}, {n: 2000}]}
task: {recorded: 'lists.range(input.n).map(i, lists.range(200))'}
evaluators: {any: {scorer: 'true', goal: {gte: 1}}}`})
	ran := p.run(3, "run", "eval.yaml", "--format", "json")
	assert.Equal(t, int64(1), ran.field("evaluators.any.scored"))
	assert.Contains(t, ran.field("error_causes.0.message"), "1,000,000")
	kept, _ := pick(p.run(0, "export").lines(), "1.generations.0.output.length")
	assert.Equal(t, int64(2000), kept)
}

func TestARunawayExpressionIsStopped(t *testing.T) {
	t.Parallel()
	ran := newProject(t, map[string]string{"eval.yaml": `
evalspec: 1
dataset: {records: [{n: 3000}]}
task: {recorded: lists.range(input.n)}
evaluators:
  endless: {scorer: 'output.all(a, output.all(b, output.all(c, a + b + c >= 0)))', goal: {gte: 1}}`}).
		run(3, "run", "eval.yaml", "--format", "json", "--failures", "0")
	assert.Equal(t, int64(1), ran.field("evaluators.endless.errors"))
}
