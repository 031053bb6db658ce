// Package report writes diagnostics, runs and comparisons for people and for CI systems.
package report

import (
	"bytes"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/evalspec/evalspec/engine/internal/stats"
	"github.com/evalspec/evalspec/engine/result"
	"github.com/evalspec/evalspec/spec"
)

// Report is what one command has to say. With no runs and no comparisons, it is the result of a validation.
type Report struct {
	// Specs names the files that a validation checked.
	Specs       []string
	Diagnostics spec.Diagnostics
	Runs        []Run
	// Comparisons has those that belong to none of the Runs.
	Comparisons []*result.Comparison
	// Color allows terminal colours in the text format.
	Color bool
}

// Run is a run with what explains it.
type Run struct {
	*result.Run
	// Failures has the first few failures. All of them are shown.
	Failures []result.Failure
	// Comparison is the run against its baseline, if it has one.
	Comparison *result.Comparison
	// Next has the commands that a reader may want to run next.
	Next []string
}

type format struct {
	name  string
	write func(*bytes.Buffer, *Report) error
}

var formats = []format{
	{"text", writeText},
	{"json", writeJSON},
	{"github", writeGitHub},
	{"sarif", writeSARIF},
	{"junit", writeJUnit},
	{"markdown", writeMarkdown},
	{"html", writeHTML},
}

// Formats names the formats, the default first.
func Formats() []string {
	names := make([]string, len(formats))
	for i, f := range formats {
		names[i] = f.name
	}
	return names
}

// Check gives the error that Write would for an unknown format, so that a command can refuse it before doing any work.
func Check(format string) error {
	if !slices.Contains(Formats(), format) {
		return fmt.Errorf("unknown format %q; the formats are %s", format, strings.Join(Formats(), ", "))
	}
	return nil
}

// Write writes a report in one of the Formats.
func Write(w io.Writer, format string, report Report) error {
	if err := Check(format); err != nil {
		return err
	}
	report.Diagnostics = report.Diagnostics.Sorted()
	report.Runs = slices.Clone(report.Runs)
	for i := range report.Runs {
		report.Runs[i].Run = summarized(report.Runs[i].Run)
	}
	var out bytes.Buffer
	if err := formats[slices.Index(Formats(), format)].write(&out, &report); err != nil {
		return fmt.Errorf("writing the %s report: %w", format, err)
	}
	_, err := out.WriteTo(w)
	return err
}

// summarized gives a run whose summary covers all its evaluators, so that no format has to check.
func summarized(run *result.Run) *result.Run {
	if run.Summary != nil && !slices.ContainsFunc(run.Evaluators, func(e result.Evaluator) bool { return run.Summary.Evaluators[e.Name] == nil }) {
		return run
	}
	blank := *run
	blank.Summary = stats.New(run).Summary()
	blank.Summary.Verdict = result.VerdictIncomplete
	blank.Summary.Reasons = []string{fmt.Sprintf("the run is %s, and its statistics have not been computed", run.Status)}
	return &blank
}

func (r *Report) isValidation() bool { return len(r.Runs)+len(r.Comparisons) == 0 }

// comparisons has the runs' own, then the others.
func (r *Report) comparisons() []*result.Comparison {
	var all []*result.Comparison
	for _, run := range r.Runs {
		if run.Comparison != nil {
			all = append(all, run.Comparison)
		}
	}
	return append(all, r.Comparisons...)
}
