package dsl

import (
	"slices"
	"strings"

	"github.com/evalspec/evalspec/spec/shape"
)

// typed is the start of an expression, up to a cursor. It seldom parses, so it is read by its tokens,
// and only the operands that are whole go to the compiler.
type typed struct {
	text   []rune
	tokens []token
}

func (t *typed) is(at int, text string) bool {
	return at >= 0 && at < len(t.tokens) && t.tokens[at].text == text
}

func (t *typed) endsInComment(at int) bool {
	end := 0
	if len(t.tokens) > 0 {
		end = t.tokens[len(t.tokens)-1].end
	}
	skipped := string(t.text[end:at])
	return strings.Contains(skipped[strings.LastIndexByte(skipped, '\n')+1:], "//")
}

func (t *typed) isName(at int) bool {
	return at >= 0 && isIdentifier(t.tokens[at].text) && !t.is(at, "in")
}

// endsOperand reports whether a token is a name, a string or a closing bracket.
func (t *typed) endsOperand(at int) bool {
	return at >= 0 && (t.isName(at) || t.tokens[at].partner < at || isQuote(t.text[t.tokens[at].end-1]))
}

// operandStart goes back from a token over fields, indexes and calls, as in a.b[0].c(d).
func (t *typed) operandStart(last int) int {
	for {
		first := min(last, t.tokens[last].partner)
		switch {
		case t.is(first, "(") && t.isName(first-1), t.is(first, "[") && t.endsOperand(first-1):
			last = first - 1
		case t.is(first-1, ".") && t.endsOperand(first-2):
			last = first - 2
		case t.is(first-1, "?") && t.is(first-2, ".") && t.endsOperand(first-3):
			last = first - 3
		default:
			return first
		}
	}
}

func (t *typed) shapeEndingAt(e *Env, last int) *shape.Shape {
	if !t.endsOperand(last) {
		return dynShape
	}
	return t.shapeOf(e, t.operandStart(last), last)
}

// shapeOf types the tokens from first to last. A mistake, such as an unguarded field, does not hide the type.
func (t *typed) shapeOf(e *Env, first, last int) *shape.Shape {
	if first > last {
		return dynShape
	}
	parsed, _ := parse(string(t.text[t.tokens[first].start:t.tokens[last].end]))
	if parsed == nil {
		return dynShape
	}
	return (&compiler{source: parsed, env: e}).compile(parsed.tree.Expr(), scope{}).shape
}

// scope adds the variables of the loops and bindings that are still open at the cursor.
func (t *typed) scope(e *Env) *Env {
	for open, bracket := range t.tokens {
		if bracket.text != "(" || bracket.partner > open || !t.is(open-2, ".") {
			continue
		}
		name, commas := t.tokens[open-1].text, t.commas(open)
		if len(commas) == 0 || commas[0] != open+2 {
			continue
		}
		first := t.tokens[open+1].text
		switch {
		case name == "bind" && len(commas) > 1:
			e = e.With(first, t.shapeOf(e, commas[0]+1, commas[1]-1))
		case name == "optMap" || name == "optFlatMap":
			e = e.With(first, elemOf(t.shapeEndingAt(e, open-3)))
		case macros()[callee{name, true}] == nil:
		case name != "map" && slices.Contains(commas, open+4) && t.isName(open+3):
			key, item, _ := loopShapes(t.shapeEndingAt(e, open-3), 2)
			e = e.With(first, key).With(t.tokens[open+3].text, item)
		default:
			_, item, _ := loopShapes(t.shapeEndingAt(e, open-3), 1)
			e = e.With(first, item)
		}
	}
	return e
}

// commas returns those that end the arguments of an open call.
func (t *typed) commas(open int) (found []int) {
	for at := open + 1; at < len(t.tokens); at = t.tokens[at].partner + 1 {
		if t.tokens[at].partner < at || t.tokens[at].opens() && t.tokens[at].partner == at {
			break
		}
		if t.is(at, ",") {
			found = append(found, at)
		}
	}
	return found
}
