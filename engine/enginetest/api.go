package enginetest

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"sync"
	"testing"

	"github.com/evalspec/evalspec/spec/value"
)

// API is a strict fake of Mistral's evaluations API, with scripted faults.
// It shares no code and no table with evalspec's client, so that it can catch the client's mistakes.
type API struct {
	// URL is the server, without the API's path.
	URL string

	server  *httptest.Server
	closing chan struct{}
	close   func()

	mutex       sync.Mutex
	script      func(APICall) Fault
	calls       []APICall
	limits      map[string]int
	evaluations map[string]bool
	projects    map[string]bool
	runs        []*APIRun
	inputIDs    map[string]bool
	datasets    []*apiDataset
}

// APICall is a request that the API has received.
type APICall struct {
	// Kind is project, evaluation, create-run, search-runs, get-run, heartbeat, status, metadata, inputs, outputs,
	// patches, search-records, recompute, run-scores, trial-score, datasets, create-dataset, dataset, dataset-records or push.
	Kind string
	// Nth counts the calls of this kind, from 1.
	Nth           int
	Method, Path  string
	Authorization string
	Body          []byte
}

// Fault is what the script does to a call. Its zero value lets the call through.
type Fault struct {
	// Store handles the call before the fault takes effect.
	Store bool
	// Hook is called after any storing and before any answer, which is the moment to kill a client.
	Hook func()
	// Drop closes the connection, and Hang says nothing until the client gives up.
	Drop, Hang bool
	// Status answers with an error made of the next three fields.
	Status        int
	Code, Message string
	// RetryAfter is in seconds.
	RetryAfter int
}

// NewAPI starts an API that stops with the test. A nil script has no faults.
func NewAPI(t testing.TB, script func(APICall) Fault) *API {
	api := StartAPI(script)
	t.Cleanup(api.Close)
	return api
}

// StartAPI starts an API on a loopback address. The script is called for one request at a time,
// and may use the API only from a Hook.
func StartAPI(script func(APICall) Fault) *API {
	a := &API{
		script: script, closing: make(chan struct{}), evaluations: map[string]bool{}, projects: map[string]bool{}, inputIDs: map[string]bool{},
		limits: map[string]int{
			"request_bytes": 25_000_000, "field_bytes": 1_000_000, "record_bytes": 5_000_000, "records_per_run": 10_000,
			"evaluators_per_run": 250, "scores_per_generation": 500, "batch_records": 500, "batch_run_scores": 100,
			"rationale_chars": 5_000, "error_chars": 2_000, "name_chars": 100, "page_size": 100,
		},
	}
	mux := http.NewServeMux()
	for _, route := range a.routes() {
		mux.HandleFunc(route.method+" /v1/observability"+route.path, func(w http.ResponseWriter, r *http.Request) { a.serve(w, r, route) })
	}
	a.server = httptest.NewServer(mux)
	a.URL = a.server.URL
	a.close = sync.OnceFunc(func() {
		close(a.closing)
		a.server.Close()
	})
	return a
}

// Close stops the API, so that connections are refused.
func (a *API) Close() { a.close() }

// Script replaces the script.
func (a *API) Script(script func(APICall) Fault) {
	a.locked(func() { a.script = script })
}

// SetLimit changes a limit, by its name in a spec.
func (a *API) SetLimit(name string, most int) {
	a.locked(func() { a.limits[name] = most })
}

// Calls returns the calls so far that are of one of the kinds, or all of them.
func (a *API) Calls(kinds ...string) (calls []APICall) {
	a.locked(func() {
		for _, call := range a.calls {
			if len(kinds) == 0 || slices.Contains(kinds, call.Kind) {
				calls = append(calls, call)
			}
		}
	})
	return calls
}

func (a *API) locked(do func()) {
	a.mutex.Lock()
	defer a.mutex.Unlock()
	do()
}

type apiObject = map[string]any

type apiRoute struct {
	method, path, kind string
	handle             func(r *http.Request, body apiObject) apiObject
}

// apiRefusal is how a handler fails. It panics with one, having changed nothing.
type apiRefusal struct {
	status        int
	code, message string
	loc           []any
}

func (e apiRefusal) body() apiObject {
	detail := apiObject{"message": e.message, "error_code": e.code}
	if e.loc != nil {
		detail["message"], detail["errors"] = "Invalid request", []any{apiObject{"loc": append([]any{"body"}, e.loc...), "msg": e.message}}
	}
	return apiObject{"detail": detail}
}

// demand refuses the request with a 422 unless ok.
func demand(ok bool, loc []any, format string, args ...any) {
	if !ok {
		panic(apiRefusal{http.StatusUnprocessableEntity, "VALIDATION_ERROR", fmt.Sprintf(format, args...), loc})
	}
}

func (a *API) serve(w http.ResponseWriter, r *http.Request, route apiRoute) {
	data, err := io.ReadAll(r.Body)
	if err != nil {
		return
	}
	decoded, _ := value.Decode(data)
	body, _ := decoded.(apiObject)
	call := APICall{Kind: route.kind, Nth: 1, Method: r.Method, Path: r.URL.Path, Authorization: r.Header.Get("Authorization"), Body: data}
	if call.Kind == "status" && body["status"] == nil {
		call.Kind = "metadata"
	} else if call.Kind == "status" && body["status"] == "running" {
		call.Kind = "heartbeat"
	}
	var fault Fault
	var status int
	var answer []byte
	a.locked(func() {
		for _, earlier := range a.calls {
			if earlier.Kind == call.Kind {
				call.Nth++
			}
		}
		if a.calls = append(a.calls, call); a.script != nil {
			fault = a.script(call)
		}
		if fault.Store || !fault.Drop && !fault.Hang && fault.Status == 0 {
			status, answer = a.handle(route, r, len(data), body)
		}
	})
	if fault.Hook != nil {
		fault.Hook()
	}
	switch {
	case fault.Hang:
		select {
		case <-r.Context().Done():
		case <-a.closing:
		}
		fallthrough
	case fault.Drop:
		panic(http.ErrAbortHandler)
	case fault.Status != 0:
		status = fault.Status
		answer, _ = value.Marshal(apiRefusal{code: fault.Code, message: fault.Message}.body())
		w.Header().Set("Retry-After", strconv.Itoa(fault.RetryAfter))
	}
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_, _ = w.Write(answer)
}

func (a *API) handle(route apiRoute, r *http.Request, size int, body apiObject) (status int, answer []byte) {
	defer func() {
		switch failure := recover().(type) {
		case nil:
		case apiRefusal:
			status = failure.status
			answer, _ = value.Marshal(failure.body())
		default:
			panic(failure)
		}
	}()
	if size > a.limits["request_bytes"] {
		panic(apiRefusal{status: http.StatusRequestEntityTooLarge, code: "REQUEST_TOO_LARGE", message: "Request body too large"})
	}
	demand(body != nil || r.Method == http.MethodGet, []any{}, "the body is not a JSON object")
	answer, err := value.Marshal(route.handle(r, body))
	if err != nil {
		panic(err)
	}
	return http.StatusOK, answer
}

func (a *API) routes() []apiRoute {
	const run = "/evaluation-runs_v2/{run}"
	return []apiRoute{
		{"POST", "/projects/get-or-create", "project", a.ensureProject},
		{"GET", "/projects/{slug}", "project", findSlug(a.projects, "PROJECT_NOT_FOUND")},
		{"POST", "/evaluations_v2/get-or-create", "evaluation", a.ensureEvaluation},
		{"GET", "/evaluations_v2/{slug}", "evaluation", findSlug(a.evaluations, "EVALUATION_NOT_FOUND")},
		{"POST", "/evaluations_v2/{slug}/runs", "create-run", a.createRun},
		{"POST", "/evaluations_v2/{slug}/runs/search", "search-runs", a.searchRuns},
		{"GET", run, "get-run", func(r *http.Request, _ apiObject) apiObject { return a.run(r).answer() }},
		{"PATCH", run, "status", a.patchRun},
		{"POST", run + "/input-records", "inputs", a.addInputs},
		{"POST", run + "/output-records", "outputs", a.addOutputs},
		{"POST", run + "/failed-output-record-patches", "patches", a.patchOutputs},
		{"POST", run + "/records/search", "search-records", a.searchRecords},
		{"POST", run + "/statistics/recompute", "recompute", func(r *http.Request, _ apiObject) apiObject {
			a.run(r).Recomputed = true
			return apiObject{}
		}},
		{"POST", run + "/run-scores", "run-scores", a.putRunScores},
		{"PATCH", "/optimization-trial-runs/{run}", "trial-score", func(r *http.Request, body apiObject) apiObject {
			a.run(r).TrialScore = body["score"]
			return apiObject{}
		}},
		{"GET", "/datasets", "datasets", a.listDatasets},
		{"POST", "/datasets", "create-dataset", a.createDataset},
		{"GET", "/datasets/{slug}", "dataset", func(r *http.Request, _ apiObject) apiObject { return a.dataset(r).about }},
		{"GET", "/datasets/{slug}/records", "dataset-records", a.listDatasetRecords},
		{"POST", "/datasets/{slug}/records/bulk", "push", a.push},
	}
}

func (a *API) page(r *http.Request, count int, item func(i int) apiObject) apiObject {
	number, _ := strconv.Atoi(r.URL.Query().Get("page"))
	size, _ := strconv.Atoi(r.URL.Query().Get("page_size"))
	demand(number >= 1 && size >= 1 && size <= a.limits["page_size"], []any{"page_size"}, "no such page")
	var results []apiObject
	for i := (number - 1) * size; i < min(number*size, count); i++ {
		results = append(results, item(i))
	}
	page := apiObject{"results": results, "count": count, "next": nil, "previous": nil}
	if number*size < count {
		page["next"] = fmt.Sprintf("?page=%d", number+1)
	}
	return page
}
