package stats

import (
	"fmt"
	"math"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/evalspec/evalspec/engine/result"
)

func TestAGoalDoesNotPassOnTheRecordsThatRan(t *testing.T) {
	records := each(append(times(8, 1), 0, taskError("HTTP 500"))...)
	run := runOf(result.Evaluator{Goal: atLeast(0.85)}, records)
	summary := summarize(run, records)
	figures := summary.Evaluators["e"]
	assert.Equal(t, []int{8, 1, 1}, []int{figures.Passed, figures.Failed, summary.Generations.Errors})
	assert.Equal(t, result.VerdictIncomplete, summary.Verdict)
	assert.False(t, summary.Goals[0].Passed)
	assert.Equal(t, []string{"the task had an error in 1 of 10 generations, and max_error_rate is 0"}, summary.Reasons)

	run.MaxErrorRate = 0.1
	assert.Equal(t, result.VerdictPassed, summarize(run, records).Verdict)
}

func TestEachEvaluatorHasItsOwnErrorRate(t *testing.T) {
	fine := []result.Score{{Value: 1.0}, {Evaluator: 1, Value: 1.0}}
	records := each(append(times(3, []result.Score{{Error: "no verdict"}, fine[1]}), fine)...)
	run := &result.Run{Records: 4, MaxErrorRate: 0.5, Evaluators: []result.Evaluator{{Name: "judge", Goal: atLeast(1)}, {Name: "plain", Goal: atLeast(1)}}}
	summary := summarize(run, records)
	assert.Equal(t, result.VerdictIncomplete, summary.Verdict)
	assert.Equal(t, []bool{false, true}, []bool{summary.Goals[0].Passed, summary.Goals[1].Passed})
}

func TestVerdicts(t *testing.T) {
	gated := func(id string, goal *result.Goal) result.Evaluator {
		return result.Evaluator{Statistics: []result.Statistic{{ID: id, Name: id, Goal: goal}}}
	}
	for name, c := range map[string]struct {
		e       result.Evaluator
		records []*result.Record
		want    result.Verdict
	}{
		"no goal":                      {result.Evaluator{}, each(0), result.VerdictUngated},
		"equal scores on the goal":     {result.Evaluator{Goal: atLeast(0.7)}, each(0.7, 0.7, 0.7), result.VerdictPassed},
		"decimals on the goal":         {result.Evaluator{Goal: atLeast(0.4)}, each(0.1, 0.7), result.VerdictPassed},
		"a sum on the goal":            {gated("sum", atMost(0.3)), each(0.1, 0.2), result.VerdictPassed},
		"just under":                   {result.Evaluator{Goal: atLeast(0.4)}, each(0.1, 0.69999999999999), result.VerdictFailed},
		"the goal outlives statistics": {result.Evaluator{Goal: atLeast(0.9), Statistics: declared("max")}, each(0, 1), result.VerdictFailed},
		"all skipped":                  {result.Evaluator{Goal: atMost(1)}, each(result.Score{Skipped: true}), result.VerdictIncomplete},
		"a count of none":              {gated("count", atLeast(1)), each(result.Score{Skipped: true}), result.VerdictFailed},
		"too few generations":          {gated("pass@2", atLeast(0)), []*result.Record{record(0, 1, 1), record(1, 1, result.Score{Skipped: true})}, result.VerdictIncomplete},
		"a pass rate of latencies":     {gated("pass_rate", atMost(1)), each(120), result.VerdictIncomplete},
		"labels among numbers":         {result.Evaluator{}, each(1, "high"), result.VerdictIncomplete},
		"labels under a percentile":    {result.Evaluator{Statistics: declared("p50")}, each("high"), result.VerdictIncomplete},
		"objects":                      {result.Evaluator{}, each(map[string]any{}), result.VerdictUngated},
		"NaN":                          {result.Evaluator{Goal: atLeast(0)}, each(1, math.NaN()), result.VerdictIncomplete},
		"a partial record":             {result.Evaluator{Goal: atLeast(0)}, append(each(1), &result.Record{Partial: true}), result.VerdictIncomplete},
	} {
		assert.Equal(t, c.want, summaryOf(c.e, c.records).Verdict, name)
	}
}

func TestSummaryReadsTheRunEachTime(t *testing.T) {
	run := runOf(result.Evaluator{}, each(1))
	run.RunEvaluators = []result.Evaluator{{Name: "gate", Goal: atLeast(1)}, {Name: "free"}}
	run.MaxErrorRate = 1
	a := New(run)
	a.Add(record(0, 1))
	assert.Equal(t, result.VerdictIncomplete, a.Summary().Verdict)
	run.RunScores = map[string]result.Score{"gate": {Value: int64(1)}, "free": {Value: "x"}}
	assert.Equal(t, result.VerdictPassed, a.Summary().Verdict)
	run.Stopped = "the budget is spent"
	assert.Equal(t, []string{"the run stopped: the budget is spent"}, a.Summary().Reasons)
	run.Stopped, run.RunScores["free"] = "", result.Score{Error: "division by zero"}
	assert.Equal(t, []string{"the run evaluator `free` failed: division by zero"}, a.Summary().Reasons)
}

func TestAGoalPerRecordNamesTheRecordThatAMeanHides(t *testing.T) {
	var records []*result.Record
	for i := range 10 {
		records = append(records, record(i, times(10, oneIf(i != 6))...))
	}
	summary := summaryOf(result.Evaluator{Goal: atLeast(0.8), Statistics: []result.Statistic{{ID: "avg", Name: "avg", Per: result.PerRecord, Goal: atLeast(0.8)}}}, records)
	assert.Equal(t, result.VerdictFailed, summary.Verdict)
	assert.Equal(t, []result.GoalResult{
		{Evaluator: "e", Statistic: "avg", Goal: *atLeast(0.8), Actual: new(0.9), Passed: true},
		{Evaluator: "e", Statistic: "avg_per_record", Goal: *atLeast(0.8), Actual: new(1.0), Per: "record", Groups: 10, Worst: []result.GroupFigure{{Group: "r6", Scored: 10}}},
	}, summary.Goals)
}

func TestAGoalPerDimensionNamesTheWorstGroups(t *testing.T) {
	var records []*result.Record
	for i := range 1500 {
		node := i % 300
		visit := result.Score{Value: oneIf(node != 7 && (node != 9 || i > 600)), Dimensions: []string{fmt.Sprint("n", node)}}
		records = append(records, record(i, []result.Score{visit, visit}))
	}
	records = append(records, record(1500, []result.Score{{Value: 0.0, Dimensions: []string{"rare"}}, {Error: "x", Dimensions: []string{"rare"}}, {Error: "x"}}))
	run := runOf(result.Evaluator{Dimensions: []string{"node"}, Statistics: []result.Statistic{{ID: "avg", Name: "every", Per: "node", MinCount: 5, Goal: atLeast(0.7)}}}, records)
	run.MaxErrorRate = 0.01
	summary := summarize(run, records)
	require.Equal(t, result.VerdictFailed, summary.Verdict)
	assert.Equal(t, []result.GroupFigure{{Group: "n7", Scored: 10}, {Group: "n9", Scored: 10, Actual: 0.6}}, summary.Goals[0].Worst)
	assert.Equal(t, 2.0, *summary.Evaluators["e"].Statistics["every"])
	rare := summary.Evaluators["e"].Dimensions["node"]["rare"]
	assert.Equal(t, []int{1, 1}, []int{rare.Scored, rare.Errors})

	run.Evaluators[0].Statistics[0].MinCount = 11
	assert.Equal(t, []string{"the goal on `e.every` has nothing to judge: no node has at least 11 scores"}, summarize(run, records).Reasons)
}
