package plan

import (
	"regexp"
	"slices"
	"strings"

	"github.com/evalspec/evalspec/dsl"
)

// letNamed finds a `let`. Its expression is nil if that has a mistake.
func (p *Plan) letNamed(name string) (x *Expr, found bool) {
	if at := slices.IndexFunc(p.Lets, func(let Named) bool { return let.Name == name }); at >= 0 {
		return p.Lets[at].Expr, true
	}
	return nil, false
}

// readsOnly reports whether each variable that an expression reads, itself or through a `let`, is an allowed one.
func (p *Plan) readsOnly(x *Expr, allowed func(dsl.Read) bool) bool {
	return x == nil || !slices.ContainsFunc(x.Reads(), func(read dsl.Read) bool {
		if let, isLet := p.letNamed(read.Variable); isLet {
			return !p.readsOnly(let, allowed)
		}
		return !allowed(read)
	})
}

func isOfRecord(read dsl.Read) bool {
	return read.Variable == varInput || read.Variable == varParams || read.Variable == varMetadata
}

func isGenerationIndex(read dsl.Read) bool {
	return read.Variable == varGeneration && read.Field == "index"
}

// knownBeforeRun reports whether an expression needs no output: it reads only what the task may, and the given names.
func (p *Plan) knownBeforeRun(x *Expr, also ...string) bool {
	return p.readsOnly(x, func(read dsl.Read) bool {
		return isOfRecord(read) || isGenerationIndex(read) || slices.Contains(also, read.Variable)
	})
}

// showsOutput reports whether an expression or a template of an evaluator is sure to bring in the output, or a part of it.
func (p *Plan) showsOutput(e *Evaluator, source string, reads []dsl.Read) bool {
	if recorded := p.Task.Recorded; recorded != nil {
		if regexp.MustCompile(regexp.QuoteMeta(strings.TrimSpace(recorded.Source())) + `\s*(}}|$)`).MatchString(source) {
			return true
		}
	}
	return slices.ContainsFunc(reads, func(read dsl.Read) bool {
		behind, _ := p.letNamed(read.Variable)
		switch {
		case read.Variable == varOutput:
			return true
		case read.Variable == varGeneration:
			return read.Field == "" || read.Field == "tool_calls" || read.Field == "reasoning"
		case behind == nil && read.Variable == e.As:
			behind = e.ForEach
		}
		return behind != nil && p.showsOutput(&Evaluator{}, behind.Source(), behind.Reads())
	})
}
