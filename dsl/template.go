package dsl

import (
	"context"
	"fmt"
	"strings"

	"github.com/evalspec/evalspec/spec/shape"
	"github.com/evalspec/evalspec/spec/value"
)

const (
	opener = "${{"
	closer = "}}"
)

// Template is a compiled text with ${{ }} expressions in it. Goroutines may share it.
type Template struct {
	source string
	// texts has one more item than exprs: the text before each, and after the last.
	texts []string
	exprs []*Expr
	reads []Read
}

// Template checks a template. It returns either the template or all of its mistakes.
func (e *Env) Template(source string) (*Template, []Problem) {
	t, text, rest := &Template{source: source}, []rune(source), 0
	var problems []Problem
	for at := 0; at < len(text); at++ {
		if !hasPrefixAt(text, at, opener) {
			continue
		}
		start := at + len(opener)
		end, closed := expressionEnd(text, start)
		if !closed {
			problems = append(problems, span{at, start}.problem(codeTemplate,
				"add `}}`, or write `${{ '${{' }}` for the characters themselves", "this `${{` is never closed"))
			at = end - 1
			continue
		}
		expr, found := e.Compile(string(text[start:end]))
		if expr != nil && expr.shape.Kind == shape.Null && end+len(closer)-at < len(text) {
			found = append(found, span{0, end - start}.problem(codeType, "", "null cannot be written into text"))
		}
		for _, p := range found {
			if p.Start, p.End = p.Start+start, p.End+start; p.Start == p.End {
				p.Start, p.End = at, end+len(closer)
			}
			problems = append(problems, p)
		}
		if expr != nil {
			t.add(string(text[rest:at]), expr, start)
		}
		rest = end + len(closer)
		at = rest - 1
	}
	if len(problems) > 0 {
		return nil, problems
	}
	t.texts = append(t.texts, string(text[rest:]))
	return t, nil
}

func (t *Template) add(before string, expr *Expr, offset int) {
	t.texts, t.exprs = append(t.texts, before), append(t.exprs, expr)
	for _, read := range expr.reads {
		read.Start, read.End = read.Start+offset, read.End+offset
		t.reads = append(t.reads, read)
	}
}

// expressionEnd finds the `}}` that is outside strings and objects. If there is none before the next
// `${{`, it falls back on the first `}}` of all, so that the parser names the unclosed quote or brace.
func expressionEnd(text []rune, start int) (end int, closed bool) {
	depth := 0
	t := nextToken(text, start)
	for ; t.text != "" && !t.unclosed && !hasPrefixAt(text, t.start, opener); t = nextToken(text, t.end) {
		switch {
		case depth == 0 && hasPrefixAt(text, t.start, closer):
			return t.start, true
		case t.text == "{":
			depth++
		case t.text == "}":
			depth = max(depth-1, 0)
		}
	}
	limit := t.start
	if t.unclosed {
		limit = t.end
	}
	for end = start; end < limit; end++ {
		if hasPrefixAt(text, end, closer) {
			return end, true
		}
	}
	return limit, false
}

func (t *Template) isWhole() bool { return len(t.exprs) == 1 && t.texts[0] == "" && t.texts[1] == "" }

// IsLiteral reports whether the template has no expression.
func (t *Template) IsLiteral() bool { return len(t.exprs) == 0 }

// Shape returns the type of what Eval gives. It is never nil.
func (t *Template) Shape() *shape.Shape {
	if t.isWhole() {
		return t.exprs[0].shape
	}
	return shape.Of(shape.String)
}

// Source returns the template as it was written.
func (t *Template) Source() string { return t.source }

// Reads returns the uses of variables, in the order of the source.
func (t *Template) Reads() []Read { return t.reads }

// Eval is Text, except that a template that is one whole ${{ }} gives that expression's value.
func (t *Template) Eval(ctx context.Context, vars Vars) (any, error) {
	if t.isWhole() {
		return t.exprs[0].Eval(ctx, vars)
	}
	text, err := t.Text(ctx, vars)
	if err != nil {
		return nil, err
	}
	return text, nil
}

// Text renders the template in one pass, so a value is never read as a template.
func (t *Template) Text(ctx context.Context, vars Vars) (string, error) {
	return t.render(ctx, vars, func(_ int, _, text string) (string, error) { return text, nil })
}

// render passes the text of each expression through place, with its index and all that stands before it.
func (t *Template) render(ctx context.Context, vars Vars, place func(index int, before, text string) (string, error)) (string, error) {
	if t.IsLiteral() {
		return t.texts[0], nil
	}
	var result strings.Builder
	for i, expr := range t.exprs {
		result.WriteString(t.texts[i])
		v, err := expr.Eval(ctx, vars)
		if err != nil {
			return "", err
		}
		text, err := value.Text(v)
		if err == nil {
			text, err = place(i, result.String(), text)
		}
		if err != nil {
			return "", fmt.Errorf("cannot write %s into text: %w", expr.source.quote(expr.root.expr), err)
		}
		if result.Len()+len(text) > maxHeldBytes {
			return "", errTooBig
		}
		result.WriteString(text)
	}
	result.WriteString(t.texts[len(t.exprs)])
	return result.String(), nil
}
