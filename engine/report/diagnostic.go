package report

import (
	"strings"

	"github.com/evalspec/evalspec/engine/internal/stats"
	"github.com/evalspec/evalspec/spec"
)

func place(s spec.Span) string { return s.Place() }

func diagnosticLines(d spec.Diagnostic) []string { return d.Lines() }

// validation sums up the diagnostics.
func validation(r *Report) section {
	errors := 0
	for _, d := range r.Diagnostics {
		if d.Severity == spec.Error {
			errors++
		}
	}
	s := section{mark: good, verdict: "valid"}
	var parts []string
	if errors > 0 {
		s.mark, s.verdict, parts = bad, "invalid", append(parts, stats.Count(errors, "error"))
	}
	if warnings := len(r.Diagnostics) - errors; warnings > 0 {
		parts = append(parts, stats.Count(warnings, "warning"))
	}
	if len(r.Specs) > 0 {
		parts = append(parts, stats.Count(len(r.Specs), "spec")+" checked")
	}
	s.subject = strings.Join(parts, ", ")
	return s
}
