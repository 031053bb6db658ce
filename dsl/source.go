package dsl

import (
	"sort"
	"strings"

	"github.com/google/cel-go/common/ast"
	"github.com/google/cel-go/common/operators"
)

// source is a parsed expression with what it takes to point into its text.
type source struct {
	text   []rune
	tokens []token
	tree   *ast.AST
}

// tokenAt returns the index of the token at or after an offset; len(tokens) if there is none.
func (s *source) tokenAt(offset int) int {
	return sort.Search(len(s.tokens), func(i int) bool { return s.tokens[i].end > offset })
}

// anchor returns the index of the token that the parser placed e at: its operator or opening bracket.
func (s *source) anchor(e ast.Expr) int {
	place, _ := s.tree.SourceInfo().GetOffsetRange(e.ID())
	return min(s.tokenAt(int(place.Start)), len(s.tokens)-1)
}

// nameToken returns the index of the token that names e's field or function, else of its anchor.
func (s *source) nameToken(e ast.Expr) int {
	at := s.anchor(e)
	switch {
	case e.Kind() == ast.SelectKind, e.Kind() == ast.LiteralKind && s.tokens[at].text == "-":
		return min(at+1, len(s.tokens)-1)
	case e.Kind() == ast.CallKind && s.tokens[at].text == "(":
		return max(at-1, 0)
	}
	return at
}

func (s *source) nameSpan(e ast.Expr) span { return s.tokens[s.nameToken(e)].span }

// spanOf returns all of e, with its brackets balanced.
func (s *source) spanOf(e ast.Expr) span {
	first, last := len(s.tokens), 0
	ast.PreOrderVisit(e, ast.NewExprVisitor(func(part ast.Expr) {
		anchor, name := s.anchor(part), s.nameToken(part)
		first, last = min(first, anchor, name), max(last, anchor, name)
	}))
	for _, t := range s.tokens[first : last+1] {
		first, last = min(first, t.partner), max(last, t.partner)
	}
	return span{s.tokens[first].start, s.tokens[last].end}
}

// textOf returns e as it was written, on one line.
func (s *source) textOf(e ast.Expr) string {
	whole := s.spanOf(e)
	var text strings.Builder
	end := whole.start
	for _, t := range s.tokens[s.tokenAt(whole.start):s.tokenAt(whole.end)] {
		if t.start > end {
			text.WriteByte(' ')
		}
		text.WriteString(t.text)
		end = t.end
	}
	return text.String()
}

// quote returns e for a message.
func (s *source) quote(e ast.Expr) string { return "`" + shorten(s.textOf(e), 80) + "`" }

func shorten(text string, most int) string {
	count := 0
	for at := range text {
		if count++; count > most {
			return text[:at] + "…"
		}
	}
	return text
}

// signOf returns an operator as users write it.
func signOf(operator string) string {
	sign, _ := operators.FindReverse(operator)
	return sign
}
