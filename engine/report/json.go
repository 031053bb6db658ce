package report

import (
	"bytes"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/evalspec/evalspec/engine/result"
	"github.com/evalspec/evalspec/spec"
	"github.com/evalspec/evalspec/spec/printable"
	"github.com/evalspec/evalspec/spec/value"
)

// validationJSON is described by schemas/validate.schema.json.
type validationJSON struct {
	Valid       bool             `json:"valid"`
	Specs       []string         `json:"specs,omitempty"`
	Diagnostics spec.Diagnostics `json:"diagnostics"`
}

// runJSON is described by schemas/run.schema.json.
type runJSON struct {
	RunID       string            `json:"run_id"`
	RunURL      *string           `json:"run_url"`
	Name        string            `json:"name"`
	Spec        string            `json:"spec,omitempty"`
	Group       string            `json:"group,omitempty"`
	Combination map[string]string `json:"combination,omitempty"`
	Status      result.Status     `json:"status"`
	CreatedAt   time.Time         `json:"created_at"`
	Elapsed     int64             `json:"elapsed_ms"`
	*result.Summary
	PlannedRecords int                `json:"planned_records"`
	RunScores      map[string]any     `json:"run_scores"`
	Metadata       map[string]any     `json:"metadata,omitempty"`
	Info           map[string]any     `json:"info,omitempty"`
	RescoredFrom   string             `json:"rescored_from,omitempty"`
	UploadError    string             `json:"upload_error,omitempty"`
	Failures       []result.Failure   `json:"failures,omitempty"`
	Comparison     *result.Comparison `json:"comparison,omitzero"`
	Warnings       []string           `json:"warnings,omitempty"`
	Diagnostics    spec.Diagnostics   `json:"diagnostics,omitempty"`
}

func writeJSON(out *bytes.Buffer, r *Report) error {
	if r.isValidation() || r.Diagnostics.HasErrors() {
		if err := writeLine(out, validationJSON{!r.Diagnostics.HasErrors(), r.Specs, r.Diagnostics}); err != nil {
			return err
		}
	}
	for _, run := range r.Runs {
		if err := writeLine(out, newRunJSON(run, r.Diagnostics)); err != nil {
			return err
		}
	}
	for _, c := range r.Comparisons {
		if err := writeLine(out, c); err != nil {
			return err
		}
	}
	return nil
}

func newRunJSON(run Run, diagnostics spec.Diagnostics) runJSON {
	object := runJSON{
		RunID: run.ID, Name: run.Name, Spec: run.Spec, Group: run.Group, Combination: run.Combination, Status: run.Status,
		CreatedAt: run.CreatedAt, Elapsed: run.Elapsed, Summary: run.Summary, PlannedRecords: run.Records, RunScores: map[string]any{},
		Metadata: run.Metadata, Info: run.Info, RescoredFrom: run.RescoredFrom, UploadError: run.UploadError, Failures: run.Failures,
		Comparison: run.Comparison, Warnings: run.Warnings, Diagnostics: diagnostics,
	}
	if run.URL != "" {
		object.RunURL = &run.URL
	}
	for _, e := range run.RunEvaluators {
		object.RunScores[e.Name] = nil
		if score := run.RunScores[e.Name]; score.Error == "" {
			object.RunScores[e.Name] = score.Value
		}
	}
	return object
}

func writeLine[T any](out *bytes.Buffer, object T) error {
	line, err := value.Marshal(object, json.Deterministic(true))
	if err != nil {
		return err
	}
	// JSON allows DEL, C1 controls and "##[" as they are, but a terminal or a CI log would obey them.
	out.WriteString(printable.EscapeInJSON(string(line)) + "\n")
	return nil
}
