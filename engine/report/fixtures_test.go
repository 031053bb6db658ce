package report

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/evalspec/evalspec/engine/internal/stats"
	"github.com/evalspec/evalspec/engine/result"
	"github.com/evalspec/evalspec/spec"
)

func atLeast(x float64) *result.Goal { return &result.Goal{Min: &x} }

func bit(b bool) int64 {
	if b {
		return 1
	}
	return 0
}

// finish runs n records of one generation each through the real statistics.
func finish(run result.Run, n int, generate func(i int) result.Generation) stats.Side {
	run.ID, run.Spec, run.Status = fmt.Sprintf("%08x-0000-4000-8000-000000000000", 0x5eed0000+n), "evals/support.yaml", result.Completed
	run.Records, run.NumGenerations, run.CreatedAt = max(run.Records, n), 1, time.Date(2026, 1, 2, 3, 4, 5, 0, time.UTC)
	accumulator := stats.New(&run)
	var records []*result.Record
	for i := range n {
		records = append(records, &result.Record{Index: i, ID: fmt.Sprint("q", i), Generations: []result.Generation{generate(i)}})
		accumulator.Add(records[i])
	}
	run.Summary = accumulator.Summary()
	return stats.Side{Run: &run, Records: func(yield func(*result.Record, error) bool) {
		for _, record := range records {
			if !yield(record, nil) {
				return
			}
		}
	}}
}

func failedRun() Run {
	nodes, intents := []string{"route", "search", "answer"}, []string{"billing", "refund", "other"}
	run := finish(result.Run{
		Name: "Support agent", Elapsed: 4210, URL: "https://console.example.com/runs/1",
		Evaluators: []result.Evaluator{
			{Name: "accuracy", Kind: result.Booleans, Goal: atLeast(0.9), Display: result.Display{Format: "percent"}, File: "evals/support.yaml", Line: 21},
			{Name: "node_ok", Kind: result.Booleans, Goal: atLeast(0.8), Dimensions: []string{"node"}, File: "evals/shared.yaml", Line: 3,
				Statistics: []result.Statistic{{ID: "avg", Name: "every_node", Per: "node", Goal: atLeast(0.7)}}},
			{Name: "latency", Kind: result.Numbers, Display: result.Display{Unit: "ms"},
				Statistics: []result.Statistic{{ID: "p95", Name: "p95", Goal: &result.Goal{Max: new(2000.0)}}, {ID: "max", Name: "max"}}},
			{Name: "intent", Kind: result.Labels, Statistics: []result.Statistic{{ID: "f1_macro", Name: "f1_macro"}}},
			{Name: "tone", Kind: result.Labels},
		},
		RunEvaluators: []result.Evaluator{{Name: "bleu", Goal: atLeast(0.3)}},
		RunScores:     map[string]result.Score{"bleu": {Value: 0.41234}},
	}, 30, func(i int) result.Generation {
		return result.Generation{
			Call: &result.Call{Model: "m", LatencyMS: 800, InputTokens: new(int64(120)), OutputTokens: new(int64(9)), Cost: new(0.0002), Cached: i < 4, Truncated: i == 5},
			Scores: []result.Score{
				{Evaluator: 0, Value: bit(i%6 != 1)},
				{Evaluator: 1, Value: bit(i%6 != 1), Dimensions: []string{nodes[i%3]}},
				{Evaluator: 2, Value: float64(400 + 37*i)},
				{Evaluator: 3, Value: intents[i%7%3], Metadata: map[string]any{"expected": intents[i%7/2%3]}},
				{Evaluator: 4, Value: []string{"warm", "curt"}[i%4/3], Skipped: i == 0},
			},
		}
	})
	return Run{Run: run.Run, Next: []string{"evalspec show 5eed001e"}, Failures: []result.Failure{{
		RecordID: "q1", Input: map[string]any{"sentence": "Bonjour", "groundtruth": "French"}, Output: "It is French.", Evaluator: "accuracy", Score: result.Score{Value: int64(0)},
		Explanation: &result.Explanation{Expression: "normalize(output) ==\n  normalize(input.groundtruth)", Parts: []result.Part{
			{Source: "normalize(output)", Value: `"it is french."`}, {Source: "normalize(input.groundtruth)", Value: `"french"`},
		}},
	}}}
}

// incompleteRun has a judge that answers once and errs three times.
func incompleteRun() Run {
	run := finish(result.Run{Name: "Judged", Evaluators: []result.Evaluator{{Name: "helpful", Goal: atLeast(0.5)}}}, 4, func(i int) result.Generation {
		score := result.Score{Value: int64(1), Call: &result.Call{Model: "m"}}
		if i > 0 {
			score.Value, score.Error = nil, "the judge's reply has no verdict"
		}
		return result.Generation{Scores: []result.Score{score}}
	})
	return Run{Run: run.Run, Next: []string{"evalspec resume 5eed0004", "evalspec show 5eed0004"}, Failures: []result.Failure{{
		RecordID: "q1", Input: "Hi", Output: "Hello", Evaluator: "helpful", Score: result.Score{Error: "the judge's reply has no verdict", Rationale: "Well, it depends"},
	}}}
}

// graded has two evaluators, of which the first fails where wrong says so.
func graded(run result.Run, n int, wrong func(i int) bool) stats.Side {
	run.Name, run.Evaluators = "Support agent", []result.Evaluator{
		{Name: "accuracy", Kind: result.Booleans, Goal: atLeast(0.9), Dimensions: []string{"topic"}, File: "evals/support.yaml", Line: 21},
		{Name: "overlap", Kind: result.Numbers, Fingerprint: fmt.Sprint(n)},
	}
	return finish(run, n, func(i int) result.Generation {
		return result.Generation{Scores: []result.Score{
			{Value: bit(!wrong(i)), Dimensions: []string{[]string{"billing", "refund"}[i%2]}},
			{Evaluator: 1, Value: float64(i*n%9) / 10},
		}}
	})
}

func matrix() []Run {
	return []Run{
		{Run: graded(result.Run{Combination: map[string]string{"model": "large"}}, 20, func(i int) bool { return i == 3 }).Run},
		{Run: graded(result.Run{Combination: map[string]string{"model": "small"}}, 20, func(i int) bool { return i%4 == 3 }).Run},
	}
}

func regression(t *testing.T) *result.Comparison {
	c, err := stats.Compare(graded(result.Run{}, 100, func(i int) bool { return i == 50 || i == 52 }), graded(result.Run{}, 101, func(i int) bool { return i < 24 && i%2 == 1 }))
	require.NoError(t, err)
	return c
}

func mistakes() spec.Diagnostics {
	line := `    scorer: "日本" + input.groundtruht == output`
	return spec.Diagnostics{
		spec.Span{File: "evals/a b.yaml", Line: 12, Column: 26, EndLine: 12, EndColumn: 37, Excerpt: line}.
			Errorf("unknown-field", "the records have no field `groundtruht`").Hintf("did you mean `groundtruth`?"),
		spec.Span{File: "evals/a b.yaml", Line: 9, Column: 1, EndLine: 11, EndColumn: 3, Excerpt: "evaluators:"}.
			Warnf("no-goal", "no evaluator has a goal").Hintf("add one:\n  goal: {gte: 0.8}"),
		spec.Span{File: "gone.yaml"}.Errorf("unreadable", "the file does not exist"),
	}
}

const hostile = "::error::a\x1b[2J\r\n::set-output name=x::##[error]\u009b\u202e\x00\xff<script>alert(1)</script>]]> ``` `x` **b** ![i](http://e.test/i) | @octocat #12 :smile: www.e.test 100%0A"

// hostileReport has hostile text in every place that a user, a model or a server can fill.
func hostileReport(t *testing.T) Report {
	side := func(flip bool) stats.Side {
		return finish(result.Run{
			Name: hostile, Stopped: hostile, URL: hostile, UploadError: hostile, Combination: map[string]string{hostile: hostile},
			Evaluators: []result.Evaluator{
				{Name: hostile, Goal: atLeast(1), Dimensions: []string{hostile}, Display: result.Display{Unit: hostile}, File: hostile, Line: 1},
				{Name: "label"},
			},
			RunEvaluators: []result.Evaluator{{Name: hostile + "2"}}, RunScores: map[string]result.Score{hostile + "2": {Value: hostile, Rationale: hostile}},
		}, 12, func(i int) result.Generation {
			if i == 0 {
				return result.Generation{Error: hostile}
			}
			return result.Generation{Scores: []result.Score{
				{Value: bit(flip), Dimensions: []string{hostile}}, {Evaluator: 1, Value: hostile, Metadata: map[string]any{"expected": hostile}},
			}}
		})
	}
	candidate := side(false)
	c, err := stats.Compare(side(true), candidate)
	require.NoError(t, err)
	run := Run{Run: candidate.Run, Comparison: c, Failures: []result.Failure{{
		RecordID: hostile, Input: hostile, Output: hostile, Evaluator: hostile, Score: result.Score{Error: hostile, Rationale: hostile, Dimensions: []string{hostile}},
		Explanation: &result.Explanation{Expression: hostile, Parts: []result.Part{{Source: hostile, Value: hostile}}},
	}}}
	warning := spec.Span{File: hostile, Line: 1, Column: 20, Excerpt: hostile}.Warnf("code", "%s", hostile).Hintf("%s", hostile)
	return Report{Runs: slices.Repeat([]Run{run}, 2), Diagnostics: spec.Diagnostics{warning}}
}

// examples are the reports that have golden files.
func examples(t *testing.T) map[string]Report {
	return map[string]Report{
		"failed":     {Runs: []Run{failedRun()}},
		"incomplete": {Runs: []Run{incompleteRun()}},
		"matrix":     {Runs: matrix()},
		"regression": {Comparisons: []*result.Comparison{regression(t)}},
		"invalid":    {Diagnostics: mistakes(), Specs: []string{"evals/a b.yaml", "gone.yaml"}},
		"valid":      {Specs: []string{"evals/support.yaml"}},
	}
}
