package server

import (
	"bytes"
	"encoding/csv"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/santhosh-tekuri/jsonschema/v5"
	"github.com/stretchr/testify/require"

	"github.com/evalspec/evalspec/engine/internal/store/catalog"
	"github.com/evalspec/evalspec/engine/internal/studio"
	"github.com/evalspec/evalspec/engine/result"
	"github.com/evalspec/evalspec/spec/value"
)

func gated() studio.RunRequest {
	request := declare(1, 0)
	request.Evaluators[0].Goal = &studio.Goal{Operator: studio.OperatorGTE, Value: new(0.5)}
	return request
}

func TestNamesGetUniqueSlugs(t *testing.T) {
	s := start(t, Options{})
	first := must[studio.Project](s, "POST", "/projects", object{"name": "Été / 2026"})
	require.Equal(t, "ete-2026", first.Slug)
	require.NotEqual(t, first.Slug, must[studio.Project](s, "POST", "/projects", object{"name": "ete 2026"}).Slug)
	require.Equal(t, 200, s.send("POST", "/projects/get-or-create", object{"name": first.Name}).status)
	s.refused(s.send("POST", "/projects", object{"name": first.Name}), 409, "PROJECT_NAME_ALREADY_EXISTS")
	s.refused(s.send("GET", "/projects/other", nil), 404, studio.CodeProjectNotFound)

	must[studio.Evaluation](s, "POST", "/evaluations_v2", object{"project_slug": first.Slug, "name": "日本語", "description": "old", "tags": []any{"kept"}})
	patched := must[studio.Evaluation](s, "PATCH", "/evaluations_v2/evaluation", object{"name": "New", "description": nil})
	require.Equal(t, []any{"New", (*string)(nil), []string{"kept"}}, []any{patched.Name, patched.Description, patched.Tags})
	require.Equal(t, []studio.Evaluation{patched}, must[studio.EvaluationList](s, "GET", "/projects/ete-2026/evaluations_v2", nil).Evaluations.Results)
}

func TestOnlyAWholeCompletedRunPasses(t *testing.T) {
	s := start(t, Options{})
	for name, test := range map[string]struct {
		scores  []any
		status  result.Status
		verdict result.Verdict
	}{
		"met": {[]any{1, 0}, result.Completed, result.VerdictPassed}, "missed": {[]any{0, 0}, result.Completed, result.VerdictFailed},
		"an error": {[]any{1, nil}, result.Completed, result.VerdictIncomplete}, "no output": {[]any{1}, result.Completed, result.VerdictIncomplete},
		"cancelled": {[]any{1, 1}, result.Cancelled, result.VerdictIncomplete},
	} {
		run := s.newRun(gated()).withInputs(2)
		run.mustPut(repeat(len(test.scores), func(i int) studio.OutputRequest { return run.output(i, test.scores[i]) })...)
		require.Nil(t, run.get().Passed, name)
		ended := run.mark(test.status)
		require.Equal(t, test.verdict, ended.Verdict, name)
		require.Equal(t, test.verdict == result.VerdictPassed, *ended.Passed, name)
		require.Equal(t, ended.Verdict, run.mark(test.status).Verdict, "an ending can be sent again")
		s.refused(s.send("PATCH", run.path, studio.RunPatch{Status: result.Running}), 409, "EVALUATION_RUN_TRANSITION_IS_INVALID")
	}
	broken := gated()
	broken.Evaluators[0].Goal.Value = nil
	s.refused(s.send("POST", runsPath, broken), 422, studio.CodeValidation)
}

func TestABatchIsStoredWholeOrNotAtAll(t *testing.T) {
	run := start(t, Options{}).newRun(gated()).withInputs(3)
	run.refused(run.send("POST", run.path+"/input-records", batchOf(inputBatch(3, 4).Records[0], inputBatch(0, 1).Records[0])), 409, "EVALUATION_RUN_INPUT_RECORD_CONFLICT")
	run.mustPut(run.output(1, nil), run.output(2, 0))
	run.refused(run.put(run.output(0, 1), run.output(1, 1)), 409, studio.CodeOutputConflict)
	run.refused(run.put(run.output(0, 1), run.output(0, 1)), 422, studio.CodeValidation)
	run.refused(run.put(run.output(0, 1), run.output(3, 1)), 422, studio.CodeValidation)
	patches := run.path + "/failed-output-record-patches"
	run.refused(run.send("POST", patches, batchOf(run.output(1, 1), run.output(2, 1))), 409, studio.CodeRetryConflict)
	records := run.search("", studio.RecordFilter{})
	require.Equal(t, 3, records.Count)
	require.Nil(t, records.Results[0].Output)

	run.mustPut(run.output(0, 1))
	require.Equal(t, result.VerdictIncomplete, run.mark(result.Completed).Verdict)
	retryable := must[studio.Batch[studio.Retryable]](run.site, "POST", run.path+"/records/retryable", []byte(`{"records":[{"input":{"n":2}},{"input":{"\u006e": 1}}]}`))
	require.Equal(t, []studio.Retryable{{Index: 1, SourceInputRecordID: inputKey(1)}}, retryable.Records)
	must[studio.Patched](run.site, "POST", patches, batchOf(run.output(1, 1)))
	run.refused(run.send("POST", patches, batchOf(run.output(1, 1))), 409, studio.CodeRetryConflict)
	require.Equal(t, result.VerdictPassed, run.get().Verdict)
}

func TestPagesCoverAListOnce(t *testing.T) {
	run := start(t, Options{}).newRun(gated()).withInputs(7)
	var ids []string
	for next := new(studio.BasePath + run.path + "/records/search?page_size=3"); next != nil; {
		page := must[studio.RecordList](run.site, "POST", strings.TrimPrefix(*next, studio.BasePath), nil).Records
		require.Equal(t, len(ids) > 0, page.Previous != nil)
		for _, record := range page.Results {
			require.Equal(t, record, must[studio.Record](run.site, "GET", run.path+"/records/"+record.ID, nil))
			ids = append(ids, record.ID)
		}
		next = page.Next
	}
	require.Equal(t, repeat(7, inputKey), ids)
	require.Empty(t, run.search("?page=2147483647", studio.RecordFilter{}).Results)
}

func TestOnlyWhatHasGoneSilentIsCancelled(t *testing.T) {
	s := start(t, Options{})
	silent, beating, locked, done := s.newRun(gated()), s.newRun(gated()), s.newRun(gated()), s.newRun(gated())
	done.mark(result.Completed)
	search := must[studio.Optimization](s, "POST", "/optimizations", object{"project_slug": "project", "algorithm": "gepa"})
	unlock, err := s.server.catalog.Lock(ctx, locked.ID)
	require.NoError(t, err)
	defer unlock()
	time.Sleep(20 * time.Millisecond) // a coarse clock must move
	cutoff := time.Now()
	beating.mark(result.Running)
	require.NoError(t, s.server.cancelSilentSince(cutoff))
	for run, want := range map[*remoteRun]result.Status{silent: result.Cancelled, beating: result.Running, locked: result.Running, done: result.Completed} {
		require.Equal(t, want, run.get().Status)
	}
	require.Equal(t, result.Cancelled, must[studio.Optimization](s, "GET", "/optimizations/"+search.ID, nil).Status)
	s.refused(locked.put(), 409, "EVALUATION_RUN_LOCKED")

	abandoned := start(t, Options{HeartbeatTimeout: 30 * time.Millisecond}).newRun(gated())
	require.Eventually(t, func() bool { return abandoned.get().Status == result.Cancelled }, 10*time.Second, 10*time.Millisecond)
}

func TestTrialsKeepTheirRuns(t *testing.T) {
	s := start(t, Options{})
	s.prepare()
	search := must[studio.Optimization](s, "POST", "/optimizations", object{"project_slug": "project", "algorithm": "gepa"})
	create := func() studio.Trial {
		return must[studio.Trial](s, "POST", "/optimizations/"+search.ID+"/trials", studio.TrialRequest{Key: "0"})
	}
	request := gated()
	request.TrialID = create().ID
	require.Equal(t, request.TrialID, create().ID)
	run := s.newRun(request)
	must[empty](s, "PATCH", "/optimization-trial-runs/"+run.ID, studio.TrialRunPatch{Score: 0.25})
	run.mark(result.Completed)
	s.newRun(gated())
	trials, err := s.server.catalog.TrialsOf(ctx, search.ID)
	require.NoError(t, err)
	require.Len(t, trials[0].Runs, 1)
	require.InDelta(t, 0.25, *trials[0].Runs[0].Trial.Score, 0)
	_, count, err := s.server.catalog.SearchRuns(ctx, "", studio.RunFilter{Status: result.Running}, catalog.Window{})
	require.NoError(t, err)
	require.Equal(t, 1, count)
}

func TestExportKeepsTextAsText(t *testing.T) {
	run := start(t, Options{}).newRun(declare(2, 0)).withInputs(2)
	hostile := run.output(0, -1, "@label")
	hostile.Generations[0].Output = "=cmd(\"x\")\nnext"
	run.mustPut(hostile, studio.OutputRequest{InputRecordID: inputKey(1), Generations: []studio.GenerationRequest{{Status: "error", Error: "down"}}})
	rows, err := csv.NewReader(bytes.NewReader(run.send("GET", run.path+"/export?format=csv", nil).body)).ReadAll()
	require.NoError(t, err)
	const output = "'=cmd(\"x\")\nnext"
	require.Equal(t, [][]string{
		{run.ID, inputKey(0), "0", "e0", "", "-1", "success", "", "", `{"n":0}`, output},
		{run.ID, inputKey(0), "0", "e1", "", "'@label", "success", "", "", `{"n":0}`, output},
		{run.ID, inputKey(1), "0", "", "", "", "error", "", "down", `{"n":1}`, ""},
	}, rows[1:])
	lines := bytes.Split(run.send("GET", run.path+"/export", nil).body, []byte("\n"))
	require.Len(t, lines, 3)
	require.JSONEq(t, `{"run_id":"`+run.ID+`","id":"`+inputKey(1)+`","input":{"n":1},"generations":[{"output":null,"error":"down","scores":[]}]}`, string(lines[1]))
}

func TestAnswersMatchTheOpenAPIDocument(t *testing.T) {
	run := start(t, Options{}).newRun(gated()).withInputs(2)
	run.mustPut(run.output(0, 1))
	document, err := run.try("GET", openAPIPath, nil)
	require.NoError(t, err)
	compiler := jsonschema.NewCompiler()
	require.NoError(t, compiler.AddResource("api.json", bytes.NewReader(document.body)))
	known := strings.NewReplacer("{run}", run.ID, "{evaluation}", "evaluation", "{project}", "project", "{record}", inputKey(0))
	checked := 0
	for _, r := range routes() {
		answer, err := run.try(r.method, known.Replace(r.path), nil)
		require.NoError(t, err)
		if answer.status != 200 || r.response == nil {
			continue
		}
		path := strings.NewReplacer("/", "~1", "{", "%7B", "}", "%7D").Replace(r.path)
		schema, err := compiler.Compile("api.json#/paths/" + path + "/" + strings.ToLower(r.method) + "/responses/200/content/application~1json/schema")
		require.NoError(t, err)
		body, err := value.Decode(answer.body)
		require.NoError(t, err)
		require.NoError(t, schema.Validate(body), r.path)
		require.Error(t, schema.Validate("text"))
		checked++
	}
	require.Greater(t, checked, 15)
}

func FuzzNoBodyBreaksTheServer(f *testing.F) {
	run := start(f, Options{}).newRun(declare(2, 1)).withInputs(3)
	run.mustPut(run.output(0, nil, "label"))
	must[studio.Dataset](run.site, "POST", "/datasets", studio.DatasetRequest{Name: "data"})
	all, known := routes(), strings.NewReplacer("{run}", run.ID, "{evaluation}", "evaluation", "{dataset}", "data")
	ours := studio.Declare(localRun(), run.server.limits)
	for i := range all {
		for _, body := range []any{
			ours, batchOf(run.output(1, 0.5, true)), batchOf(run.output(0, nil)), inputBatch(5, 6), studio.RecordFilter{Text: "a", Passed: new(true)},
			object{"metadata": object{"evalspec": object{"evaluators": []any{object{"name": "e0", "goal": object{}}}}}},
			studio.RescoreRequest{Generations: []studio.GenerationScores{{GenerationID: partsOf(run.ID).of(place{part: generationPart})}}},
		} {
			f.Add(uint8(i), encode(f, body))
		}
		f.Add(uint8(i), []byte("\x0d"+`{"owner":"a"}`+"\x00\x00\x00\x03\x00\x00\x00\x00"))
	}
	f.Fuzz(func(t *testing.T, which uint8, body []byte) {
		r := all[int(which)%len(all)]
		if strings.HasSuffix(r.path, "/lock") {
			return // it would be held
		}
		for _, request := range [][2]string{{r.method, known.Replace(r.path)}, {"GET", studio.BasePath + run.path}} {
			answer := httptest.NewRecorder()
			run.server.ServeHTTP(answer, httptest.NewRequest(request[0], "http://localhost"+request[1], bytes.NewReader(body)))
			require.Less(t, answer.Code, 500)
		}
	})
}
