package pattern

import (
	"fmt"
	"regexp/syntax"
	"slices"
	"sync"
	"sync/atomic"
	"unicode"
	"unicode/utf8"
)

// maxCells bounds the automaton's memory. A text that needs more of it is left to regexp.
const maxCells = 1 << 15

// automaton tells whether there is a match with one table look-up for each character. Its states
// are made when a text first leads to them.
type automaton struct {
	program *syntax.Prog
	// starts holds the first character of each class, in which the pattern tells no two apart.
	starts     []rune
	asciiClass [utf8.RuneSelf]uint8
	// idle has the states in which no match is under way, by kindOf the previous character.
	idle [len(kindExamples)]*state

	mutex  sync.Mutex
	states map[string]*state
	cells  int
}

type state struct {
	waiting  []uint32 // instructions of the matches under way
	previous rune     // one of kindExamples
	// next has a state for each class, and one for the end of the text.
	next []atomic.Pointer[state]
}

// matched is the state after a match.
var matched = new(state)

// Assertions see only these kinds of character: none, a line break, part of a word, any other.
var kindExamples = [...]rune{-1, '\n', 'a', ' '}

func kindOf(r rune) int {
	switch {
	case r < 0:
		return 0
	case r == '\n':
		return 1
	case syntax.IsWordChar(r):
		return 2
	}
	return 3
}

func newAutomaton(program *syntax.Prog) *automaton {
	a := &automaton{program: program, starts: classStarts(program), states: map[string]*state{}}
	for r := range a.asciiClass {
		a.asciiClass[r] = uint8(a.classOf(rune(r)))
	}
	for kind, example := range kindExamples {
		a.idle[kind] = a.stateOf(nil, example)
	}
	return a
}

func classStarts(program *syntax.Prog) []rune {
	starts := []rune{0, '\n', '\n' + 1, '0', '9' + 1, 'A', 'Z' + 1, '_', '_' + 1, 'a', 'z' + 1}
	seen := map[*rune]bool{} // the copies of a repeated class share its ranges
	for _, inst := range program.Inst {
		if len(inst.Rune) == 1 {
			r := inst.Rune[0]
			starts = append(starts, r, r+1)
			for other := unicode.SimpleFold(r); other != r; other = unicode.SimpleFold(other) {
				starts = append(starts, other, other+1)
			}
		} else if len(inst.Rune) > 0 && !seen[&inst.Rune[0]] {
			seen[&inst.Rune[0]] = true
			for i, r := range inst.Rune {
				starts = append(starts, r+rune(i%2))
			}
		}
	}
	slices.Sort(starts)
	return slices.Compact(starts)
}

func (a *automaton) classOf(r rune) int {
	class, isStart := slices.BinarySearch(a.starts, r)
	if !isStart {
		class--
	}
	return class
}

func (a *automaton) stateOf(waiting []uint32, previous rune) *state {
	key := fmt.Sprint(previous, waiting)
	if a.states[key] == nil {
		a.states[key] = &state{waiting, previous, make([]atomic.Pointer[state], len(a.starts)+1)}
		a.cells += len(a.starts) + len(waiting)
	}
	return a.states[key]
}

// step works out where a class leads from s. It returns nil if the automaton is full.
func (a *automaton) step(s *state, class int) *state {
	a.mutex.Lock()
	defer a.mutex.Unlock()
	if a.cells > maxCells {
		return nil
	}
	r := rune(-1)
	if class < len(a.starts) {
		r = a.starts[class]
	}
	consumers, canEnd := follow(a.program, append([]uint32{uint32(a.program.Start)}, s.waiting...), syntax.EmptyOpContext(s.previous, r))
	next := matched
	if !canEnd {
		var waiting []uint32
		for _, inst := range consumers {
			if inst.MatchRune(r) {
				waiting = append(waiting, inst.Out)
			}
		}
		slices.Sort(waiting)
		next = a.stateOf(slices.Compact(waiting), kindExamples[kindOf(r)])
	}
	s.next[class].Store(next)
	return next
}

// search returns a place at or after from before which no match starts, or -1 if there is no match.
// sure is false if the automaton ran out of room before it met one.
func (p *Pattern) search(text string, from int) (earliest int, sure bool) {
	a := p.automaton()
	s := a.idle[0]
	for at := from; ; {
		if len(s.waiting) == 0 {
			if at = p.prefix.next(text, at); at < 0 || at > 0 && p.anchored {
				return -1, true
			}
			if earliest = at; at > 0 {
				s = a.idle[kindOf(rune(text[at-1]))]
			}
		}
		class, width := len(a.starts), 1
		if at < len(text) && text[at] < utf8.RuneSelf {
			class = int(a.asciiClass[text[at]])
		} else if at < len(text) {
			var r rune
			r, width = utf8.DecodeRuneInString(text[at:])
			class = a.classOf(r)
		}
		next := s.next[class].Load()
		if next == nil {
			if next = a.step(s, class); next == nil {
				return earliest, false
			}
		}
		if next == matched {
			return earliest, true
		}
		if at == len(text) {
			return -1, true
		}
		s, at = next, at+width
	}
}
