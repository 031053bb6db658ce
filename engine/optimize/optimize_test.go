package optimize_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/evalspec/evalspec/engine"
	"github.com/evalspec/evalspec/engine/enginetest"
	"github.com/evalspec/evalspec/engine/optimize"
	"github.com/evalspec/evalspec/engine/result"
	"github.com/evalspec/evalspec/spec/value"
)

func eachAlgorithm(t *testing.T, test func(t *testing.T, spec string)) {
	for _, algorithm := range []string{"gepa", "simple"} {
		t.Run(algorithm, func(t *testing.T) { test(t, skillSpec+"  algorithm: "+algorithm+"\n") })
	}
}

func TestASuccessRestsOnAHoldoutThatTheMutatorNeverSaw(t *testing.T) {
	eachAlgorithm(t, func(t *testing.T, spec string) {
		f := newFixture(t, spec, 100)
		o := f.run(f.proposing(1, 5, 40.2))
		require.Equal(t, result.OutcomeSuccess, o.Verdict, o.Reasons)
		winner := o.Candidates[*o.Winner]
		assert.Equal(t, map[string]any{"skill": int64(9)}, winner.Params, "it is rounded and clamped")
		assert.Equal(t, result.ResolvedRejected, o.Candidates[1].Resolution)
		assert.Equal(t, f.answered, o.TaskCalls)

		heldOut := f.recordIDs(lastRun(winner).RunID)
		require.Len(t, heldOut, 40)
		shown, err := value.Marshal(f.requests)
		require.NoError(t, err)
		assert.Contains(t, string(shown), `"expression":"output == input.answer"`)
		for _, id := range heldOut {
			assert.NotContains(t, string(shown), `"`+id+`"`)
		}
		var holdoutRuns []*engine.Run
		for _, c := range o.Candidates {
			for _, run := range c.Runs {
				if run.On != result.OnHoldout {
					assert.False(t, slices.ContainsFunc(f.recordIDs(run.RunID), func(id string) bool { return slices.Contains(heldOut, id) }))
					continue
				}
				found, err := f.engine.Find(t.Context(), run.RunID)
				require.NoError(t, err)
				holdoutRuns = append(holdoutRuns, found...)
			}
		}
		require.Len(t, holdoutRuns, 2)
		comparison, err := engine.Compare(t.Context(), holdoutRuns[0], holdoutRuns[1])
		require.NoError(t, err)
		assert.Equal(t, comparison.Evaluators["right"].Difference, *o.Gain)
	})
}

func TestWhatFallsShortOfSuccessSaysWhy(t *testing.T) {
	for name, c := range map[string]struct {
		goal    string
		skill   int
		verdict result.Outcome
		reason  string
	}{
		"a gain too small to prove": {"0.1", 3, result.OutcomeBestAttempt, "takes a holdout of about"},
		"a goal still missed":       {"0.99", 8, result.OutcomeBestAttempt, "misses the goal on `right.avg`"},
		"a loss":                    {"0.1", 1, result.OutcomeNoChange, "no candidate beat the baseline"},
		"no usable proposal":        {"0.1", 2, result.OutcomeIncomplete, "no usable proposal"},
	} {
		t.Run(name, func(t *testing.T) {
			spec := strings.Replace(skillSpec, "0.7", c.goal, 1) + "  algorithm: simple\n"
			f := newFixture(t, spec, 60)
			options := f.proposing(c.skill)
			options.Write = true
			o := f.run(options)
			assert.Equal(t, c.verdict, o.Verdict)
			assert.Contains(t, strings.Join(o.Reasons, "\n"), c.reason)
			assert.Equal(t, spec, f.read("eval.yaml"))
		})
	}
}

func TestErrorsNeverMakeAGain(t *testing.T) {
	tolerant := "max_error_rate: 0.9\n" + strings.Replace(skillSpec, "0.7", "0.1", 1) + "  algorithm: simple\n"
	failing := func(skill int64, on func(difficulty int64) bool) func(params, record map[string]any) error {
		return func(params, record map[string]any) error {
			if record != nil && params["skill"] == skill && on(record["difficulty"].(int64)) {
				return errors.New("down")
			}
			return nil
		}
	}
	t.Run("a candidate that fails where it would be wrong", func(t *testing.T) {
		f := newFixture(t, tolerant, 100)
		f.before = failing(1, func(difficulty int64) bool { return difficulty > 2 })
		assert.Equal(t, result.OutcomeNoChange, f.run(f.proposing(1)).Verdict)
	})
	t.Run("a baseline that fails where it would be right", func(t *testing.T) {
		f := newFixture(t, strings.Replace(tolerant, "skill: 2", "skill: 8", 1), 100)
		f.before = failing(8, func(difficulty int64) bool { return difficulty < 6 })
		o := f.run(f.proposing(7))
		assert.Equal(t, result.OutcomeNoChange, o.Verdict)
		assert.Negative(t, *o.Gain.Delta)
		assert.Contains(t, strings.Join(o.Notes, "\n"), "the baseline had errors")
	})
	t.Run("a winner with too many on the holdout is no success until they pass", func(t *testing.T) {
		f := newFixture(t, skillSpec+"  split: part\n", 60)
		healthy := f.before
		f.before = func(params, record map[string]any) error {
			if record["id"] == "r2" && params["skill"] == int64(9) {
				return errors.New("down")
			}
			return nil
		}
		o := f.run(f.proposing(9))
		assert.Equal(t, result.OutcomeIncomplete, o.Verdict)
		assert.Less(t, o.Gain.PValue, 0.05)
		f.before = healthy
		o = f.resume(o.ID, f.proposing(9))
		assert.Equal(t, result.OutcomeSuccess, o.Verdict)
		assert.Equal(t, f.answered, o.TaskCalls)
	})
	t.Run("a baseline with too many stops the search until they pass", func(t *testing.T) {
		f := newFixture(t, skillSpec, 100)
		healthy := f.before
		f.before = failing(2, func(difficulty int64) bool { return difficulty < 5 })
		o := f.run(f.proposing(9))
		require.Equal(t, result.OutcomeIncomplete, o.Verdict)
		assert.Contains(t, o.Reasons[0], "down")
		assert.Empty(t, f.requests)
		f.before = healthy
		o = f.resume(o.ID, f.proposing(9))
		assert.Equal(t, result.OutcomeSuccess, o.Verdict)
		assert.Equal(t, f.answered, o.TaskCalls)
	})
}

func TestAnInterruptedSearchResumesToTheSameResultAndPaysOnce(t *testing.T) {
	eachAlgorithm(t, func(t *testing.T, spec string) {
		whole := newFixture(t, spec, 50)
		want := anonymous(whole.run(whole.proposing(1, 5, 9)))
		require.Equal(t, result.OutcomeSuccess, want.Verdict)

		f := newFixture(t, spec, 50)
		options := f.proposing(1, 5, 9)
		var o *result.Optimization
		interruptions := 0
		for err := context.Canceled; err != nil; interruptions++ {
			require.ErrorIs(t, err, context.Canceled)
			ctx, cancel := context.WithCancel(t.Context())
			calls := 0
			f.before = func(_, _ map[string]any) error {
				if calls++; calls > 6 {
					cancel()
				}
				return ctx.Err()
			}
			if o == nil {
				o, err = f.try(ctx, options)
				f.write("data.jsonl", "gone")
			} else {
				o, err = optimize.Resume(ctx, f.engine, o.ID, options)
			}
			cancel()
		}
		assert.Greater(t, interruptions, 15)
		assert.Equal(t, want, anonymous(f.resume(o.ID, options)))
		assert.Equal(t, whole.answered, f.answered)
		assert.Equal(t, whole.requests, f.requests)
	})
}

func TestAGainFromEasierScoringIsFlagged(t *testing.T) {
	f := newFixture(t, strings.Replace(skillSpec, "output == input.answer", "params.skill > 5", 1), 60)
	assert.Contains(t, strings.Join(f.run(f.proposing(9)).Notes, "\n"), "the scorer of `right` reads a tuned param")
}

func TestAFailedMutatorStopsTheSearchWithNothingLost(t *testing.T) {
	f := newFixture(t, skillSpec, 60)
	o := f.run(optimize.Options{Mutator: func(context.Context, optimize.Request) (optimize.Proposal, error) {
		return optimize.Proposal{}, errors.New("out of ideas")
	}})
	assert.Equal(t, []string{"the mutator failed: out of ideas"}, o.Reasons)
	o = f.resume(o.ID, f.proposing(9))
	assert.Equal(t, result.OutcomeSuccess, o.Verdict)
	assert.Equal(t, f.answered, o.TaskCalls)
}

func TestASplitFieldAssignsTheRecords(t *testing.T) {
	f := newFixture(t, skillSpec+"  split: part\n", 60)
	o := f.run(f.proposing(9))
	assert.Equal(t, result.SplitSizes{Feedback: 20, Validation: 20, Holdout: 20}, o.Splits)
	assert.Equal(t, []string{"r2", "r5", "r8"}, f.recordIDs(lastRun(o.Candidates[0]).RunID)[:3])
}

const chatSpec = `evalspec: 1
dataset: data.jsonl
providers:
  fake: {base_url: "%s"}
system:
  params:
    prompt: {template: prompt.md}
task:
  chat:
    model: fake/task
    messages:
      - user: ${{ params.prompt }}
evaluators:
  right:
    scorer: output == input.answer
    rationale: it said ${{ output }}
    goal: {gte: 0.7}
optimize:
  tune: [prompt]
  model: fake/mutator
  steer: Be brief.
`

// chatFixture has a task that is right if it is asked politely, and a mutator that gives these replies in turn.
func chatFixture(t *testing.T, more string, replies ...string) (f *fixture, model *enginetest.Model, prompts *[]string) {
	prompts = new([]string)
	model = enginetest.NewModel(t, func(r enginetest.Request) enginetest.Reply {
		switch text := r.Prompt(); {
		case r.Body()["model"] == "mutator":
			*prompts = append(*prompts, text)
			return enginetest.Reply{Text: replies[min(len(*prompts), len(replies))-1]}
		case strings.HasPrefix(text, "Please"):
			return enginetest.Reply{Text: "yes"}
		}
		return enginetest.Reply{Text: "no"}
	})
	f = newFixture(t, fmt.Sprintf(chatSpec, model.URL)+more, 40)
	f.write("prompt.md", "Solve ${{ input.id }}\n")
	return f, model, prompts
}

const politeReply = "```json\n" + `{"hypothesis": "Ask nicely.", "params": {"prompt": "Please solve ${{ input.id }}"}}` + "\n```"

func TestAnUnusableProposalIsAskedForAgainWithItsProblem(t *testing.T) {
	for reply, problem := range map[string]string{
		`Sure!`:                          "the reply is not JSON",
		`{"prompt": "Please"}`:           "not an object of the form",
		`{"params": {"prompt": 3}}`:      "`prompt` is a number, and its type is template",
		`{"params": {"model": "other"}}`: "`model` is not one of the params that may change",
		`{"params": {}}`:                 "the params are unchanged",
		`{"params": {"prompt": "Please ${{ input.idd }}"}}`:       "idd",
		`{"params": {"prompt": "Please ${{ env.HOME }}"}}`:        "env",
		`{"params": {"prompt": "Please ${{ input.answer }}"}}`:    "what only the evaluators may read",
		`{"params": {"prompt": "Please ${{ toJSON(input) }}"}}`:   "what only the evaluators may read",
		`{"params": {"prompt": "Please ${{ input['answer'] }}"}}`: "what only the evaluators may read",
	} {
		f, _, prompts := chatFixture(t, "", reply, politeReply)
		o := f.run(optimize.Options{Write: true})
		require.Equal(t, result.OutcomeSuccess, o.Verdict, reply)
		assert.Len(t, o.Candidates, 2, reply)
		assert.Equal(t, "Ask nicely.", o.Candidates[1].Hypothesis)
		require.Len(t, *prompts, 2, reply)
		for _, part := range []string{"Be brief.", `rationale: "it said no"`, `input.answer is "yes"`} {
			assert.Contains(t, (*prompts)[0], part)
		}
		_, refusal, _ := strings.Cut((*prompts)[1], "was refused")
		assert.Contains(t, refusal, problem)
		assert.Equal(t, "Please solve ${{ input.id }}", f.read("prompt.md"))
	}
}

func TestTheBudgetCoversTheMutatorAndASearchOutlastsIt(t *testing.T) {
	const budget = 20 // the baseline's 12 validation records, and its minibatch
	f, model, prompts := chatFixture(t, fmt.Sprintf("budget: {calls: %d}\n", budget), politeReply)
	o := f.run(optimize.Options{})
	assert.Equal(t, []string{"the mutator failed: the budget of 20 calls is spent"}, o.Reasons)
	assert.Equal(t, budget, model.Count())
	assert.Empty(t, *prompts)
	for range 3 {
		require.Equal(t, result.OutcomeIncomplete, o.Verdict)
		o = f.resume(o.ID, optimize.Options{})
	}
	assert.Equal(t, result.OutcomeSuccess, o.Verdict)
	assert.Equal(t, o.TaskCalls+o.MutatorCalls, model.Count())
}

func TestThePlanBoundsTheCallsOfTheLongestSearch(t *testing.T) {
	eachAlgorithm(t, func(t *testing.T, spec string) {
		f := newFixture(t, "num_generations: 2\n"+spec+"  iterations: 1\n", 60)
		outlines, _ := f.engine.Check(t.Context(), f.path("eval.yaml"), engine.Flags{})
		f.run(f.proposing("a", "b", 9))
		assert.Equal(t, f.answered+len(f.requests), outlines[0].OptimizeCalls)
	})
}

func TestWhatCannotBeOptimizedIsRefusedBeforeAnyCall(t *testing.T) {
	edited := func(old, with string) string { return strings.Replace(skillSpec, old, with, 1) }
	for _, c := range []struct {
		spec    string
		records int
		// stillRuns means that `run` only warns.
		stillRuns bool
		message   string
	}{
		{skillSpec, 14, true, "the holdout has 5 of the 14 records"},
		{skillSpec + "  holdout: 0\n", 60, true, "raise `holdout`"},
		{skillSpec + "  pareto_size: 50\n", 60, true, "none of the 60 records is left for feedback"},
		{skillSpec + "  split: answer\n", 60, true, "`answer` names no split in the record at"},
		{edited("    goal", "    weight: 0\n    goal"), 60, true, "no score to improve"},
		{edited("output == input.answer\n    goal: {gte: 0.7}", "size(input.id)\n    goal: {lte: 500}"), 60, true, "give it `min_value` and `max_value`"},
		{edited("- skill:", "- skil:"), 60, false, "there is no param `skil`"},
		{skillSpec + "    - skill\n", 60, false, "`skill` is listed twice"},
		{edited("[0, 9]", "[9, 9]"), 60, false, "the lower end must come first"},
		{edited("skill: 2", "skill: two"), 60, false, "only a number has bounds"},
		{skillSpec + "  model: nowhere/big\n", 60, false, "there is no provider `nowhere`"},
		{skillSpec + "  model: mistral/big\nbudget: {cost: 1}\n", 60, false, "mistral/big has no price"},
		{skillSpec + "  steer: " + strings.Repeat("é", 4001) + "\n", 60, false, "4,001 > 4,000"},
		{skillSpec + "matrix: {skill: [1, 2]}\n", 60, false, "gets its values from the matrix"},
		{edited("tune:\n    - skill: {bounds: [0, 9]}", "seed: 1"), 60, false, "does not say which params may change"},
		{skillSpec, 60, true, "nothing to propose new params"},
		{skillSpec + "  model: mistral/big\n", 60, true, "MISTRAL_API_KEY"},
	} {
		f := newFixture(t, c.spec, c.records)
		_, err := f.engine.Compile(t.Context(), f.path("eval.yaml"), engine.Flags{})
		assert.Equal(t, c.stillRuns, err == nil, c.message)
		o, err := f.try(t.Context(), optimize.Options{})
		assert.ErrorContains(t, err, c.message)
		assert.Nil(t, o)
		assert.Zero(t, f.answered)
	}
}
