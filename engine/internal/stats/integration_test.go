//go:build integration

package stats

import (
	"bytes"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/evalspec/evalspec/engine/enginetest"
	"github.com/evalspec/evalspec/engine/result"
	"github.com/evalspec/evalspec/spec/value"
)

func publicRows[T any](t *testing.T, path string) []T {
	data, err := os.ReadFile(filepath.Join(enginetest.Need(t, enginetest.Data), path))
	require.NoError(t, err)
	var rows []T
	for line := range bytes.Lines(data) {
		var row T
		require.NoError(t, value.Unmarshal(line, &row))
		rows = append(rows, row)
	}
	return rows
}

func TestTauBenchGivesItsPublishedFigures(t *testing.T) {
	rewards := make([][]any, 50)
	for _, row := range publicRows[struct {
		Task   int     `json:"task_id"`
		Reward float64 `json:"reward"`
	}](t, "tau-bench/gpt-4o-airline.jsonl") {
		rewards[row.Task] = append(rewards[row.Task], row.Reward)
	}
	var records []*result.Record
	for task, values := range rewards {
		records = append(records, record(task, values...))
	}
	for id, want := range map[string]float64{
		"pass^1": 0.42, "pass^2": 0.273333, "pass^3": 0.22, "pass^4": 0.2, "pass@1": 0.42, "pass@2": 0.566667, "pass@3": 0.66, "pass@4": 0.72,
	} {
		assert.InDelta(t, want, figuresOf(result.Evaluator{Statistics: declared(id)}, records)[id], 1e-6, id)
	}
	assert.InDelta(t, 0.05221619109284876, *summaryOf(result.Evaluator{}, records).Evaluators["e"].StandardError, 1e-15)
}

func TestGSM8KModelsGiveTheKnownIntervalsAndTest(t *testing.T) {
	type solution struct {
		Correct bool `json:"is_correct"`
	}
	var small, large []*result.Record
	for i, row := range publicRows[struct {
		Small solution `json:"6b_finetuning"`
		Large solution `json:"175b_finetuning"`
	}](t, "gsm8k/solutions.jsonl") {
		small, large = append(small, record(i, oneIf(row.Small.Correct))), append(large, record(i, oneIf(row.Large.Correct)))
	}
	assert.InDeltaSlice(t, []float64{0.195431, 0.239875}, summaryOf(result.Evaluator{}, small).Evaluators["e"].Interval[:], 1e-6)
	assert.InDeltaSlice(t, []float64{0.322017, 0.373336}, summaryOf(result.Evaluator{}, large).Evaluators["e"].Interval[:], 1e-6)
	e := compared(t, result.Evaluator{}, small, large).Evaluators["e"]
	assert.Equal(t, []any{result.ChangeImprovement, 88, 260}, []any{e.Verdict, e.Worse, e.Better})
	assert.InEpsilon(t, 7.466006e-21, e.PValue, 1e-6)
	assert.InDeltaSlice(t, []float64{0.103555, 0.157248}, e.Interval[:], 1e-6)
}

// askSDK answers a list of cases with the SDK's own statistics.
const askSDK = `
import json, sys
from pydantic import TypeAdapter
from mistralai.evaluations.statistic import StatisticSpec
from mistralai.evaluations.statistics import compute_statistics
read = TypeAdapter(list[StatisticSpec]).validate_python
print(json.dumps([
    compute_statistics(c["values"], read(c["specs"]) if c["specs"] else None, metadata_values=c["metadata"]).model_dump()
    for c in json.load(sys.stdin)]))
`

type sdkSpec struct {
	Kind          string   `json:"kind"`
	Percentile    *float64 `json:"percentile,omitzero"`
	Average       string   `json:"average,omitempty"`
	PositiveLabel *string  `json:"positive_label,omitzero"`
	Labels        []string `json:"labels,omitzero"`
}

type sdkCase struct {
	Values   []any            `json:"values"`
	Metadata []map[string]any `json:"metadata"`
	Specs    []sdkSpec        `json:"specs"`
	ours     *result.EvaluatorSummary
}

func randomCase(random *rand.Rand, kind int) sdkCase {
	label := func() any { return []any{"a", "b", "c", int64(1), 1.0, 2.5, true}[random.IntN(7)] }
	draw := []func() any{
		func() any { return random.NormFloat64()*1e3 + 1e6 },
		func() any { return float64(random.IntN(11)) / 10 },
		func() any { return random.Int64N(2) },
		func() any { return fmt.Sprint("label ", random.IntN(4)) },
		func() any { return random.IntN(2) == 0 },
		label,
	}[kind]
	var e result.Evaluator
	switch kind {
	case 0, 1:
		e.Statistics = declared("avg", "sum", "min", "max", "std", "count", "p0", "p50", "p99.9", fmt.Sprint("p", 51+random.IntN(50)))
	case 5:
		pinned := [][]string{nil, {"a", "1", "unseen"}}[random.IntN(2)]
		for _, id := range IDs() {
			if info, _ := Parse(id); info.NeedsPositiveLabel {
				e.Statistics = append(e.Statistics, result.Statistic{ID: id, Name: id, PositiveLabel: new("a")})
			} else if info.Average != "" {
				e.Statistics = append(e.Statistics, result.Statistic{ID: id, Name: id, Labels: pinned})
			}
		}
	}
	var c sdkCase
	for _, s := range e.Statistics {
		info, _ := Parse(s.ID)
		spec := sdkSpec{Kind: info.Kind, Average: info.Average, PositiveLabel: s.PositiveLabel, Labels: s.Labels}
		if info.Kind == "percentile" {
			spec.Percentile = &info.Percentile
		}
		c.Specs = append(c.Specs, spec)
	}
	var records []*result.Record
	for i := range 1 + random.IntN(1+random.IntN(60)) {
		var scores []any
		for range 1 + random.IntN(3) {
			s := result.Score{Value: draw()}
			if kind == 5 && random.IntN(10) > 0 {
				s = labelled(s.Value, label())
			}
			scores, c.Values, c.Metadata = append(scores, s), append(c.Values, s.Value), append(c.Metadata, s.Metadata)
		}
		records = append(records, record(i, scores...))
	}
	c.ours = summaryOf(e, records).Evaluators["e"]
	return c
}

func TestTheSDKComputesTheSameStatistics(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	cases := make([]sdkCase, 600)
	for i := range cases {
		cases[i] = randomCase(random, i%6)
	}
	input, err := value.Marshal(cases)
	require.NoError(t, err)
	python := exec.Command(enginetest.Need(t, enginetest.Python), "-c", askSDK)
	python.Stdin, python.Stderr, python.Env = bytes.NewReader(input), os.Stderr, append(os.Environ(), "MISTRAL_SDK_TELEMETRY=false")
	output, err := python.Output()
	require.NoError(t, err)
	var answers []struct {
		Values []struct {
			ID    string   `json:"id"`
			Value *float64 `json:"value"`
		} `json:"values"`
		Frequencies map[string]int    `json:"frequencies"`
		Mode        []string          `json:"mode"`
		Excluded    int               `json:"excluded_count"`
		Confusion   *result.Confusion `json:"confusion_matrix"`
	}
	require.NoError(t, value.Unmarshal(output, &answers))
	require.Len(t, answers, len(cases))
	for i, theirs := range answers {
		ours := cases[i].ours
		require.GreaterOrEqual(t, len(theirs.Values), len(cases[i].Specs))
		for _, want := range theirs.Values {
			got := ours.Statistics[want.ID]
			require.Equal(t, want.Value == nil, got == nil, "case %d, %s", i, want.ID)
			if got != nil {
				require.InDelta(t, *want.Value, *got, 1e-15*max(math.Abs(*got), 1), "case %d, %s", i, want.ID)
			}
		}
		require.Equal(t, theirs.Frequencies, ours.Frequencies, "case %d", i)
		require.ElementsMatch(t, theirs.Mode, ours.Modes, "case %d", i)
		require.Equal(t, theirs.Excluded, ours.Excluded, "case %d", i)
		require.Equal(t, theirs.Confusion, ours.Confusion, "case %d", i)
	}
}

// TestPowerIsAsDocumented holds the table in docs/comparing.md, and prints it with -v.
func TestPowerIsAsDocumented(t *testing.T) {
	for s, want := range map[scenario]float64{
		{100, 1, 1, 0.05}: 0.16, {100, 1, 1, 0.1}: 0.53, {1000, 1, 1, 0.05}: 0.98, {1000, 1, 1, 0.1}: 1,
		{100, 10, 1, 0.05}: 0.05, {100, 10, 1, 0.1}: 0.24, {1000, 10, 1, 0.05}: 0.88, {1000, 10, 1, 0.1}: 1,
		{100, 1, 5, 0.05}: 0.33, {100, 1, 5, 0.1}: 0.79, {1000, 1, 5, 0.05}: 1, {1000, 1, 5, 0.1}: 1,
	} {
		assert.InDelta(t, want, s.regressions(t, 1000), 0.006, "%+v", s)
	}
}
