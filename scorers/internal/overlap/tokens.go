// Package overlap measures how much of a text is shared with one or more references.
// Every function takes at least one reference.
package overlap

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"github.com/evalspec/evalspec/scorers/internal/text"
)

// segment is an output and its references as tokens. Equal tokens have equal numbers, all below alphabet.
type segment struct {
	output     []int32
	references [][]int32
	alphabet   int
}

// tokenizer calls emit with each token of s.
type tokenizer func(s string, emit func(token string))

func wordSegment(output string, references []string, split tokenizer) segment {
	const typicalToken, largestHint = 5, 1 << 12
	numbers := make(map[string]int32, min(len(output)/typicalToken*2, largestHint))
	var tokens []int32
	emit := func(token string) {
		number, known := numbers[token]
		if !known {
			number = int32(len(numbers))
			numbers[token] = number
		}
		tokens = append(tokens, number)
	}
	s := newSegment(output, references, func(line string) []int32 {
		tokens = make([]int32, 0, len(line)/typicalToken+8)
		split(line, emit)
		return tokens
	})
	s.alphabet = len(numbers)
	return s
}

// characterSegment has a token for each code point.
func characterSegment(output string, references []string, keepSpace bool) segment {
	numbers := map[rune]int32{}
	s := newSegment(output, references, func(line string) []int32 {
		tokens := make([]int32, 0, len(line))
		for _, r := range line {
			if !keepSpace && isPythonSpace(r) {
				continue
			}
			if r >= utf8.RuneSelf {
				number, known := numbers[r]
				if !known {
					number = int32(utf8.RuneSelf + len(numbers))
					numbers[r] = number
				}
				r = number
			}
			tokens = append(tokens, r)
		}
		return tokens
	})
	s.alphabet = utf8.RuneSelf + len(numbers)
	return s
}

func newSegment(output string, references []string, tokens func(string) []int32) segment {
	s := segment{output: tokens(output), references: make([][]int32, len(references))}
	for i, reference := range references {
		s.references[i] = tokens(reference)
	}
	return s
}

// isPythonSpace is the white space of Python's str.split, at which sacrebleu splits.
func isPythonSpace(r rune) bool {
	return r <= ' ' && (r >= 0x1c || '\t' <= r && r <= '\r') || r >= utf8.RuneSelf && unicode.IsSpace(r)
}

func lowerWords(s string, emit func(string)) {
	for word := range strings.FieldsSeq(text.Lower(s)) {
		emit(word)
	}
}

// rougeWords emits lower-case runs of letters and digits. In a script that is written
// without spaces each character is a token. A combining mark stays with its letter.
func rougeWords(s string, emit func(string)) {
	if !text.IsASCII(s) {
		s = norm.NFC.String(s)
	}
	s = text.Lower(s)
	start, startsUnspaced := -1, false
	for i, r := range s {
		inWord, unspaced := 'a' <= r && r <= 'z' || '0' <= r && r <= '9', false
		if r >= utf8.RuneSelf {
			if unicode.IsMark(r) {
				continue
			}
			inWord, unspaced = unicode.IsLetter(r) || unicode.IsNumber(r), isUnspaced(r)
		}
		if start >= 0 && (!inWord || unspaced || startsUnspaced) {
			emit(s[start:i])
			start = -1
		}
		if inWord && start < 0 {
			start, startsUnspaced = i, unspaced
		}
	}
	if start >= 0 {
		emit(s[start:])
	}
}

func isUnspaced(r rune) bool {
	const firstThai = 0x0e00
	return r >= firstThai && unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Thai, unicode.Lao, unicode.Khmer, unicode.Myanmar)
}
