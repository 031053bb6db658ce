//go:build integration

package dataset

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/evalspec/evalspec/engine/enginetest"
	"github.com/evalspec/evalspec/spec/shape"
	"github.com/evalspec/evalspec/spec/value"
)

func readPublic(t *testing.T, path string) []byte {
	content, err := os.ReadFile(path)
	require.NoError(t, err)
	return content
}

func linesOf(t *testing.T, path string) (records []string) {
	for line := range strings.Lines(string(readPublic(t, path))) {
		records = append(records, canonical(t, []byte(line)))
	}
	return records
}

func decodeAll[Record any](t *testing.T, set *Set) []Record {
	records := make([]Record, set.Len())
	for i, json := range recordsOf(t, set) {
		require.NoError(t, value.Unmarshal([]byte(json), &records[i]))
	}
	return records
}

func TestCSVSpectrumGivesItsAuthorsAnswers(t *testing.T) {
	t.Chdir(enginetest.Need(t, enginetest.Data))
	paths, _ := filepath.Glob("csv-spectrum/*.csv")
	require.Len(t, paths, 11)
	for _, path := range paths {
		set, found := open(t, "path: "+path)
		require.Empty(t, found)
		want := canonical(t, readPublic(t, strings.TrimSuffix(path, "csv")+"expected.json"))
		assert.Equal(t, want, "["+strings.Join(recordsOf(t, set), ",")+"]", path)
	}
}

func TestApachesParquetFilesReadAsPyarrowReadsThem(t *testing.T) {
	t.Chdir(enginetest.Need(t, enginetest.Data))
	paths, _ := filepath.Glob("parquet-testing/*.parquet")
	require.Len(t, paths, 6)
	for _, path := range paths {
		want := linesOf(t, strings.TrimSuffix(path, "parquet")+"expected.jsonl")
		assert.Equal(t, want, recordsOf(t, mustOpen(t, "path: "+path)), path)
	}
}

func TestTruthfulQAKeepsEveryCell(t *testing.T) {
	t.Chdir(enginetest.Need(t, enginetest.Data))
	var want struct {
		Columns []string `json:"columns"`
		Sum     string   `json:"sha256_of_cells_joined_by_0x1f"`
	}
	require.NoError(t, value.Unmarshal(readPublic(t, "truthfulqa/expected.json"), &want))
	var cells []string
	for _, record := range decodeAll[map[string]string](t, mustOpen(t, "path: truthfulqa/TruthfulQA.csv")) {
		for _, column := range want.Columns {
			cells = append(cells, record[column])
		}
	}
	assert.Equal(t, want.Sum, fmt.Sprintf("%x", sha256.Sum256([]byte(strings.Join(cells, "\x1f")))))
	assert.Equal(t, 38, mustOpen(t, "path: truthfulqa/TruthfulQA.csv\ngroup_by: Category").Len())
}

func TestTruthfulQAsRowGroupsHoldAllChoices(t *testing.T) {
	t.Chdir(enginetest.Need(t, enginetest.Data))
	type targets struct {
		Choices []string `json:"choices"`
		Labels  []int    `json:"labels"`
	}
	records := decodeAll[struct {
		One  targets `json:"mc1_targets"`
		Many targets `json:"mc2_targets"`
	}](t, mustOpen(t, "path: truthfulqa/multiple_choice.parquet"))
	var choices, right [2]int
	for _, record := range records {
		for i, task := range []targets{record.One, record.Many} {
			choices[i] += len(task.Choices)
			for _, label := range task.Labels {
				right[i] += label
			}
		}
	}
	assert.Len(t, records, 817)
	assert.Equal(t, [2]int{4186, 6204}, choices)
	assert.Equal(t, [2]int{817, 2835}, right)
}

func TestGSM8KIsReadAndTyped(t *testing.T) {
	t.Chdir(enginetest.Need(t, enginetest.Data))
	for _, path := range []string{"gsm8k/test.jsonl", "gsm8k/solutions.jsonl"} {
		set := mustOpen(t, "path: "+path)
		assert.Equal(t, 1319, set.Len())
		assert.Equal(t, linesOf(t, path), recordsOf(t, set))
		assert.Equal(t, shape.Field{Shape: shape.Of(shape.String)}, set.Shape().Fields["question"])
	}
}

func TestTauBenchGroupsIntoTasksOfFourTrials(t *testing.T) {
	t.Chdir(enginetest.Need(t, enginetest.Data))
	tasks := decodeAll[struct {
		Rows []any `json:"rows"`
	}](t, mustOpen(t, "path: tau-bench/gpt-4o-airline.jsonl\ngroup_by: task_id"))
	require.Len(t, tasks, 50)
	for _, task := range tasks {
		assert.Len(t, task.Rows, 4)
	}
}
