package server

import (
	"bytes"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/evalspec/evalspec/engine/internal/limits"
	"github.com/evalspec/evalspec/engine/internal/studio"
	"github.com/evalspec/evalspec/engine/result"
)

// attempt makes a request that uses exactly n of a limit.
type attempt func(s *site, n int) reply

// textOf is a string whose JSON has n bytes, with fewer characters than that.
func textOf(n int) string { return "é<" + strings.Repeat("x", n-5) }

func objectOf(n int) object { return object{"k": textOf(n - len(`{"k":}`))} }

func chars(n int) string { return strings.Repeat("é", n) }

func declaring(change func(*studio.RunRequest, int)) attempt {
	return func(s *site, n int) reply {
		request := declare(1, 1)
		change(&request, n)
		return s.send("POST", runsPath, request)
	}
}

func uploading(change func(*remoteRun, *studio.OutputRequest, int)) attempt {
	return func(s *site, n int) reply {
		run := s.newRun(declare(6, 0)).withInputs(1)
		output := run.output(0, 1)
		change(run, &output, n)
		return run.put(output)
	}
}

func scoringWith(change func(*studio.ScoreRequest, int)) attempt {
	return uploading(func(_ *remoteRun, o *studio.OutputRequest, n int) { change(&o.Generations[0].Scores[0], n) })
}

func posting(path string, body func(int) any) attempt {
	return func(s *site, n int) reply { return s.send("POST", path, body(n)) }
}

func inRun(path string, body func(*remoteRun, int) any) attempt {
	return func(s *site, n int) reply {
		run := s.newRun(declare(6, 1))
		return s.send("POST", run.path+path, body(run, n))
	}
}

func spreadScores(run *remoteRun, n int) []studio.ScoreRequest {
	return repeat(n, func(i int) studio.ScoreRequest {
		return studio.ScoreRequest{EvaluatorID: run.Evaluators[i%6].ID, Value: 1}
	})
}

// fillScores gives a run n scores.
func fillScores(s *site, n int) *remoteRun {
	run := s.newRun(declare(6, 0)).withInputs(n/50_000 + 1)
	require.NoError(s, s.server.catalog.PutRecords(ctx, run.ID, recordsWithScores(n)))
	return run
}

var attempts = map[limits.Name]map[string]attempt{
	limits.RequestBytes: {"body": posting("/projects/get-or-create", func(n int) any {
		return append([]byte(`{"name":"Project"}`), bytes.Repeat([]byte(" "), n-18)...)
	})},
	limits.FieldBytes: {
		"input": inRun("/input-records", func(_ *remoteRun, n int) any {
			escaped := strings.Replace(textOf(n), "é<", `\u00e9\u003c`, 1) // as Python spells it
			return fmt.Appendf(nil, `{"records": [{"id": "%s", "input": "%s"}]}`, inputKey(0), escaped)
		}),
		"output":              uploading(func(_ *remoteRun, o *studio.OutputRequest, n int) { o.Generations[0].Output = textOf(n) }),
		"record metadata":     uploading(func(_ *remoteRun, o *studio.OutputRequest, n int) { o.Metadata = objectOf(n) }),
		"generation metadata": uploading(func(_ *remoteRun, o *studio.OutputRequest, n int) { o.Generations[0].Metadata = objectOf(n) }),
		"score value":         scoringWith(func(s *studio.ScoreRequest, n int) { s.Value = textOf(n) }),
		"score metadata":      scoringWith(func(s *studio.ScoreRequest, n int) { s.Metadata = objectOf(n) }),
		"run metadata":        declaring(func(r *studio.RunRequest, n int) { r.Metadata = objectOf(n) }),
		"dataset payload":     posting("/datasets/data/records", func(n int) any { return object{"payload": objectOf(n)} }),
	},
	limits.RecordBytes: {"record": inRun("/output-records", func(run *remoteRun, n int) any {
		output := run.withInputs(1).output(0)
		output.Generations = slices.Repeat([]studio.GenerationRequest{{Output: textOf(n/6 - 100)}}, 6)
		output.Generations[0].Output = textOf(n/6 - 100 + n - len(encode(run.site, output)))
		return bytes.ReplaceAll(encode(run.site, batchOf(output)), []byte(`é`), []byte(`\u00e9`))
	})},
	limits.RecordsPerRun: {"inputs": inRun("/input-records", func(run *remoteRun, n int) any {
		run.withInputs(n - 1)
		return inputBatch(n-1, n)
	})},
	limits.GenerationsPerRun: {
		"declared": func(s *site, n int) reply {
			request := declare(0, 0)
			request.NumGenerations = map[int]int{100_000: 100, 100_001: 11}[n]
			count := n / request.NumGenerations
			return s.send("POST", s.newRun(request).withInputs(count-1).path+"/input-records", inputBatch(count-1, count))
		},
		"sent": inRun("/output-records", func(run *remoteRun, n int) any {
			outputs := repeat((n+99)/100, func(i int) studio.OutputRequest {
				return studio.OutputRequest{InputRecordID: inputKey(i), Generations: make([]studio.GenerationRequest, min(100, n-100*i))}
			})
			run.withInputs(len(outputs)).mustPut(outputs[:500]...)
			run.mustPut(outputs[500:999]...)
			return batchOf(outputs[999:]...)
		}),
	},
	limits.EvaluatorsPerRun: {
		"declared": declaring(func(r *studio.RunRequest, n int) { *r = declare(n-1, 1) }),
		"added":    inRun("/evaluators", func(_ *remoteRun, n int) any { return studio.EvaluatorsRequest{Evaluators: declare(n-1, 0).Evaluators} }),
	},
	limits.NumGenerations: {
		"declared": declaring(func(r *studio.RunRequest, n int) { r.NumGenerations = n }),
		"sent":     uploading(func(_ *remoteRun, o *studio.OutputRequest, n int) { o.Generations = slices.Repeat(o.Generations, n) }),
	},
	limits.NumScores: {
		"declared": declaring(func(r *studio.RunRequest, n int) { r.Evaluators[0].NumScores = n }),
		"sent": uploading(func(_ *remoteRun, o *studio.OutputRequest, n int) {
			o.Generations[0].Scores = slices.Repeat(o.Generations[0].Scores, n)
		}),
	},
	limits.ScoresPerGeneration: {
		"sent": uploading(func(run *remoteRun, o *studio.OutputRequest, n int) { o.Generations[0].Scores = spreadScores(run, n) }),
		"rescored": inRun("/generation-scores", func(run *remoteRun, n int) any {
			scores, output := spreadScores(run, n), run.withInputs(1).output(0)
			ofFirst := func(s studio.ScoreRequest) bool { return s.EvaluatorID == run.Evaluators[0].ID }
			output.Generations[0].Scores = slices.DeleteFunc(slices.Clone(scores), ofFirst)
			run.mustPut(output)
			return studio.RescoreRequest{Generations: []studio.GenerationScores{{
				GenerationID: run.search("", studio.RecordFilter{}).Results[0].Output.Generations[0].ID,
				Scores:       slices.DeleteFunc(scores, func(s studio.ScoreRequest) bool { return !ofFirst(s) }),
			}}}
		}),
	},
	limits.BatchRecords: {
		"inputs": inRun("/input-records", func(_ *remoteRun, n int) any { return inputBatch(0, n) }),
		"outputs": inRun("/output-records", func(run *remoteRun, n int) any {
			run.withInputs(n)
			return batchOf(repeat(n, func(i int) studio.OutputRequest { return run.output(i) })...)
		}),
		"patches": inRun("/failed-output-record-patches", func(run *remoteRun, n int) any {
			failed := repeat(n, func(i int) studio.OutputRequest { return run.output(i, nil) })
			run.withInputs(n).mustPut(failed[:1]...)
			run.mustPut(failed[1:]...)
			return batchOf(failed...)
		}),
		"dataset": posting("/datasets/data/records/bulk", func(n int) any { return batchOf(slices.Repeat([]object{{"payload": object{}}}, n)...) }),
	},
	limits.BatchRunScores: {"scores": inRun("/run-scores", func(run *remoteRun, n int) any {
		return studio.RunScoresRequest{Scores: slices.Repeat([]studio.ScoreRequest{{EvaluatorID: run.RunEvaluators[0].ID, Value: 1}}, n)}
	})},
	limits.RationaleChars: {"score": scoringWith(func(s *studio.ScoreRequest, n int) { s.Rationale = chars(n) })},
	limits.ErrorChars:     {"score": scoringWith(func(s *studio.ScoreRequest, n int) { s.Error = chars(n) })},
	limits.NameChars: {
		"project":       posting("/projects", func(n int) any { return object{"name": chars(n)} }),
		"evaluation":    posting("/evaluations_v2", func(n int) any { return object{"project_slug": "project", "name": chars(n)} }),
		"run":           declaring(func(r *studio.RunRequest, n int) { r.Name = chars(n) }),
		"evaluator":     declaring(func(r *studio.RunRequest, n int) { r.Evaluators[0].Name = chars(n) }),
		"run evaluator": declaring(func(r *studio.RunRequest, n int) { r.RunEvaluators[0].Name = chars(n) }),
		"system":        declaring(func(r *studio.RunRequest, n int) { r.System = &studio.System{Name: chars(n)} }),
	},
	limits.SteerChars: {"steer": posting("/optimizations", func(n int) any {
		return object{"project_slug": "project", "algorithm": "gepa", "steer": chars(n)}
	})},
	limits.FilteredScores: {"statistics": func(s *site, n int) reply {
		return s.send("POST", fillScores(s, n).path+"/statistics/compute", studio.RecordFilter{Errors: new(false)})
	}},
	limits.PageSize: {
		"projects": func(s *site, n int) reply { return s.send("GET", fmt.Sprint("/projects?page_size=", n), nil) },
		"records": func(s *site, n int) reply {
			return s.send("POST", fmt.Sprint(s.newRun(declare(0, 0)).path, "/records/search?page_size=", n), nil)
		},
	},
}

func TestEachLimitHoldsAtItsValueAndRefusesOneMore(t *testing.T) {
	s := start(t, Options{})
	s.prepare()
	must[studio.Dataset](s, "POST", "/datasets", studio.DatasetRequest{Name: "data"})
	for _, limit := range limits.Table {
		require.True(t, len(attempts[limit.Name]) > 0 || limit.Name == limits.ExportRows, "no test of %s", limit.Name)
		for name, attempt := range attempts[limit.Name] {
			t.Run(string(limit.Name)+"/"+name, func(t *testing.T) {
				s := &site{t, s.server, s.url, s.dir, s.header}
				accepted := attempt(s, limit.Default)
				require.Less(t, accepted.status, 300, "%s", accepted.body)
				status, code := http.StatusUnprocessableEntity, studio.CodeValidation
				if limit.Name == limits.RequestBytes {
					status, code = http.StatusRequestEntityTooLarge, "REQUEST_TOO_LARGE"
				}
				require.Contains(t, s.refused(attempt(s, limit.Default+1), status, code).Message, fmt.Sprint(" ", limit.Default))
			})
		}
	}
}

func TestRunSearchesTakeLargerPages(t *testing.T) {
	s := start(t, Options{})
	s.prepare()
	for _, path := range []string{runsPath + "/search", "/evaluation-runs_v2/search"} {
		must[studio.RunList](s, "POST", path+"?page_size=1000", nil)
		s.refused(s.send("POST", path+"?page_size=1001", nil), 422, studio.CodeValidation)
	}
}

func TestExportStopsAtItsCapWithAWarning(t *testing.T) {
	s := start(t, Options{})
	for scores, warning := range map[int]string{1_500_000: "", 1_500_001: "truncated to 1500000 of 1500001 rows (export_rows)"} {
		table := s.send("GET", fillScores(s, scores).path+"/export?format=csv", nil)
		require.Equal(t, warning, table.header.Get(warningHeader))
		require.Equal(t, 1+1_500_000, bytes.Count(table.body, []byte("\n")))
	}
}

func TestALimitCanBeChanged(t *testing.T) {
	run := start(t, Options{Limits: map[string]int{"batch_records": 600, "field_bytes": 9}}).newRun(declare(0, 0))
	must[studio.Created](run.site, "POST", run.path+"/input-records", inputBatch(0, 600))
	detail := run.refused(run.send("POST", run.path+"/input-records", inputBatch(1000, 1001)), 422, studio.CodeValidation)
	require.Equal(t, "records.0.input: JSON field exceeds the maximum allowed size of 9 bytes", detail.Message)
	for _, wrong := range []map[string]int{{"batch": 1}, {"page_size": 0}} {
		_, err := New(Options{Store: t.TempDir(), Limits: wrong})
		require.ErrorContains(t, err, "limit")
	}
}

// recordsWithScores has n scores in all. They go straight into the store, to spare the test their JSON.
func recordsWithScores(n int) []*result.Record {
	scores := slices.Repeat([]result.Score{{Value: int64(1)}}, 50_000)
	return repeat((n+len(scores)-1)/len(scores), func(i int) *result.Record {
		return &result.Record{Index: i, Generations: []result.Generation{{Scores: scores[:min(len(scores), n-i*len(scores))]}}}
	})
}
