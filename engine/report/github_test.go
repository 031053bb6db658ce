package report

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/evalspec/evalspec/spec"
)

func TestTheLastAnnotationThatGitHubShowsCountsTheRest(t *testing.T) {
	mistakes := func(count int) []string {
		var r Report
		for line := range count {
			r.Diagnostics = append(r.Diagnostics, spec.Diagnostic{Span: spec.Span{File: "a.yaml", Line: line + 1}, Severity: spec.Error, Code: "syntax"})
		}
		return slices.Collect(strings.Lines(written(t, "github", r)))
	}
	assert.Len(t, mistakes(10), 10)
	lines := mistakes(11)
	assert.Len(t, lines, 12)
	assert.Contains(t, lines[9], "::error title=2 more::")
}

func TestAFindingWithNoFileStillHasWhatCodeScanningRequires(t *testing.T) {
	log := written(t, "sarif", Report{Diagnostics: []spec.Diagnostic{{Severity: spec.Error, Code: "no-spec", Message: "wrong"}}})
	for _, part := range []string{`"artifactLocation":{"uri":"no-spec"}`, `"shortDescription":{"text":"evalspec: no spec"}`, `"fullDescription":`, `"help":`} {
		assert.Contains(t, log, part)
	}
}
