//go:build integration

package upload

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/evalspec/evalspec/engine/enginetest"
	"github.com/evalspec/evalspec/engine/internal/studio"
	"github.com/evalspec/evalspec/engine/result"
)

func (f *fixture) checkWithSDK() *enginetest.SDKReport {
	report, err := f.api.CheckWithSDK(enginetest.Need(f, enginetest.Python))
	require.NoError(f, err)
	return report
}

func TestTheSDKAcceptsEveryKindOfBody(t *testing.T) {
	f := graphFixture(t)
	f.api.Script(at("create-run", fault{Store: true, Drop: true}))
	f.run.Description, f.run.Tags, f.run.Metadata = "All fields.", []string{"ci"}, map[string]any{"branch": "main"}
	f.run.Info, f.run.DatasetID = map[string]any{"sdk": map[string]any{"name": "evalspec"}}, "set"
	f.run.System = &result.System{Name: "small", Params: map[string]any{"model": "m", "heat": 0.2, "n": int64(1), "on": true}}
	f.run.Trial = &result.Trial{ID: "trial", Observation: "all", Metadata: map[string]any{"round": int64(1)}, Score: new(0.5)}
	f.run.Evaluators = append(f.run.Evaluators, result.Evaluator{Name: "label", MinValue: new(0.0), Statistics: []result.Statistic{
		{ID: "f1", Name: "f1", PositiveLabel: new("a")}, {ID: "recall_macro", Name: "recall_macro", Labels: []string{"a", "b"}}, {ID: "kappa", Name: "kappa"},
	}})
	f.run.RunEvaluators = []result.Evaluator{{Name: "total", Goal: &result.Goal{Min: new(1.0), Max: new(2.0)}, MinValue: new(0.0), MaxValue: new(5.0)}}
	f.run.RunScores = map[string]result.Score{"total": {Value: 1.5, Rationale: "why"}}
	f.put(failed(0), scored(1, result.Score{Error: "no verdict", Call: &result.Call{Model: "a/b"}}, result.Score{Evaluator: 1, Skipped: true}))
	require.NoError(t, f.upload())
	f.put(good(0))
	require.NoError(t, f.upload())
	remote := f.config.Remote()
	_, _, err := remote.ReadRun(t.Context(), f.last().ID)
	require.NoError(t, err)
	dataset, err := remote.CreateDataset(t.Context(), studio.DatasetRequest{Name: "set"})
	require.NoError(t, err)
	_, err = remote.Push(t.Context(), dataset, func(yield func(result.Input, error) bool) { yield(result.Input{JSON: []byte(`{"a":1}`)}, nil) }, f.config.Limits)
	require.NoError(t, err)

	kinds := map[string]bool{}
	for _, c := range f.api.Calls() {
		kinds[c.Kind] = true
	}
	require.Len(t, kinds, 18)
	assert.Empty(t, f.checkWithSDK().Refused)

	// The checker can fail.
	answer, err := http.Post(f.api.URL+studio.BasePath+"/projects/get-or-create", "application/json", strings.NewReader(`{"name":"a","colour":"red"}`))
	require.NoError(t, err)
	answer.Body.Close()
	assert.Len(t, f.checkWithSDK().Refused, 1)
}

func TestTheSDKsVerdictAgreesWithOurs(t *testing.T) {
	random := rand.New(rand.NewPCG(7, 7))
	goal := func() *result.Goal {
		return []*result.Goal{nil, {Min: new(0.31)}, {Min: new(0.77)}, {Max: new(0.93)}, {Min: new(0.21), Max: new(0.97)}}[random.IntN(5)]
	}
	shared := newFixture(t, 0, nil)
	var want []bool
	verdicts := map[result.Verdict]int{}
	for range 150 {
		f := newFixture(t, 8, nil)
		f.config.URL, f.run.NumGenerations, f.run.MaxErrorRate = shared.api.URL, 2, float64(random.IntN(2))/4
		e, labels := &f.run.Evaluators[0], random.IntN(3) == 0
		ids := []string{"avg", "avg", "max", "std", "p50", "pass_rate", "pass@2", "pass^2"}
		if e.Goal = goal(); labels {
			e.Goal, ids = nil, []string{"accuracy", "kappa", "f1", "f1", "f1_macro", "recall_micro"}
		}
		for i := range 1 + random.IntN(3) {
			s := result.Statistic{ID: ids[random.IntN(len(ids))], Name: fmt.Sprint("s", i), Goal: goal()}
			if s.ID == "f1" {
				s.PositiveLabel = new([]string{"0", "1", "never"}[random.IntN(3)])
			}
			if !labels && random.IntN(5) == 0 {
				s.Per = result.PerRecord
			}
			e.Statistics = append(e.Statistics, s)
		}
		f.fill(0, 8-random.IntN(10)/9, func(i int) *result.Record {
			record := &result.Record{Index: i, ID: fmt.Sprint("r", i)}
			for range 2 {
				score := result.Score{Value: min(random.Int64N(4), 1)}
				if labels {
					score.Value, score.Metadata = fmt.Sprint(score.Value), map[string]any{"expected": fmt.Sprint(min(random.IntN(4), 1))}
				}
				if random.IntN(50) == 0 {
					score = result.Score{Error: "no verdict"}
				}
				record.Generations = append(record.Generations, result.Generation{Output: "text", Scores: []result.Score{score}})
			}
			return record
		})
		require.NoError(t, f.upload())
		verdict := f.run.Summary.Verdict
		verdicts[verdict]++
		want = append(want, verdict == result.VerdictPassed || verdict == result.VerdictUngated)
	}
	report := shared.checkWithSDK()
	require.Empty(t, report.Refused)
	assert.Equal(t, want, report.Passed)
	assert.Len(t, verdicts, 4, "every verdict is tried")
	t.Log(verdicts)
}
