package server

import (
	"net/http"
	"reflect"

	"github.com/evalspec/evalspec/engine/internal/store/remote"
	"github.com/evalspec/evalspec/engine/internal/studio"
)

// route is one call, for the mux and for the OpenAPI document.
type route struct {
	method, path, summary string
	access                access
	status                int
	// request and response are nil for what is not JSON.
	request, response reflect.Type
	query             []string
	serve             func(*call) error
}

// empty is the body of a call that takes or gives nothing.
type empty struct{}

const runPath = "/evaluation-runs_v2/{run}"

func routes() []route {
	all := []route{
		create("POST /projects", "Create a project", (*call).createProject),
		create("POST /projects/get-or-create", "Find a project by name (200), or create it (201)", (*call).ensureProject),
		list("GET /projects", "List projects", (*call).listProjects),
		read("GET /projects/{project}", "Get a project", (*call).getProject),
		list("GET /projects/{project}/evaluations_v2", "List a project's evaluations", (*call).listEvaluations),

		create("POST /evaluations_v2", "Create an evaluation", (*call).createEvaluation),
		create("POST /evaluations_v2/get-or-create", "Find an evaluation by name (200), or create it (201)", (*call).ensureEvaluation),
		read("GET /evaluations_v2/{evaluation}", "Get an evaluation", (*call).getEvaluation),
		change("PATCH /evaluations_v2/{evaluation}", "Change an evaluation", (*call).patchEvaluation),

		create("POST /evaluations_v2/{evaluation}/runs", "Create a run", (*call).createRun),
		list("POST /evaluations_v2/{evaluation}/runs/search", "Search an evaluation's runs, newest first", (*call).searchRuns),
		list("POST /evaluation-runs_v2/search", "Search all runs, newest first", (*call).searchRuns),
		read("GET "+runPath, "Get a run", (*call).getRun),
		change("PATCH "+runPath, "Change a run's status or metadata; `running` is the heartbeat", (*call).patchRun),
		change("POST "+runPath+"/evaluators", "Add or replace evaluators, by name", (*call).putEvaluators),
		change("POST "+runPath+"/run-scores", "Add or replace run scores", (*call).putRunScores),

		create("POST "+runPath+"/input-records", "Add inputs", (*call).addInputs),
		create("POST "+runPath+"/output-records", "Add outputs with their scores", (*call).addOutputs),
		read("POST "+runPath+"/records/retryable", "Find failed records by their inputs", (*call).findRetryable),
		change("POST "+runPath+"/failed-output-record-patches", "Replace failed outputs", (*call).patchOutputs),
		change("POST "+runPath+"/generation-scores", "Replace some evaluators' scores", (*call).rescore),
		answering[studio.RecordList](list("POST "+runPath+"/records/search", "Search a run's records", (*call).searchRecords)),
		answering[studio.Record](read("GET "+runPath+"/records/{record}", "Get a record", (*call).getRecord)),
		{method: "GET", path: studio.BasePath + runPath + "/export", summary: "Stream a run's records as csv or jsonl",
			access: reads, status: http.StatusOK, query: []string{"format"}, serve: (*call).export},

		read("GET "+runPath+"/statistics", "Get a run's statistics", (*call).getStatistics),
		read("POST "+runPath+"/statistics/compute", "Compute statistics on a filter", (*call).computeStatistics),
		change("POST "+runPath+"/statistics/recompute", "Compute and keep a run's statistics", (*call).recompute),

		create("POST /datasets", "Create a dataset", (*call).createDataset),
		list("GET /datasets", "List datasets", (*call).listDatasets),
		read("GET /datasets/{dataset}", "Get a dataset", (*call).getDataset),
		create("POST /datasets/{dataset}/records", "Add a record to a dataset", (*call).addDatasetRecord),
		create("POST /datasets/{dataset}/records/bulk", "Add records to a dataset", (*call).addDatasetRecords),
		list("GET /datasets/{dataset}/records", "List a dataset's records", (*call).listDatasetRecords),

		create("POST /optimizations", "Create an optimization", (*call).createOptimization),
		list("GET /optimizations", "List optimizations", (*call).listOptimizations),
		read("GET /optimizations/{optimization}", "Get an optimization", (*call).getOptimization),
		change("PATCH /optimizations/{optimization}", "End an optimization; `running` is the heartbeat", (*call).patchOptimization),
		create("POST /optimizations/{optimization}/trials", "Create a trial", (*call).createTrial),
		list("GET /optimizations/{optimization}/trials", "List an optimization's trials", (*call).listTrials),
		change("PATCH /optimization-trials/{trial}", "Change a trial", (*call).patchTrial),
		change("PATCH /optimization-trial-runs/{run}", "Record the objective that a trial's run reached", (*call).scoreTrialRun),

		{method: "GET", path: openAPIPath, summary: "This document", access: reads, status: http.StatusOK,
			serve: func(c *call) error { return writeJSON(c.w, c.status, openAPI()) }},
	}
	for _, endpoint := range remote.Endpoints() {
		all = append(all, storeRoute(endpoint))
	}
	return all
}
