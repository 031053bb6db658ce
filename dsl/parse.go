package dsl

import (
	"cmp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/google/cel-go/common"
	"github.com/google/cel-go/parser"
)

const (
	maxSourceLength = 50_000
	maxNesting      = 50
)

// parse leaves macros as calls, so that the tree mirrors the text. It returns a source beside the
// problems when it could see what was meant.
func parse(text string) (*source, []Problem) {
	if length := utf8.RuneCountInString(text); length > maxSourceLength {
		return nil, []Problem{span{0, 1}.problem(codeTooLarge, "move the data into the dataset or a param",
			"the expression has %d characters, and the limit is %d", length, maxSourceLength)}
	}
	s := &source{text: []rune(text)}
	var depth int
	if s.tokens, depth = tokenize(s.text); depth > maxNesting {
		return nil, []Problem{s.tooDeep()}
	}
	if len(s.tokens) == 0 {
		return nil, []Problem{span{0, len(s.text)}.problem(codeSyntax, "", "the expression is empty")}
	}
	failure := s.parseAs(string(s.text))
	if failure == nil {
		return s, nil
	}
	respelled, problems := s.respell()
	if len(problems) == 0 {
		return nil, []Problem{*failure}
	}
	if s.parseAs(respelled) != nil {
		return nil, problems
	}
	return s, problems
}

// parseAs sets the tree. Of the parser's errors only the first counts: the rest follow from it.
func (s *source) parseAs(text string) *Problem {
	p, err := parser.NewParser(parser.EnableOptionalSyntax(true), parser.ErrorRecoveryLimit(1))
	if err != nil {
		return new(span{0, len(s.text)}.problem(codeSyntax, "", "%v", err))
	}
	input := common.NewTextSource(text)
	tree, errs := p.Parse(input)
	if found := errs.GetErrors(); len(found) > 0 {
		offset, _ := input.LocationOffset(found[0].Location)
		return new(s.syntaxProblem(int(offset), found[0].Message))
	}
	s.tree = tree
	return nil
}

func (s *source) tooDeep() Problem {
	return s.tokens[0].problem(codeTooLarge, "name its parts with `let`", "the expression is nested too deeply")
}

func (s *source) syntaxProblem(offset int, message string) Problem {
	if strings.Contains(message, "recursion") {
		return s.tooDeep()
	}
	at := s.tokenAt(offset)
	if at == len(s.tokens) {
		for i, t := range slices.Backward(s.tokens) {
			if t.opens() && t.partner == i {
				return t.problem(codeSyntax, "add `"+closerOf(t.text)+"`", "this `%s` is never closed", t.text)
			}
		}
		last := s.tokens[at-1]
		return last.problem(codeSyntax, "", "the expression is incomplete after `%s`", shorten(last.text, 40))
	}
	t := s.tokens[at]
	switch {
	case t.unclosed:
		return t.problem(codeSyntax, "", "this string is never closed")
	case strings.Contains(t.text, `\`) && len(t.text) > 1 && !strings.Contains(message, " input "):
		return t.problem(codeSyntax, `write a pattern as a raw string, such as r"\d+", or double the backslash`,
			"this string has an escape that CEL does not know")
	case strings.HasPrefix(message, "reserved"):
		return t.problem(codeSyntax, syntaxHint(t.text), "`%s` is a reserved word in CEL", t.text)
	case strings.HasPrefix(message, "invalid") && strings.HasSuffix(message, "literal"):
		return t.problem(codeSyntax, "", "this number is out of range")
	}
	hint := syntaxHint(t.text)
	if at > 0 && (s.tokens[at-1].text == "." || len(t.text) > 1 && t.text[0] == '.') {
		hint = cmp.Or(hint, `write a field with an unusual name as x["its name"], and an item as x[0]`)
	}
	return t.problem(codeSyntax, hint, "unexpected `%s`", shorten(t.text, 40))
}

// respell reports the operators of Python and JavaScript, and puts CEL of the same length in their
// place where there is one, so that the rest can still be checked.
func (s *source) respell() (string, []Problem) {
	text := slices.Clone(s.text)
	var problems []Problem
	for i, t := range s.tokens {
		replacement, hint := foreignOperator(t.text)
		if hint == "" || i > 0 && s.tokens[i-1].text == "." {
			continue
		}
		if i > 0 && t.text == "not" && s.tokens[i-1].text == "is" {
			copy(text[t.start:], []rune(replacement))
			continue
		}
		problems = append(problems, t.problem(codeSyntax, hint, "CEL has no `%s`", t.text))
		copy(text[t.start:], []rune(replacement))
	}
	return string(text), problems
}
