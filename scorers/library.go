// Package scorers is the library of functions that expressions can call. Each is declared once, and
// that declaration serves the type checker, the reference and the tests.
package scorers

import (
	"strings"

	"github.com/evalspec/evalspec/dsl"
)

// Library returns every function, in the order of the reference.
func Library() []dsl.Function {
	var library []dsl.Function
	for _, group := range []struct {
		name      string
		functions []function
	}{
		{"text", textFunctions()},
		{"numbers", numberFunctions()},
		{"JSON", jsonFunctions()},
		{"overlap", overlapFunctions()},
		{"retrieval", retrievalFunctions()},
		{"tools", toolFunctions()},
	} {
		for _, f := range group.functions {
			library = append(library, f.declare(group.name))
		}
	}
	return library
}

// function is a dsl.Function whose name, parameter names and types are each written once.
type function struct {
	// call names the function and its parameters, as in "ndcg(found, relevant, k?)". Only the last can be optional.
	call     string
	doc      string
	empty    string
	examples []example
	body     body
}

// example is an expression and its value as JSON.
type example [2]string

func (f function) declare(group string) dsl.Function {
	name, parameters, _ := strings.Cut(strings.TrimSuffix(f.call, ")"), "(")
	declared := dsl.Function{
		Name:      name,
		Group:     group,
		Signature: f.call + " -> " + f.body.result.String(),
		Doc:       f.doc,
		Empty:     f.empty,
		Overloads: f.body.overloads(name, strings.Split(parameters, ", ")),

		CheckConstant: f.body.checkConstant(strings.Split(parameters, ", ")),
	}
	for _, e := range f.examples {
		declared.Examples = append(declared.Examples, dsl.Example{Expression: e[0], Want: e[1]})
	}
	return declared
}
