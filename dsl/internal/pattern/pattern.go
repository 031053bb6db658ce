// Package pattern gives regexp's answers sooner. An automaton tells whether there is a match, and
// regexp, run only where one can start, tells its place.
package pattern

import (
	"iter"
	"regexp"
	"regexp/syntax"
	"strings"
	"sync"
	"unicode/utf8"
)

// maxMisses is how many likely starts may fail before regexp searches the rest, which keeps a search linear.
const maxMisses = 12

// Pattern is a compiled regular expression. Goroutines may share it.
type Pattern struct {
	plain *regexp.Regexp
	// These skip one byte, so that \b and ^ see what comes before, and have the match as group 1.
	// The first matches right after that byte, the second anywhere after it.
	here, later func() *regexp.Regexp
	size        int
	anchored    bool
	required    string
	prefix      *prefix
	automaton   func() *automaton
}

// Compile takes regexp's syntax.
func Compile(expr string) (*Pattern, error) {
	plain, err := regexp.Compile(expr)
	if err != nil {
		return nil, err
	}
	// The pattern is wrapped below, so a quotation that runs to its end must be closed.
	wrapped := "(" + expr + ")"
	if _, err := syntax.Parse(wrapped, syntax.Perl); err != nil && strings.Contains(expr, `\Q`) {
		wrapped = "(" + expr + `\E)`
	}
	// With room for the wrappers, this shows that they are within regexp's limits too.
	tree, err := syntax.Parse("(("+wrapped+"))", syntax.Perl)
	if err != nil {
		return nil, err
	}
	program, err := syntax.Compile(tree.Simplify())
	if err != nil {
		return nil, err
	}
	return &Pattern{
		plain:     plain,
		here:      sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\A(?s:.)` + wrapped) }),
		later:     sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?s:.)` + wrapped) }),
		size:      len(program.Inst),
		anchored:  program.StartCond()&syntax.EmptyBeginText != 0,
		required:  requiredText(tree),
		prefix:    newPrefix(program),
		automaton: sync.OnceValue(func() *automaton { return newAutomaton(program) }),
	}, nil
}

// String returns the source.
func (p *Pattern) String() string { return p.plain.String() }

// Groups returns the number of capturing groups.
func (p *Pattern) Groups() int { return p.plain.NumSubexp() }

// Size is the most work that a search does for one byte of text.
func (p *Pattern) Size() int { return p.size }

// Match is regexp's MatchString.
func (p *Pattern) Match(text string) bool {
	if !p.mayMatch(text) {
		return false
	}
	earliest, sure := p.search(text, 0)
	return earliest >= 0 && (sure || p.plain.MatchString(text))
}

func (p *Pattern) mayMatch(text string) bool { return strings.Contains(text, p.required) }

// All yields what regexp's FindAllStringSubmatchIndex returns.
func (p *Pattern) All(text string) iter.Seq[[]int] {
	return func(yield func([]int) bool) {
		for from, previousEnd := 0, -1; from <= len(text); {
			match := p.find(text, from)
			if match == nil || match[1] != previousEnd && !yield(match) {
				return
			}
			previousEnd = match[1]
			if match[1] > from {
				from = match[1]
			} else {
				_, width := utf8.DecodeRuneInString(text[from:])
				from += max(width, 1)
			}
		}
	}
}

// find returns the first match at or after from, or nil.
func (p *Pattern) find(text string, from int) []int {
	if !p.mayMatch(text[from:]) {
		return nil
	}
	if from, _ = p.search(text, from); from < 0 {
		return nil
	}
	for misses := 0; ; misses++ {
		switch from = p.prefix.next(text, from); {
		case from < 0:
			return nil
		case from == 0:
			return p.plain.FindStringSubmatchIndex(text)
		case misses == maxMisses || from == len(text):
			return matchAfterByte(p.later(), text, from-1)
		}
		if match := matchAfterByte(p.here(), text, from-1); match != nil {
			return match
		}
		_, width := utf8.DecodeRuneInString(text[from:])
		from += width
	}
}

func matchAfterByte(re *regexp.Regexp, text string, start int) []int {
	match := re.FindStringSubmatchIndex(text[start:])
	if match == nil {
		return nil
	}
	for i := range match {
		if match[i] >= 0 {
			match[i] += start
		}
	}
	return match[2:]
}

// requiredText returns the longest literal that it finds to be in every match.
func requiredText(re *syntax.Regexp) string {
	var longest string
	switch {
	case re.Op == syntax.OpLiteral && re.Flags&syntax.FoldCase == 0:
		if text := string(re.Rune); !strings.ContainsRune(text, utf8.RuneError) { // which also matches invalid bytes
			return text
		}
	case re.Op == syntax.OpConcat, re.Op == syntax.OpCapture, re.Op == syntax.OpPlus, re.Op == syntax.OpRepeat && re.Min > 0:
		for _, sub := range re.Sub {
			if text := requiredText(sub); len(text) > len(longest) {
				longest = text
			}
		}
	}
	return longest
}
