package optimize

import (
	"context"
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/evalspec/evalspec/engine/internal/dataset"
	"github.com/evalspec/evalspec/engine/internal/plan"
	"github.com/evalspec/evalspec/engine/result"
	"github.com/evalspec/evalspec/spec"
)

// simulated is a system whose every output is right with its prompt's probability, and a mutator that always has a new prompt.
type simulated struct {
	random *rand.Rand
	terms  objective
	// accuracyOf gives that of the mutator's proposal in a turn.
	accuracyOf func(turn int) float64
	accuracies map[any]float64
}

func (s *simulated) evaluate(_ context.Context, step step) (*observation, error) {
	summary := &result.Summary{Verdict: result.VerdictUngated, Generations: result.Generations{Total: len(step.records)}}
	o := &observation{run: &result.Run{Evaluators: []result.Evaluator{*s.terms[0].Evaluator}, Summary: summary}}
	for range step.records {
		score := result.Score{Value: int64(0)}
		if s.random.Float64() < s.accuracies[step.candidate.Params["prompt"]] {
			score.Value = int64(1)
		}
		o.add(s.terms, &result.Record{Generations: []result.Generation{{Scores: []result.Score{score}}}})
	}
	return o, nil
}

func (s *simulated) propose(_ context.Context, turn int, _ Request) (answer, error) {
	prompt := fmt.Sprint("prompt ", turn)
	s.accuracies[prompt] = s.accuracyOf(turn)
	return answer{Proposal: Proposal{Params: map[string]any{"prompt": prompt}}}, nil
}

func (*simulated) record(context.Context, *observation, float64) error              { return nil }
func (*simulated) examples(context.Context, *observation, []int) ([]Example, error) { return nil, nil }
func (*simulated) check(context.Context, map[string]any) error                      { return nil }
func (*simulated) resolved(*result.Candidate)                                       {}

const problems = 200

// simulate runs searches with the default options on 700 records, from an accuracy of 0.5.
func simulate(t *testing.T, algorithm string, accuracyOf func(turn int) float64) (successes int) {
	calls := 0
	entries := make([]dataset.Entry, 700)
	for i := range entries {
		entries[i].ID = fmt.Sprint(i)
	}
	options := &plan.Optimize{
		Algorithm: algorithm, Tune: []Tunable{{Name: "prompt", Type: plan.TunesText}}, Iterations: 5, Patience: 3,
		Splits: plan.DrawSplits(entries, &spec.Optimize{Algorithm: spec.Text{Value: algorithm}}),
	}
	terms := objectiveOf([]result.Evaluator{{Name: "accuracy", Kind: result.Booleans, Weight: 1}}, []int{0})
	for options.Seed = range problems {
		system := &simulated{rand.New(rand.NewPCG(uint64(options.Seed), 1)), terms, accuracyOf, map[any]float64{"start": 0.5}}
		report := new(result.Optimization)
		require.NoError(t, runSearch(t.Context(), options, terms, map[string]any{"prompt": "start"}, system, report))
		if calls += report.TaskCalls; report.Verdict == result.OutcomeSuccess {
			successes++
		}
	}
	t.Logf("%s: success in %d of %d, with %d task calls on average", algorithm, successes, problems, calls/problems)
	return successes
}

func TestATrueGainIsFoundAndNoiseIsNotClaimed(t *testing.T) {
	for _, c := range []struct {
		name        string
		accuracyOf  func(turn int) float64
		least, most int
	}{
		{"every proposal gains", func(int) float64 { return 0.7 }, problems * 90 / 100, problems},
		{"only the second gains", func(turn int) float64 { return map[bool]float64{true: 0.7, false: 0.5}[turn == 1] }, problems * 90 / 100, problems},
		{"none gains", func(int) float64 { return 0.5 }, 0, problems * 5 / 100},
	} {
		t.Run(c.name, func(t *testing.T) {
			for _, algorithm := range []string{plan.GEPA, plan.Simple} {
				successes := simulate(t, algorithm, c.accuracyOf)
				assert.GreaterOrEqual(t, successes, c.least, algorithm)
				assert.LessOrEqual(t, successes, c.most, algorithm)
			}
		})
	}
}
