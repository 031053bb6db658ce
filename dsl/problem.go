package dsl

import (
	"fmt"

	"github.com/evalspec/evalspec/spec"
)

// Problem is one mistake in an expression or a template.
type Problem struct {
	// Start and End count code points in the source. End is exclusive.
	Start, End          int
	Code, Message, Hint string
}

const (
	codeSyntax          = "syntax"
	codeTooLarge        = "expression-too-large"
	codeUnknownVariable = "unknown-variable"
	codeUnknownFunction = "unknown-function"
	codeUnknownField    = "unknown-field"
	codeOptionalField   = "optional-field"
	codeType            = "type-mismatch"
	codeArgument        = "invalid-argument"
	codeRegex           = "invalid-regex"
	codeTemplate        = "invalid-template"
)

// Diagnose places the problems of a node's text in the node's file.
func Diagnose(node *spec.Node, problems []Problem) spec.Diagnostics {
	var found spec.Diagnostics
	for _, p := range problems {
		found.Add(node.Within(p.Start, p.End).Errorf(p.Code, "%s", p.Message).Hintf("%s", p.Hint))
	}
	return found
}

func (s span) problem(code, hint, format string, args ...any) Problem {
	return Problem{Start: s.start, End: s.end, Code: code, Message: fmt.Sprintf(format, args...), Hint: hint}
}
