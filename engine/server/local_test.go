package server

import (
	"fmt"
	"testing"

	"github.com/google/uuid"
	"github.com/stretchr/testify/require"

	"github.com/evalspec/evalspec/engine/internal/store"
	"github.com/evalspec/evalspec/engine/internal/store/catalog"
	"github.com/evalspec/evalspec/engine/internal/studio"
	"github.com/evalspec/evalspec/engine/internal/upload"
	"github.com/evalspec/evalspec/engine/result"
)

// localRun uses what the API has no field for: dimensions, skips, a goal per group and a tolerance for errors.
func localRun() *result.Run {
	half := &result.Goal{Min: new(0.5)}
	return &result.Run{
		ID: uuid.NewString(), Group: "group", Name: "Routing", Evaluation: result.Ref{Name: "Routing"}, Status: result.Completed,
		Records: 6, NumGenerations: 1, MaxErrorRate: 0.2, Metadata: object{"branch": "main"},
		Evaluators: []result.Evaluator{
			{Name: "right", Kind: result.Booleans, NumScores: 2, Goal: half, Dimensions: []string{"node"}, Weight: 1, Statistics: []result.Statistic{
				{ID: "avg", Name: "every_node", Per: "node", Goal: half}, {ID: "p50", Name: "median"},
			}},
			{Name: "tone", Kind: result.Labels, NumScores: 1, Weight: 1},
		},
		RunEvaluators: []result.Evaluator{{Name: "size", Goal: half}},
		RunScores:     map[string]result.Score{"size": {Value: int64(6)}},
	}
}

// runLocally writes a run as the CLI does, through its own handle. Node b is right in records 0 and 1 only; record 5 fails.
func runLocally(t *testing.T, dir string) (*store.SQLite, *result.Run, []*result.Record) {
	local, err := store.Open(dir)
	require.NoError(t, err)
	t.Cleanup(func() { local.Close() })
	run := localRun()
	records := repeat(6, func(i int) *result.Record {
		g := result.Generation{Output: fmt.Sprint("Answer ", i), Call: &result.Call{LatencyMS: 5, Model: "m", Cost: new(0.5)}, Scores: []result.Score{
			{Value: int64(1), Dimensions: []string{"a"}}, {Item: 1, Value: int64(min(1, 2/(i+1))), Dimensions: []string{"b"}},
			{Evaluator: 1, Value: []string{"warm", "cold"}[i%2], Rationale: fmt.Sprint("Étude ", i)},
		}}
		switch i {
		case 4:
			g.Scores[2] = result.Score{Evaluator: 1, Skipped: true}
		case 5:
			g = result.Generation{Error: "timed out"}
		}
		return &result.Record{Index: i, ID: fmt.Sprint("q", i), Input: object{"n": int64(i)}, Generations: []result.Generation{g}}
	})
	require.NoError(t, local.PutInputs(ctx, run.ID, repeat(6, func(i int) result.Input {
		return result.Input{Index: i, ID: records[i].ID, JSON: encode(t, records[i].Input)}
	})))
	require.NoError(t, local.PutRecords(ctx, run.ID, records))
	run.Summary, err = catalog.Summarize(ctx, local.View, run)
	require.NoError(t, err)
	require.Equal(t, result.VerdictFailed, run.Summary.Verdict)
	require.NoError(t, local.PutRun(ctx, run))
	return local, run, records
}

func (s *site) onlyRun() *remoteRun {
	runs := must[studio.JudgedRunList](s, "POST", "/evaluations_v2/routing/runs/search", nil).Runs.Results
	require.Len(s, runs, 1)
	return &remoteRun{s, runs[0], "/evaluation-runs_v2/" + runs[0].ID}
}

func TestLocalAndUploadedRunsAreTheSameThing(t *testing.T) {
	for _, way := range []string{"written into the store", "uploaded", "uploaded into its own store"} {
		t.Run(way, func(t *testing.T) {
			s := start(t, Options{})
			dir := map[bool]string{true: t.TempDir(), false: s.dir}[way == "uploaded"]
			local, run, records := runLocally(t, dir)
			config, err := upload.Resolve(s.url, func(string) string { return "" })
			require.NoError(t, err)
			if way != "written into the store" {
				unlock, err := local.Lock(ctx, run.ID)
				require.NoError(t, err)
				defer unlock()
				sending, err := upload.Start(ctx, local, run, config)
				require.NoError(t, err)
				require.NoError(t, sending.Finish(ctx, run))
				require.Equal(t, s.url+"/runs/"+s.onlyRun().ID, sending.URL())
			}
			require.Equal(t, studio.DefaultProject, must[studio.ProjectList](s, "GET", "/projects", nil).Projects.Results[0].Name)
			served := s.onlyRun()
			require.Equal(t, result.VerdictFailed, served.Verdict)
			require.Equal(t, int64(1), int64(served.RunScores["right.every_node"].Value.(float64)))
			require.JSONEq(t, string(encode(t, run.Summary)), string(encode(t, must[studio.ComputedStatistics](s, "GET", served.path+"/statistics", nil).Summary)))

			back, sequence, err := config.Remote().ReadRun(ctx, served.ID)
			require.NoError(t, err)
			require.Equal(t, run.Evaluators, back.Evaluators)
			var got []*result.Record
			for record, err := range sequence {
				require.NoError(t, err)
				got = append(got, record)
			}
			require.Equal(t, records, got)
			require.Contains(t, string(s.send("GET", served.path+"/export?format=csv", nil).body), `q2,0,right,"{""node"":""b""}",0,success,,,"{""n"":2}",Answer 2`)

			listed, err := local.Runs(ctx, store.RunQuery{Group: "group"})
			require.NoError(t, err)
			require.Len(t, listed, 1)
			require.Equal(t, run.ID, listed[0].ID)
		})
	}
}

func TestRecordsAndStatisticsCanBeFiltered(t *testing.T) {
	s := start(t, Options{})
	runLocally(t, s.dir)
	run, nodeB := s.onlyRun(), map[string]string{"node": "b"}
	for want, filters := range map[string][]studio.RecordFilter{
		"3":     {{Text: "answer 3"}, {Text: "éTUDE 3"}, {Text: "q3"}, {Text: "3", Label: new("cold")}},
		"5":     {{Errors: new(true)}, {Text: "timed"}},
		"234":   {{Passed: new(false)}, {Evaluator: "right", Max: new(0.5)}},
		"01":    {{Dimensions: nodeB, Min: new(1.0)}, {Dimensions: nodeB, Passed: new(true)}},
		"0123":  {{Evaluator: "tone"}},
		"01234": {{Errors: new(false)}},
		"":      {{Dimensions: map[string]string{"node": "c"}}, {Evaluator: "tone", Dimensions: nodeB}},
	} {
		for _, filter := range filters {
			got := ""
			for page := 1; page <= 3; page++ {
				found := run.search(fmt.Sprint("?page_size=2&page=", page), filter)
				require.Equal(t, len(want), found.Count, "%+v", filter)
				for _, record := range found.Results {
					got += string(record.Input[5])
				}
			}
			require.Equal(t, want, got)
		}
	}
	figures := must[studio.ComputedStatistics](s, "POST", run.path+"/statistics/compute", studio.RecordFilter{Dimensions: nodeB}).Statistics
	require.InDelta(t, 0.4, *figures["right"].Avg, 0)
	require.Equal(t, map[string]int{"warm": 2, "cold": 2}, figures["tone"].Frequencies)
	for _, wrong := range []object{{"evaluater": "right"}, {"evaluator": "wrong"}, {"dimensions": object{"edge": "a"}}} {
		s.refused(s.send("POST", run.path+"/records/search", wrong), 422, studio.CodeValidation)
	}
}

func TestALocalRunCanBeRescoredOverHTTP(t *testing.T) {
	s := start(t, Options{})
	local, before, _ := runLocally(t, s.dir)
	run := s.onlyRun()
	added := must[studio.Run](s, "POST", run.path+"/evaluators", studio.EvaluatorsRequest{Evaluators: declare(1, 0).Evaluators}).Evaluators[2]
	must[studio.Replaced](s, "POST", run.path+"/generation-scores", studio.RescoreRequest{Generations: []studio.GenerationScores{{
		GenerationID: run.search("", studio.RecordFilter{}).Results[1].Output.Generations[0].ID, Scores: []studio.ScoreRequest{{EvaluatorID: added.ID, Value: 7}},
	}}})
	must[studio.Run](s, "PATCH", run.path, studio.RunPatch{Metadata: object{"note": "rescored"}})
	after, err := local.Run(ctx, before.ID)
	require.NoError(t, err)
	require.Equal(t, before.Evaluators, after.Evaluators[:2])
	require.Equal(t, []any{before.Group, before.RunScores, before.Summary.Goals}, []any{after.Group, after.RunScores, after.Summary.Goals})
	require.InDelta(t, 7, *after.Summary.Evaluators["e0"].Mean, 0)
}
