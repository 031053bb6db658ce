package pattern

import (
	"regexp/syntax"
	"strings"
	"unicode"
	"unicode/utf8"
)

const maxPrefix = 16

// prefix says which bytes can be the first, second, ... of a match.
type prefix struct {
	length int
	// Bit i of allowed[b] is set if b can come after i ASCII characters.
	allowed [256]uint16
	// pivot is a place that only one byte can take, which a vectorised search can find; -1 if there is none.
	pivot     int
	pivotByte byte
}

func newPrefix(program *syntax.Prog) *prefix {
	p := &prefix{pivot: -1}
	states, onlyASCII := []uint32{uint32(program.Start)}, true
	for ; p.length < maxPrefix; p.length++ {
		consumers, canEnd := follow(program, states, ^syntax.EmptyOp(0))
		if canEnd {
			break
		}
		states = nil
		for _, inst := range consumers {
			p.allow(inst)
			states = append(states, inst.Out)
		}
		var choices []byte
		for b, places := range p.allowed {
			if places>>p.length != 0 {
				choices = append(choices, byte(b))
			}
		}
		onlyASCII = onlyASCII && p.allowed[utf8.RuneSelf]>>p.length == 0
		if onlyASCII && len(choices) == 1 && (p.pivot < 0 || frequency(choices[0]) < frequency(p.pivotByte)) {
			p.pivot, p.pivotByte = p.length, choices[0]
		}
	}
	return p
}

// frequency is higher for the bytes that prose has more of.
func frequency(b byte) int { return strings.IndexByte("zqxjkv.,bpygfwmucldrhsnioate ", b) }

// follow returns the instructions that can read the next character, given the assertions that hold.
func follow(program *syntax.Prog, states []uint32, holding syntax.EmptyOp) (consumers []*syntax.Inst, canEnd bool) {
	seen := make([]bool, len(program.Inst))
	for len(states) > 0 {
		state := states[len(states)-1]
		states = states[:len(states)-1]
		if seen[state] {
			continue
		}
		seen[state] = true
		switch inst := &program.Inst[state]; inst.Op {
		case syntax.InstMatch:
			return nil, true
		case syntax.InstFail:
		case syntax.InstAlt, syntax.InstAltMatch:
			states = append(states, inst.Out, inst.Arg)
		case syntax.InstEmptyWidth:
			if syntax.EmptyOp(inst.Arg)&^holding == 0 {
				states = append(states, inst.Out)
			}
		case syntax.InstCapture, syntax.InstNop:
			states = append(states, inst.Out)
		default:
			consumers = append(consumers, inst)
		}
	}
	return consumers, false
}

func (p *prefix) allow(inst *syntax.Inst) {
	wide := false
	for _, r := range inst.Rune {
		wide = wide || r >= utf8.RuneSelf
		if len(inst.Rune) == 1 && syntax.Flags(inst.Arg)&syntax.FoldCase != 0 {
			for other := unicode.SimpleFold(r); other != r; other = unicode.SimpleFold(other) {
				wide = wide || other >= utf8.RuneSelf
			}
		}
	}
	for b := range p.allowed {
		if b >= utf8.RuneSelf && wide || b < utf8.RuneSelf && inst.MatchRune(rune(b)) {
			p.allowed[b] |= 1 << p.length
		}
	}
}

// next returns the first place at or after from where a match may start, or -1.
func (p *prefix) next(text string, from int) int {
	if p.length == 0 {
		return from
	}
	last := len(text) - p.length
	for at := from; at <= last; at++ {
		if p.pivot >= 0 {
			skip := strings.IndexByte(text[at+p.pivot:last+p.pivot+1], p.pivotByte)
			if skip < 0 {
				return -1
			}
			at += skip
		} else if p.allowed[text[at]]&1 == 0 {
			continue
		}
		if p.fits(text[at : at+p.length]) {
			return at
		}
	}
	return -1
}

// fits gives up at a character beyond ASCII, after which bytes and characters no longer line up.
// So the first byte of such a character fits if any does, and next never stops inside one.
func (p *prefix) fits(start string) bool {
	for i := range len(start) {
		if p.allowed[start[i]]>>i&1 == 0 {
			return false
		}
		if start[i] >= utf8.RuneSelf {
			break
		}
	}
	return true
}
