package server

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/evalspec/evalspec/engine/internal/studio"
	"github.com/evalspec/evalspec/engine/result"
	"github.com/evalspec/evalspec/spec/value"
)

var ctx = context.Background()

// site is a client of a server on loopback.
type site struct {
	testing.TB
	server   *Server
	url, dir string
	header   http.Header
}

func start(t testing.TB, options Options) *site {
	options.Store = t.TempDir()
	s, err := New(options)
	require.NoError(t, err)
	web := httptest.NewServer(s)
	t.Cleanup(func() {
		s.stop()
		web.Close()
		require.NoError(t, s.Close())
	})
	return &site{TB: t, server: s, url: web.URL, dir: options.Store, header: http.Header{}}
}

type reply struct {
	status int
	header http.Header
	body   []byte
}

// try sends bytes as they are and anything else as JSON.
func (s *site) try(method, path string, body any) (reply, error) {
	data, raw := body.([]byte)
	if !raw && body != nil {
		data = encode(s, body)
	}
	request, err := http.NewRequest(method, s.url+path, bytes.NewReader(data))
	require.NoError(s, err)
	request.Header, request.Host = s.header.Clone(), s.header.Get("Host")
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return reply{}, err
	}
	defer response.Body.Close()
	data, err = io.ReadAll(response.Body)
	return reply{response.StatusCode, response.Header, data}, err
}

func encode(t testing.TB, body any) []byte {
	data, err := value.Marshal(body)
	require.NoError(t, err)
	return data
}

// send takes a path inside the evaluations API.
func (s *site) send(method, path string, body any) reply {
	r, err := s.try(method, studio.BasePath+path, body)
	require.NoError(s, err)
	return r
}

func must[T any](s *site, method, path string, body any) (answer T) {
	s.Helper()
	r := s.send(method, path, body)
	require.Less(s, r.status, 300, "%s %s: %s", method, path, r.body)
	require.NoError(s, value.Unmarshal(r.body, &answer))
	return answer
}

func (s *site) refused(r reply, status int, code string) studio.ErrorDetail {
	s.Helper()
	var answer studio.ErrorResponse
	require.Equal(s, status, r.status, "%.300s", r.body)
	require.NoError(s, value.Unmarshal(r.body, &answer))
	require.Equal(s, code, answer.Detail.ErrorCode)
	return answer.Detail
}

func repeat[T any](count int, item func(int) T) []T {
	items := make([]T, count)
	for i := range items {
		items[i] = item(i)
	}
	return items
}

func declare(evaluators, runEvaluators int) studio.RunRequest {
	return studio.RunRequest{
		Status: result.Running, NumGenerations: 1,
		Evaluators: repeat(evaluators, func(i int) studio.EvaluatorRequest {
			return studio.EvaluatorRequest{RunEvaluatorRequest: studio.RunEvaluatorRequest{Name: fmt.Sprint("e", i)}, NumScores: 1}
		}),
		RunEvaluators: repeat(runEvaluators, func(i int) studio.RunEvaluatorRequest { return studio.RunEvaluatorRequest{Name: fmt.Sprint("r", i)} }),
	}
}

const runsPath = "/evaluations_v2/evaluation/runs"

func (s *site) prepare() {
	must[studio.Project](s, "POST", "/projects/get-or-create", studio.ProjectRequest{Name: "Project"})
	must[studio.Evaluation](s, "POST", "/evaluations_v2/get-or-create", studio.EvaluationRequest{ProjectSlug: "project", Name: "Evaluation"})
}

// remoteRun is a run that a test fills over HTTP.
type remoteRun struct {
	*site
	studio.JudgedRun
	path string
}

func (s *site) newRun(request studio.RunRequest) *remoteRun {
	s.prepare()
	run := must[studio.JudgedRun](s, "POST", runsPath, request)
	return &remoteRun{s, run, "/evaluation-runs_v2/" + run.ID}
}

func inputKey(index int) string { return fmt.Sprintf("00000000-0000-4000-8000-%012d", index) }

func batchOf[T any](records ...T) studio.Batch[T] { return studio.Batch[T]{Records: records} }

func inputBatch(from, to int) studio.Batch[studio.InputRequest] {
	return batchOf(repeat(to-from, func(i int) studio.InputRequest {
		return studio.InputRequest{ID: inputKey(from + i), Input: fmt.Appendf(nil, `{"n":%d}`, from+i)}
	})...)
}

func (r *remoteRun) withInputs(count int) *remoteRun {
	for from := 0; from < count; from += 500 {
		must[studio.Created](r.site, "POST", r.path+"/input-records", inputBatch(from, min(from+500, count)))
	}
	return r
}

// output has one generation, with a score for each value; nil is an error.
func (r *remoteRun) output(index int, values ...any) studio.OutputRequest {
	g := studio.GenerationRequest{Output: fmt.Sprint("output ", index)}
	for i, v := range values {
		score := studio.ScoreRequest{EvaluatorID: r.Evaluators[i].ID, Value: v, Status: studio.StatusSuccess}
		if v == nil {
			score.Status, score.Error = studio.StatusError, "no answer"
		}
		g.Scores = append(g.Scores, score)
	}
	return studio.OutputRequest{InputRecordID: inputKey(index), Generations: []studio.GenerationRequest{g}}
}

func (r *remoteRun) put(outputs ...studio.OutputRequest) reply {
	return r.send("POST", r.path+"/output-records", batchOf(outputs...))
}

func (r *remoteRun) mustPut(outputs ...studio.OutputRequest) {
	must[studio.Created](r.site, "POST", r.path+"/output-records", batchOf(outputs...))
}

func (r *remoteRun) mark(status result.Status) studio.JudgedRun {
	return must[studio.JudgedRun](r.site, "PATCH", r.path, studio.RunPatch{Status: status})
}

func (r *remoteRun) get() studio.JudgedRun { return must[studio.JudgedRun](r.site, "GET", r.path, nil) }

func (r *remoteRun) search(query string, filter studio.RecordFilter) studio.Page[studio.Record] {
	return must[studio.RecordList](r.site, "POST", r.path+"/records/search"+query, filter).Records
}
