package enginetest

import (
	"maps"
	"net/http"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/google/uuid"

	"github.com/evalspec/evalspec/spec/value"
)

// APIRun is a run as the API holds it. Its objects are those of the requests.
type APIRun struct {
	ID, Evaluation, Status string
	// Declaration is the request that created the run.
	Declaration map[string]any
	Metadata    map[string]any
	// Names has the name of each evaluator and run evaluator, by id.
	Names   map[string]string
	Records []APIRecord
	// RunScores is keyed by name.
	RunScores map[string]map[string]any
	// Recomputed is true if the statistics were computed after the last change to a record.
	Recomputed bool
	TrialScore any

	evaluators, runEvaluators []apiObject
	positions                 map[string]int
}

// Runs returns a copy of the runs, oldest first.
func (a *API) Runs() (runs []APIRun) {
	a.locked(func() {
		for _, run := range a.runs {
			copied := *run
			copied.Records, copied.RunScores = slices.Clone(run.Records), maps.Clone(run.RunScores)
			runs = append(runs, copied)
		}
	})
	return runs
}

// Reap cancels the runs that are still running, as the service does after five silent minutes.
func (a *API) Reap() {
	a.locked(func() {
		for _, run := range a.runs {
			if run.Status == "running" {
				run.Status = "cancelled"
			}
		}
	})
}

func objects(list any) (all []apiObject) {
	items, _ := list.([]any)
	for _, item := range items {
		object, _ := item.(apiObject)
		all = append(all, object)
	}
	return all
}

func stringOf(v any) string {
	text, _ := v.(string)
	return text
}

func notFound(code string) apiRefusal {
	return apiRefusal{status: http.StatusNotFound, code: code, message: "Not found"}
}

func (a *API) checkName(object apiObject, loc ...any) string {
	name := stringOf(object["name"])
	demand(name != "" && utf8.RuneCountInString(name) <= a.limits["name_chars"], append(loc, "name"), "String should have 1 to %d characters", a.limits["name_chars"])
	return name
}

func (a *API) checkSize(v any, limit string, loc ...any) {
	encoded, _ := value.Encode(v)
	demand(len(encoded) <= a.limits[limit], loc, "JSON field exceeds the maximum allowed size of %d bytes", a.limits[limit])
}

func (a *API) named(body apiObject, slugs map[string]bool) apiObject {
	name := a.checkName(body)
	slug := strings.ToLower(strings.ReplaceAll(name, " ", "-"))
	slugs[slug] = true
	return apiObject{"id": uuid.NewSHA1(uuid.Nil, []byte(slug)).String(), "name": name, "slug": slug}
}

func findSlug(slugs map[string]bool, code string) func(*http.Request, apiObject) apiObject {
	return func(r *http.Request, _ apiObject) apiObject {
		slug := r.PathValue("slug")
		if !slugs[slug] {
			panic(notFound(code))
		}
		return apiObject{"id": uuid.NewSHA1(uuid.Nil, []byte(slug)).String(), "name": slug, "slug": slug}
	}
}

func (a *API) ensureProject(_ *http.Request, body apiObject) apiObject {
	return a.named(body, a.projects)
}

func (a *API) ensureEvaluation(_ *http.Request, body apiObject) apiObject {
	if !a.projects[stringOf(body["project_slug"])] {
		panic(notFound("PROJECT_NOT_FOUND"))
	}
	return a.named(body, a.evaluations)
}

func (a *API) createRun(r *http.Request, body apiObject) apiObject {
	run := &APIRun{
		ID: uuid.NewString(), Evaluation: r.PathValue("slug"), Status: stringOf(body["status"]), Declaration: body,
		Names: map[string]string{}, RunScores: map[string]apiObject{}, positions: map[string]int{},
	}
	if !a.evaluations[run.Evaluation] {
		panic(notFound("EVALUATION_NOT_FOUND"))
	}
	demand(run.Status == "running" || run.Status == "pending", []any{"status"}, "a new run is pending or running")
	if body["name"] != nil {
		a.checkName(body)
	}
	a.checkSize(body["metadata"], "field_bytes", "metadata")
	run.Metadata, _ = body["metadata"].(apiObject)
	declare := func(key string) (declared []apiObject) {
		for i, request := range objects(body[key]) {
			name, id := a.checkName(request, key, i), uuid.NewString()
			demand(!slices.Contains(slices.Collect(maps.Values(run.Names)), name), []any{key, i}, "Evaluator names must be unique")
			evaluator := apiObject{"id": id, "num_scores": int64(1)}
			maps.Copy(evaluator, request)
			run.Names[id], declared = name, append(declared, evaluator)
		}
		// Nothing promises that they come back in the order they were declared in.
		slices.Reverse(declared)
		return declared
	}
	run.evaluators, run.runEvaluators = declare("evaluators"), declare("run_evaluators")
	demand(len(run.Names) <= a.limits["evaluators_per_run"], []any{"evaluators"}, "too many evaluators")
	a.runs = append(a.runs, run)
	return run.answer()
}

func (a *API) run(r *http.Request) *APIRun {
	for _, run := range a.runs {
		if run.ID == r.PathValue("run") {
			return run
		}
	}
	panic(notFound("EVALUATION_RUN_NOT_FOUND"))
}

// respelled returns a request's object as the published schema spells it in an answer.
func respelled(request apiObject) apiObject {
	answer := maps.Clone(request)
	answer["metadata_"] = answer["metadata"]
	delete(answer, "metadata")
	return answer
}

func (run *APIRun) answer() apiObject {
	answer, scores := respelled(run.Declaration), apiObject{}
	for name, score := range run.RunScores {
		scores[name] = respelled(score)
	}
	maps.Copy(answer, apiObject{
		"id": run.ID, "status": run.Status, "metadata_": run.Metadata, "run_scores": scores,
		"evaluators": run.evaluators, "run_evaluators": run.runEvaluators,
	})
	return answer
}

func (a *API) searchRuns(r *http.Request, _ apiObject) apiObject {
	var runs []*APIRun
	for _, run := range a.runs {
		if run.Evaluation == r.PathValue("slug") {
			runs = append(runs, run)
		}
	}
	return apiObject{"runs": a.page(r, len(runs), func(i int) apiObject { return runs[i].answer() })}
}

func (a *API) patchRun(r *http.Request, body apiObject) apiObject {
	run := a.run(r)
	a.checkSize(body["metadata"], "field_bytes", "metadata")
	if status := stringOf(body["status"]); status != "" {
		demand(slices.Contains([]string{"running", "completed", "failed", "cancelled"}, status), []any{"status"}, "no such status")
		if run.Status != status && run.Status != "running" && run.Status != "pending" {
			panic(apiRefusal{status: http.StatusConflict, code: "EVALUATION_RUN_TRANSITION_IS_INVALID", message: "The run has ended"})
		}
		run.Status = status
	}
	if metadata, given := body["metadata"].(apiObject); given {
		run.Metadata = metadata
	}
	return run.answer()
}

func (a *API) putRunScores(r *http.Request, body apiObject) apiObject {
	run, scores := a.run(r), objects(body["scores"])
	demand(len(scores) >= 1 && len(scores) <= a.limits["batch_run_scores"], []any{"scores"}, "too many or too few scores")
	for i, score := range scores {
		a.checkScore(score, run.runEvaluators, []any{"scores", i})
	}
	for _, score := range scores {
		run.RunScores[run.Names[stringOf(score["evaluator_id"])]] = score
	}
	return run.answer()
}
