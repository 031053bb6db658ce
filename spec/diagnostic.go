package spec

import (
	"cmp"
	"fmt"
	"slices"
)

// Span is a stretch of a file. Lines and columns count from 1, columns in code points, and the
// end is exclusive. Line is 0 where there is no place, as for a file that cannot be read.
type Span struct {
	File      string `json:"file"`
	Line      int    `json:"line"`
	Column    int    `json:"column"`
	EndLine   int    `json:"end_line,omitzero"`
	EndColumn int    `json:"end_column,omitzero"`
	// Excerpt is the text of Line, for the underline.
	Excerpt string `json:"-"`
}

// Place is file:line:column, or as much of that as is known.
func (s Span) Place() string {
	switch {
	case s.Line == 0:
		return s.File
	case s.Column == 0:
		return fmt.Sprintf("%s:%d", s.File, s.Line)
	}
	return fmt.Sprintf("%s:%d:%d", s.File, s.Line, s.Column)
}

// Severity tells a mistake that stops a run from one that does not.
type Severity string

// The severities.
const (
	Error   Severity = "error"
	Warning Severity = "warning"
)

// Diagnostic is one mistake: its place, its cause (Message) and its fix (Hint).
type Diagnostic struct {
	Span
	Severity Severity `json:"severity"`
	Code     string   `json:"code"`
	Message  string   `json:"message"`
	Hint     string   `json:"hint,omitempty"`
}

// Errorf makes an error at this place.
func (s Span) Errorf(code, format string, args ...any) Diagnostic {
	return Diagnostic{Span: s, Severity: Error, Code: code, Message: fmt.Sprintf(format, args...)}
}

// Warnf makes a warning at this place.
func (s Span) Warnf(code, format string, args ...any) Diagnostic {
	return Diagnostic{Span: s, Severity: Warning, Code: code, Message: fmt.Sprintf(format, args...)}
}

// Hintf adds the fix.
func (d Diagnostic) Hintf(format string, args ...any) Diagnostic {
	d.Hint = fmt.Sprintf(format, args...)
	return d
}

// String is the one-line form, file:line:column: message.
func (d Diagnostic) String() string {
	place := d.Place()
	if d.Hint == "" {
		return fmt.Sprintf("%s: %s", place, d.Message)
	}
	return fmt.Sprintf("%s: %s (%s)", place, d.Message, d.Hint)
}

// Diagnostics collects findings, so that all mistakes are reported at once.
type Diagnostics []Diagnostic

// Add appends findings.
func (ds *Diagnostics) Add(found ...Diagnostic) { *ds = append(*ds, found...) }

// HasErrors reports whether any finding is more than a warning.
func (ds Diagnostics) HasErrors() bool {
	return slices.ContainsFunc(ds, func(d Diagnostic) bool { return d.Severity == Error })
}

// Sorted returns the findings in reading order, each once: an anchor or a matrix can reach one place many times.
func (ds Diagnostics) Sorted() Diagnostics {
	return slices.Compact(slices.SortedStableFunc(slices.Values(ds), func(a, b Diagnostic) int {
		return cmp.Or(cmp.Compare(a.File, b.File), cmp.Compare(a.Line, b.Line), cmp.Compare(a.Column, b.Column),
			cmp.Compare(a.Message, b.Message))
	}))
}
