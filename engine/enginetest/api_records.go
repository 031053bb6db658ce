package enginetest

import (
	"maps"
	"net/http"
	"slices"
	"unicode/utf8"

	"github.com/google/uuid"
)

// APIRecord is an input record as it was sent, and its output record, which is nil until it arrives.
type APIRecord struct {
	Input, Output map[string]any
	// Patches counts the times that the output was replaced.
	Patches int
}

// Generations returns the output record's generations.
func (r APIRecord) Generations() []map[string]any { return objects(r.Output["generations"]) }

// Scores returns the scores of all the generations.
func (r APIRecord) Scores() (scores []map[string]any) {
	for _, generation := range r.Generations() {
		scores = append(scores, objects(generation["scores"])...)
	}
	return scores
}

// Failed reports whether a generation or a score is an error, which is when a record can be patched.
func (r APIRecord) Failed() bool {
	return slices.ContainsFunc(append(r.Generations(), r.Scores()...), func(part apiObject) bool { return part["status"] == "error" })
}

func (a *API) batch(body apiObject) []apiObject {
	records := objects(body["records"])
	demand(len(records) >= 1 && len(records) <= a.limits["batch_records"], []any{"records"}, "List should have 1 to %d items", a.limits["batch_records"])
	return records
}

func conflict(code string) apiRefusal {
	return apiRefusal{status: http.StatusConflict, code: code, message: "Conflict"}
}

func (a *API) addInputs(r *http.Request, body apiObject) apiObject {
	run, records := a.run(r), a.batch(body)
	inBatch := map[string]bool{}
	for i, record := range records {
		id := stringOf(record["id"])
		demand(uuid.Validate(id) == nil, []any{"records", i, "id"}, "Input should be a valid UUID")
		a.checkSize(record["input"], "field_bytes", "records", i, "input")
		// An id is taken for all runs, which is the stricter reading.
		if a.inputIDs[id] || inBatch[id] {
			panic(conflict("EVALUATION_RUN_INPUT_RECORD_CONFLICT"))
		}
		inBatch[id] = true
	}
	total := len(run.Records) + len(records)
	demand(total <= a.limits["records_per_run"], []any{"records"}, "%d records exceed the maximum of %d", total, a.limits["records_per_run"])
	for _, record := range records {
		id := stringOf(record["id"])
		a.inputIDs[id], run.positions[id] = true, len(run.Records)
		run.Records = append(run.Records, APIRecord{Input: record})
	}
	return apiObject{"created_count": len(records)}
}

func (a *API) addOutputs(r *http.Request, body apiObject) apiObject {
	absent := func(record APIRecord) bool { return record.Output == nil }
	return apiObject{"created_count": a.putOutputs(r, body, absent, "EVALUATION_RUN_OUTPUT_RECORD_CONFLICT")}
}

func (a *API) patchOutputs(r *http.Request, body apiObject) apiObject {
	return apiObject{"patched_count": a.putOutputs(r, body, APIRecord.Failed, "EVALUATION_RUN_RETRY_CONFLICT")}
}

func (a *API) putOutputs(r *http.Request, body apiObject, writable func(APIRecord) bool, conflictCode string) int {
	run, outputs := a.run(r), a.batch(body)
	var positions []int
	for i, output := range outputs {
		position, known := run.positions[stringOf(output["input_record_id"])]
		demand(known && !slices.Contains(positions, position), []any{"records", i, "input_record_id"}, "unknown or repeated input record")
		a.checkOutput(run, output, i)
		if !writable(run.Records[position]) {
			panic(conflict(conflictCode))
		}
		positions = append(positions, position)
	}
	for i, position := range positions {
		record := &run.Records[position]
		if record.Output != nil {
			record.Patches++
		}
		record.Output, run.Recomputed = outputs[i], false
	}
	return len(outputs)
}

func (a *API) checkOutput(run *APIRun, output apiObject, i int) {
	a.checkSize(output, "record_bytes", "records", i)
	a.checkSize(output["metadata"], "field_bytes", "records", i, "metadata")
	generations := objects(output["generations"])
	declared, _ := run.Declaration["num_generations"].(int64)
	demand(len(generations) <= int(declared), []any{"records", i, "generations"}, "more generations than the run declares")
	for j, generation := range generations {
		at := func(more ...any) []any { return append([]any{"records", i, "generations", j}, more...) }
		a.checkSize(generation["output"], "field_bytes", at("output")...)
		a.checkSize(generation["metadata"], "field_bytes", at("metadata")...)
		scores, counts := objects(generation["scores"]), map[any]int64{}
		demand(len(scores) <= a.limits["scores_per_generation"], at("scores"), "too many scores")
		for k, score := range scores {
			evaluator := a.checkScore(score, run.evaluators, at("scores", k))
			most, _ := evaluator["num_scores"].(int64)
			counts[evaluator["id"]]++
			demand(counts[evaluator["id"]] <= most, at("scores", k), "more scores than the evaluator declares")
		}
	}
}

// checkScore returns the score's evaluator.
func (a *API) checkScore(score apiObject, evaluators []apiObject, loc []any) apiObject {
	at := slices.IndexFunc(evaluators, func(evaluator apiObject) bool { return evaluator["id"] == score["evaluator_id"] })
	demand(at >= 0, loc, "unknown evaluator")
	for _, key := range []string{"value", "metadata"} {
		a.checkSize(score[key], "field_bytes", append(loc, key)...)
	}
	for _, key := range []string{"rationale", "error"} {
		most := a.limits[key+"_chars"]
		demand(utf8.RuneCountInString(stringOf(score[key])) <= most, append(loc, key), "String should have at most %d characters", most)
	}
	return evaluators[at]
}

func (a *API) searchRecords(r *http.Request, _ apiObject) apiObject {
	run := a.run(r)
	return apiObject{"records": a.page(r, len(run.Records), func(i int) apiObject {
		answer := maps.Clone(run.Records[i].Input)
		answer["output_record"] = run.outputAnswer(run.Records[i])
		return answer
	})}
}

func (run *APIRun) outputAnswer(record APIRecord) any {
	if record.Output == nil {
		return nil
	}
	var generations []apiObject
	for _, sent := range record.Generations() {
		generation, scores := respelled(sent), map[string][]apiObject{}
		for _, score := range objects(sent["scores"]) {
			name := run.Names[stringOf(score["evaluator_id"])]
			scores[name] = append(scores[name], respelled(score))
		}
		generation["scores"], generations = scores, append(generations, generation)
	}
	return apiObject{"metadata_": record.Output["metadata"], "generations": generations}
}
