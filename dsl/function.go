package dsl

import "github.com/google/cel-go/cel"

// Function declares a function once, for the checker, the reference and the editor.
type Function struct {
	Name  string
	Group string
	// Signature is how the reference shows a call, such as `bleu(output, reference) -> double`.
	Signature string
	Doc       string
	// Empty says what the function gives for empty input.
	Empty    string
	Examples []Example
	// Overloads type and implement it. A parameter that may get an object or either kind of number is dyn.
	Overloads []cel.FunctionOpt
	// CheckConstant, if set, gets each argument that is a literal, as users' JSON, when a call is compiled.
	// Its error makes the expression invalid.
	CheckConstant func(index int, argument any) error
}

// Example is an expression and its value as JSON. The tests run every one.
type Example struct {
	Expression string
	Want       string
}
