package promptfoo

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/evalspec/evalspec/cmd/evalspec/internal/spell"
	"github.com/evalspec/evalspec/spec"
)

// template is text with variables in it.
type template []part

// part is literal text, or the path of a variable.
type part struct {
	literal string
	path    []string
	// loose is set if the variable is not a string in every record.
	loose bool
}

var (
	tagStart = pattern(`\{[{%#]`)
	variable = pattern(`^\{\{\s*([\pL_][\pL\d_]*(?:\.[\pL_][\pL\d_]*)*)\s*\}\}`)

	errNunjucks = errors.New("it has Nunjucks other than {{name}}, such as a filter, a tag or a comment")
)

// parse reads Nunjucks. What is more than a variable stays as literal text, and gives an error too.
func parse(source string) (t template, err error) {
	literalFrom := 0
	for offset := 0; ; {
		tag := tagStart().FindStringIndex(source[offset:])
		if tag == nil {
			return t.plus(part{literal: source[literalFrom:]}), err
		}
		offset += tag[0]
		match := variable().FindStringSubmatch(source[offset:])
		if match == nil || slices.Contains([]string{"true", "false", "none", "null"}, match[1]) {
			offset, err = offset+2, errNunjucks
			continue
		}
		t = t.plus(part{literal: source[literalFrom:offset]}).plus(part{path: strings.Split(match[1], ".")})
		offset += len(match[0])
		literalFrom = offset
	}
}

// plus appends parts, and joins literal ones.
func (t template) plus(parts ...part) template {
	for _, p := range parts {
		switch last := len(t) - 1; {
		case p.path == nil && p.literal == "":
		case p.path == nil && last >= 0 && t[last].path == nil:
			t[last].literal += p.literal
		default:
			t = append(t, p)
		}
	}
	return t
}

func (p part) isEnv() bool { return len(p.path) == 2 && p.path[0] == "env" }

func (p part) name() string { return strings.Join(p.path, ".") }

func (t template) isConstant() bool {
	return !slices.ContainsFunc(t, func(p part) bool { return p.path != nil })
}

// lookUp gives a variable's value, or nil if it has none.
func (p part) lookUp(vars object) (any, error) {
	if p.isEnv() {
		return nil, fmt.Errorf("it reads `%s`, and a spec reads the environment only in a URL or a header", p.name())
	}
	var v any = vars
	for _, key := range p.path {
		mapping, isMapping := v.(object)
		if !isMapping && v != nil {
			return nil, fmt.Errorf("`%s` reads a property of a value that is not a mapping", p.name())
		}
		v = mapping.get(key)
	}
	if _, isScalar := jsText(v); !isScalar && v != nil {
		return nil, fmt.Errorf("`%s` is a list or a mapping, which promptfoo does not spell as JSON", p.name())
	}
	return v, nil
}

// render gives the text for one test. As in Nunjucks, a missing variable is empty.
func (t template) render(vars object) (string, error) {
	var out strings.Builder
	for _, p := range t {
		text := p.literal
		if p.path != nil {
			v, err := p.lookUp(vars)
			if err != nil {
				return "", err
			}
			text, _ = jsText(v)
		}
		if out.WriteString(text); out.Len() > spec.MaxFileBytes {
			return "", errors.New("its text is larger than a spec may be")
		}
	}
	return out.String(), nil
}

func render(source string, vars object) (string, error) {
	t, err := parse(source)
	if err != nil {
		return "", err
	}
	return t.render(vars)
}

// bind makes a template of text that is rendered for every record. What it cannot convert stays as it was written.
func (c *converter) bind(at spec.Span, source string) template {
	t, err := parse(source)
	if err != nil {
		c.gap(at, "this text is kept as written: %v", err)
	}
	return c.bindParts(at, t)
}

func (c *converter) bindParts(at spec.Span, t template) (bound template) {
	for _, p := range t {
		if p.path != nil {
			if err := c.provide(&p); err != nil {
				c.gap(at, "this variable is kept as written: %v", err)
				p = part{literal: "{{" + p.name() + "}}"}
			}
		}
		bound = bound.plus(p)
	}
	return bound
}

// provide sees to it that every record has a variable, since a spec refuses to read a missing field.
func (c *converter) provide(p *part) error {
	var lacking []*test
	for _, t := range c.tests {
		v, err := p.lookUp(t.vars)
		if err != nil {
			return err
		}
		if v == nil {
			lacking = append(lacking, t)
		} else if _, isText := v.(string); !isText {
			p.loose = true
		}
	}
	if len(lacking) > 0 && len(p.path) > 1 {
		return fmt.Errorf("some tests have no `%s`", p.name())
	}
	for _, t := range lacking {
		t.vars.set(p.path[0], "")
		c.table = ""
	}
	return nil
}

func (p part) expression() string {
	if p.isEnv() {
		return spell.Field("env", p.path[1])
	}
	return spell.Field("input", p.path...)
}

// source spells a template as a spec does.
func (t template) source() string {
	if len(t) == 1 && t[0].loose {
		return "${{ " + t.cel() + " }}" // alone, it would keep its type
	}
	var out strings.Builder
	for _, p := range t {
		if p.path == nil {
			out.WriteString(spell.Literal(p.literal))
		} else {
			out.WriteString("${{ " + p.expression() + " }}")
		}
	}
	return out.String()
}

// cel spells a template as an expression that gives its text.
func (t template) cel() string {
	if len(t) == 0 {
		return `""`
	}
	terms := make([]string, len(t))
	for i, p := range t {
		switch {
		case p.path == nil:
			terms[i] = paragraph(p.literal)
		case p.loose:
			terms[i] = "string(" + p.expression() + ")"
		default:
			terms[i] = p.expression()
		}
	}
	return strings.Join(terms, " + ")
}

// paragraph is a CEL string in which a long text keeps its lines.
func paragraph(text string) string {
	if len(text) < 80 || !strings.Contains(text, "\n") {
		return spell.String(text)
	}
	lines := strings.Split(text, "\n")
	for i, line := range lines {
		quoted := strconv.Quote(line)
		lines[i] = quoted[1 : len(quoted)-1]
	}
	return `"""` + strings.Join(lines, "\n") + `"""`
}

func literal(text string) template { return template{}.plus(part{literal: text}) }
