package studio

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/google/uuid"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/evalspec/evalspec/engine/internal/limits"
	"github.com/evalspec/evalspec/engine/internal/stats"
	"github.com/evalspec/evalspec/engine/result"
	"github.com/evalspec/evalspec/spec/value"
)

// dice makes runs and records that use every field.
type dice struct{ *rand.Rand }

func oneOf[T any](d dice, choices ...T) T { return choices[d.IntN(len(choices))] }

func (d dice) text() string {
	return oneOf(d, "a", "é🙂", "<\"\n\x00>", "Flow::node", strings.Repeat("\x01", 40), strings.Repeat("long ", 60))
}

func (d dice) value() any {
	return oneOf[any](d, d.text(), int64(1)<<60+1, 2.0, nil, true, []any{d.text(), 0.5}, map[string]any{"k": uint64(1) << 63})
}

func (d dice) metadata() map[string]any {
	return oneOf(d, nil, nil, map[string]any{"note": d.value()}, map[string]any{"expected": "a", d.text(): d.value()})
}

func (d dice) goal() *result.Goal {
	return oneOf(d, nil, &result.Goal{Min: new(0.0)}, &result.Goal{Max: new(0.7)}, &result.Goal{Min: new(0.2), Max: new(0.9)})
}

func (d dice) call(withText bool) *result.Call {
	call := &result.Call{LatencyMS: d.Float64(), InputTokens: new(int64(0)), Cost: oneOf(d, nil, new(0.25)), Model: "p/m", Cached: true, Truncated: true}
	if withText {
		call.Reasoning, call.ToolCalls = d.text(), []any{map[string]any{"name": "f", "arguments": d.value()}}
	}
	return oneOf(d, nil, call)
}

func (d dice) run() *result.Run {
	run := &result.Run{
		ID: uuid.NewString(), Group: "g", Name: "n", Description: d.text(), Tags: oneOf(d, nil, []string{"ci"}), Metadata: d.metadata(), Info: d.metadata(),
		Project: result.Ref{Name: "p"}, Evaluation: result.Ref{Slug: "e"}, Spec: "evals/a.yaml", Combination: oneOf(d, nil, map[string]string{"m": "small"}),
		System: oneOf(d, nil, &result.System{Name: "s", Params: map[string]any{"heat": 1.0, "n": int64(1)}}), DatasetID: oneOf(d, "", "set"),
		Trial: oneOf(d, nil, &result.Trial{ID: "t", Score: new(0.5)}), Records: 6, NumGenerations: 1 + d.IntN(3), MaxErrorRate: oneOf(d, 0, 0.5),
		Status: result.Running, CreatedAt: time.Unix(1e9, 0).UTC(), Elapsed: 5, Stopped: oneOf(d, "", "", "the budget is spent"),
		RunEvaluators: oneOf(d, nil, []result.Evaluator{{Name: oneOf(d, "total", ErrorRate), Goal: d.goal(), Line: 3}}),
	}
	for i := range d.IntN(4) {
		e := result.Evaluator{
			Name: fmt.Sprint("e", i), Kind: oneOf(d, "", result.Booleans), NumScores: 3, Goal: d.goal(), Dimensions: oneOf(d, nil, []string{"node", "topic"}),
			Weight: oneOf(d, 0, 1.5), MinValue: oneOf(d, nil, new(0.0)), Display: result.Display{Format: "percent"}, Fingerprint: "f", File: "a.yaml", Line: 7,
		}
		for j := range d.IntN(4) {
			e.Statistics = append(e.Statistics, result.Statistic{
				ID: oneOf(d, "avg", "p95", "sum", "pass@1", "pass_rate"), Name: fmt.Sprint("s", j), Goal: d.goal(), Per: oneOf(d, "", "", result.PerRecord),
			})
		}
		run.Evaluators = append(run.Evaluators, e)
	}
	return run
}

func (d dice) record(run *result.Run, index int) *result.Record {
	record := &result.Record{Index: index, ID: fmt.Sprint("r", index), Metadata: d.metadata()}
	for range run.NumGenerations {
		if d.IntN(8) == 0 {
			record.Generations = append(record.Generations, result.Generation{Error: "timed out", Call: d.call(false)})
			continue
		}
		g := result.Generation{Output: d.value(), Metadata: d.metadata(), Call: d.call(true)}
		for i, e := range run.Evaluators {
			for item := range d.IntN(4) {
				s := oneOf(d, result.Score{Skipped: true}, result.Score{Error: "bad", Rationale: d.text(), Metadata: d.metadata()},
					result.Score{Value: d.Int64N(2)}, result.Score{Value: 1.0, Rationale: d.text(), Metadata: d.metadata(), Call: d.call(true)})
				if s.Evaluator, s.Item = i, item; e.Dimensions != nil && d.IntN(8) > 0 {
					s.Dimensions = []string{d.text(), ""}
				}
				g.Scores = append(g.Scores, s)
			}
		}
		record.Generations = append(record.Generations, g)
	}
	return record
}

func overTheWire[T any](t testing.TB, sent T) (received T) {
	encoded, err := value.Marshal(sent)
	require.NoError(t, err)
	require.NoError(t, value.Unmarshal(encoded, &received))
	return received
}

// encoderFor plays the server's part in a creation, and returns the positions of the ids that it gave out.
func encoderFor(t testing.TB, run *result.Run, l limits.Set) (*Encoder, map[string]int) {
	request, remote, positions := Declare(run, l), &Run{Entity: Entity{ID: "remote"}}, map[string]int{}
	for _, e := range request.RunEvaluators {
		remote.RunEvaluators = append(remote.RunEvaluators, Evaluator{Entity{ID: e.Name}, EvaluatorRequest{RunEvaluatorRequest: e}})
	}
	for i, e := range request.Evaluators {
		id := uuid.NewString()
		remote.Evaluators, positions[id] = append(remote.Evaluators, Evaluator{Entity{ID: id}, e}), i
	}
	encoder, err := NewEncoder(run, remote, l)
	require.NoError(t, err)
	return encoder, positions
}

func TestTheWayBackRestoresTheRunItsRecordsAndItsSummary(t *testing.T) {
	for seed := range uint64(300) {
		d := dice{rand.New(rand.NewPCG(seed, 0))}
		run := d.run()
		restored := RestoreRun(overTheWire(t, Declare(run, limits.Defaults())))
		require.Equal(t, run, restored, "seed %d", seed)

		encoder, positions := encoderFor(t, run, limits.Defaults())
		ours, theirs := stats.New(run), stats.New(restored)
		for index := range run.Records {
			record := d.record(run, index)
			back, err := RestoreRecord(restored, overTheWire(t, encoder.output(record)), positions)
			require.NoError(t, err)
			require.Equal(t, record, back, "seed %d", seed)
			ours.Add(record)
			theirs.Add(back)
		}
		require.Equal(t, ours.Summary(), theirs.Summary(), "seed %d", seed)
	}
}

func jsonOf[T any](t *testing.T, v T) string {
	encoded, err := value.Marshal(v)
	require.NoError(t, err)
	return string(encoded)
}

func TestStatisticsThatTheAPICannotHoldBecomeRunScores(t *testing.T) {
	low, high := &result.Goal{Min: new(0.5)}, &result.Goal{Min: new(0.9)}
	for name, test := range map[string]struct {
		evaluator result.Evaluator
		specs     string
		derived   []string
	}{
		"the goal goes on an avg that was not asked for": {
			result.Evaluator{Goal: high, Statistics: []result.Statistic{{ID: "p95", Name: "tail"}}},
			`[{"kind":"percentile","percentile":95},{"kind":"avg","goal":{"operator":"gte","value":0.9}},{"kind":"count"}]`, nil,
		},
		"a second goal, a group and a pass rate": {
			result.Evaluator{Goal: high, Statistics: []result.Statistic{{ID: "avg", Name: "soft", Goal: low}, {ID: "avg", Per: "node"}, {ID: "pass@2", Name: "pass@2"}}},
			`[{"kind":"avg","goal":{"operator":"gte","value":0.9}},{"kind":"count"}]`, []string{"e.soft", "e.avg_per_node", "e.pass@2"},
		},
		"one id for two labels": {
			result.Evaluator{Statistics: []result.Statistic{{ID: "f1", Name: "a", PositiveLabel: new("a")}, {ID: "f1", Name: "b", PositiveLabel: new("b")}, {ID: "kappa", Name: "kappa"}}},
			`[{"kind":"f1","positive_label":"a"}]`, []string{"e.b", "e.kappa"},
		},
		"a count of labels": {
			result.Evaluator{Kind: result.Labels, Statistics: []result.Statistic{{ID: "count", Name: "count", Goal: low}}}, `[]`, []string{"e.count"},
		},
	} {
		test.evaluator.Name = "e"
		run := &result.Run{Evaluators: []result.Evaluator{test.evaluator}}
		assert.JSONEq(t, test.specs, jsonOf(t, Declare(run, limits.Defaults()).Evaluators[0].Statistics), name)
		var names []string
		for _, derived := range DerivedScores(run) {
			names = append(names, derived.Name)
		}
		assert.Equal(t, test.derived, names, name)
	}
}

func TestAnIncompleteRunNeverEndsGreen(t *testing.T) {
	run := &result.Run{Status: result.Completed, MaxErrorRate: 0.2, Evaluators: []result.Evaluator{{Name: "e"}}, Summary: &result.Summary{
		Verdict: result.VerdictIncomplete, Generations: result.Generations{Total: 10, Errors: 1},
		Evaluators: map[string]*result.EvaluatorSummary{"e": {Scored: 3, Errors: 1}},
	}}
	l := limits.Defaults()
	ending := func() (rates []any, status result.Status) {
		encoder, _ := encoderFor(t, run, l)
		for _, score := range encoder.Ending(run).Scores {
			rates = append(rates, score.Value)
		}
		return rates, encoder.Ending(run).Status
	}
	check := func(wantRates []any, wantStatus result.Status, why string) {
		rates, status := ending()
		assert.Equal(t, wantRates, rates, why)
		assert.Equal(t, wantStatus, status, why)
	}
	check([]any{0.25}, result.Completed, "the worst share counts")
	run.MaxErrorRate = 0.5
	check([]any{1.0}, result.Completed, "incomplete for another reason")
	run.MaxErrorRate = 1
	check([]any{1.0}, result.Failed, "no rate can miss the goal")
	run.MaxErrorRate, l[limits.EvaluatorsPerRun] = 0, 1
	check(nil, result.Failed, "no room")
	l, run.Evaluators[0].Name = limits.Defaults(), ErrorRate
	check(nil, result.Failed, "the name is taken")
	run.Summary.Verdict = result.VerdictFailed
	check(nil, result.Completed, "a missed goal shows by itself")
}

func TestAnotherClientsGoalsGateAsTheyDoInTheAPI(t *testing.T) {
	var request RunRequest
	require.NoError(t, value.Unmarshal([]byte(`{"num_generations":1,"metadata":{"evalspec":"theirs"},"run_evaluators":[{"name":"error_rate"}],"evaluators":[
		{"name":"plain","num_scores":1,"goal":{"operator":"gte","value":1},"statistics":null,"weight":null},
		{"name":"dropped","num_scores":1,"goal":{"operator":"gte","value":1},"statistics":[{"kind":"percentile","percentile":99.9}]},
		{"name":"legacy","num_scores":1,"aggregate_goal":{"operator":"lte","value":2,"metric":"std"}}]}`), &request))
	run := RestoreRun(request)
	assert.Equal(t, result.Evaluator{Name: "plain", NumScores: 1, Weight: 1, Goal: &result.Goal{Min: new(1.0)}}, run.Evaluators[0])
	assert.Equal(t, result.Evaluator{Name: "dropped", NumScores: 1, Weight: 1, Statistics: []result.Statistic{{ID: "p99.9", Name: "p99.9"}}}, run.Evaluators[1])
	assert.Equal(t, result.Statistic{ID: "std", Name: "std", Goal: &result.Goal{Max: new(2.0)}}, run.Evaluators[2].Statistics[3])
	assert.Len(t, run.RunEvaluators, 1)
	assert.Equal(t, map[string]any{"evalspec": "theirs"}, run.Metadata)
}

func TestAnEvaluatorThatAnotherClientReplacedIsReadAsItIsNow(t *testing.T) {
	run := &result.Run{Evaluators: []result.Evaluator{{Name: "e", Fingerprint: "old", Goal: &result.Goal{Min: new(0.1)}}}}
	request := overTheWire(t, Declare(run, limits.Defaults()))
	request.Evaluators[0].Goal.Value = new(0.9)
	e := RestoreRun(request).Evaluators[0]
	assert.Equal(t, []any{0.9, ""}, []any{*e.Goal.Min, e.Fingerprint})
}

func TestAnErrorWithNoMessageIsStillAnError(t *testing.T) {
	assert.NotEmpty(t, RestoreScore(ScoreRequest{Status: StatusError, Value: int64(1)}, nil).Error)
}
