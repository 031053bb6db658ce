package starter_test

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/evalspec/evalspec/cmd/evalspec/internal/starter"
	"github.com/evalspec/evalspec/engine"
	"github.com/evalspec/evalspec/engine/enginetest"
	"github.com/evalspec/evalspec/engine/result"
)

// run runs a spec in dir, which must give no warning and no error.
func run(t *testing.T, dir, text string, getenv func(string) string) *engine.Run {
	t.Helper()
	path := filepath.Join(dir, "eval.yaml")
	require.NoError(t, os.WriteFile(path, []byte(text), 0o666))
	e, err := engine.New(engine.Options{Store: filepath.Join(dir, "store"), Getenv: getenv})
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, e.Close()) })
	plans, err := e.Compile(t.Context(), path, engine.Flags{})
	require.NoError(t, err, text)
	require.Empty(t, plans[0].Warnings, text)
	runs, err := e.Run(t.Context(), plans...)
	require.NoError(t, err)
	require.Contains(t, []result.Verdict{result.VerdictPassed, result.VerdictFailed}, runs[0].Summary.Verdict, "%s\n%+v", text, runs[0].Summary)
	return runs[0]
}

func noKeys(string) string { return "" }

func fit(t *testing.T, name, data string) (*starter.Fit, string) {
	t.Helper()
	dir := t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte(data), 0o666))
	fitted, found := starter.From(t.Context(), engine.DataFile{Path: filepath.Join(dir, name)}, dir)
	require.NotNil(t, fitted, found)
	return fitted, dir
}

func TestASpecFitsItsData(t *testing.T) {
	for name, c := range map[string]struct {
		data   string
		want   starter.Fit
		scores []any
	}{
		"names with spaces.csv": {
			"Question,Incorrect Answer,Best Answer,Model Response,Response Time\nq1,x,Paris, paris,3\nq2,x,Rome,Oslo,4\nq3,x,,Bern,5\n",
			starter.Fit{Question: "Question", Expected: "Best Answer", Output: "Model Response"}, []any{1, 0, nil},
		},
		"numbers in cells.csv": {
			"case_id,problem,answer,output\na,p,\"1,250\",It is 1250.0\nb,p,7,17\n",
			starter.Fit{ID: "case_id", Question: "problem", Expected: "answer", Output: "output"}, []any{1, 0},
		},
		"an answer beside a reference.jsonl": {
			`{"groundTruth": 2, "answer": 2.0}` + "\n" + `{"groundTruth": 3, "answer": 4}`,
			starter.Fit{Expected: "groundTruth", Output: "answer"}, []any{1, 0},
		},
		"optional and null.jsonl": {
			`{"in": 1, "prompt": null, "expected": "a", "output": "a"}` + "\n" + `{"expected": "a", "output": null}` + "\n" + `{"expected": "a"}` + "\n" +
				`{"expected": null, "output": "a", "prompt": "p"}` + "\n" + `{"output": "a"}`,
			starter.Fit{Question: "prompt", Expected: "expected", Output: "output"}, []any{1, 0, 0, nil, nil},
		},
		"mixed kinds.jsonl": {
			`{"label": true, "prediction": "TRUE"}` + "\n" + `{"label": "b", "prediction": ["b"]}` + "\n" + `{"label": 1, "prediction": null}`,
			starter.Fit{Expected: "label", Output: "prediction"}, []any{1, 0, 0},
		},
		"lists of answers.jsonl": {
			`{"answers": ["a", "b"], "reply": "B"}` + "\n" + `{"answers": [], "reply": "B"}`,
			starter.Fit{Expected: "answers", Output: "reply"}, []any{1, nil},
		},
		"long answers.jsonl": {
			`{"reference": "The museum opens at nine on every weekday.", "run": {"output": "The museum opens at nine on every weekday."}}`,
			starter.Fit{Expected: "reference", Output: "run.output"}, []any{1},
		},
		"objects.jsonl": {
			`{"expected_order": {"n": 1}, "order": {"n": 1}}`, starter.Fit{Expected: "expected_order", Output: "order"}, []any{1},
		},
		"tools.jsonl": {
			`{"expected_actions": [{"name": "f", "kwargs": {}}], "tool_calls": [{"name": "f", "arguments": {"a": 1}}]}`,
			starter.Fit{Expected: "expected_actions", Output: "tool_calls"}, []any{1},
		},
		"a repeated id.csv": {
			"id,question,output\n1,a,x\n1,b,\n", starter.Fit{ID: "question", Question: "question", Output: "output"}, []any{1, 0},
		},
		"repeated rows.csv": {
			"id,question,target,output\n1,a,x,x\n1,a,x,y\n2,b,,z\n",
			starter.Fit{GroupBy: "id", Question: "question", Expected: "target", Output: "output"}, []any{1, 0, nil},
		},
		"no output.csv":       {"query,label\na,b\n", starter.Fit{Question: "query", Expected: "label"}, []any{0}},
		"no: #usable [1].csv": {"\"a\nb: c\",true\n1,2\n", starter.Fit{}, []any{0}},
	} {
		t.Run(name, func(t *testing.T) {
			fitted, dir := fit(t, strings.ReplaceAll(name, ":", ""), c.data)
			c.want.Spec, c.want.Records = fitted.Spec, fitted.Records
			assert.Equal(t, c.want, *fitted)
			assert.Equal(t, fitted.Output == "", strings.Contains(fitted.Spec, "PLACEHOLDER"))
			var scores []any
			for record, err := range run(t, dir, fitted.Spec, noKeys).All(t.Context()) {
				require.NoError(t, err)
				for _, score := range record.Generations[0].Scores {
					scores = append(scores, score.Value)
				}
			}
			require.Len(t, scores, len(c.scores))
			for i, want := range c.scores {
				assert.EqualValues(t, want, scores[i], fitted.Spec)
			}
		})
	}
}

func TestMoreRecordsThanAnUploadHoldsAllRun(t *testing.T) {
	fitted, dir := fit(t, "many.csv", "output,expected\n"+strings.Repeat("a,a\n", 10_001))
	assert.Equal(t, 10_001, run(t, dir, fitted.Spec, noKeys).Records)
}

func TestTheCommentedTaskAsksAModel(t *testing.T) {
	fitted, dir := fit(t, "cases.jsonl", `{"The Question": "Paris", "answer": "Paris"}`+"\n"+`{"answer": "Rome"}`)
	recorded := regexp.MustCompile(`(?m)^task:\n.*\n.*\n((?:#.*\n)+)`)
	for text, prompt := range map[string]string{starter.Example: "What is the capital of Kenya?", fitted.Spec: "Paris"} {
		switched := recorded.ReplaceAllStringFunc(text, func(found string) string {
			return regexp.MustCompile(`(?m)^# `).ReplaceAllString(recorded.FindStringSubmatch(found)[1], "")
		})
		model := enginetest.NewModel(t, func(enginetest.Request) enginetest.Reply { return enginetest.Reply{Text: "Paris"} })
		run(t, dir, switched, func(name string) string { return map[string]string{"MISTRAL_BASE_URL": model.URL}[name] })
		var prompts []string
		for _, request := range model.Requests() {
			prompts = append(prompts, request.Prompt())
		}
		assert.Contains(t, prompts, prompt)
	}
}
