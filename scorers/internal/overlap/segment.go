// Package overlap measures how much of a text is shared with one or more references.
// Every function takes at least one reference.
package overlap

import (
	"hash/maphash"
	"math/bits"
	"slices"
	"sync"
	"unicode/utf8"
)

// segment is an output and its references as tokens. Equal tokens have equal numbers, all below alphabet.
// For a sentence, allocating would cost more than scoring, so segments and their buffers are reused.
type segment struct {
	output     []int32
	references [][]int32
	alphabet   int

	tokens     []int32 // of all texts, in a row
	ends       []int   // of each text in tokens
	words      []string
	vocabulary []int32 // a hash table of positions in words, counted from 1
	seed       maphash.Seed
	masks      []uint64
	counter    ngrams
}

var segments = sync.Pool{New: func() any { return &segment{seed: maphash.MakeSeed()} }}

func newSegment() *segment {
	s, _ := segments.Get().(*segment)
	s.tokens, s.ends, s.words = s.tokens[:0], s.ends[:0], s.words[:0]
	return s
}

// release ends the use of s and of all that it gave out.
func (s *segment) release() { segments.Put(s) }

// tokenizer appends the words of s.
type tokenizer func(words []string, s string) []string

// wordSegment numbers each word by the position at which it first occurs.
func wordSegment(output string, references []string, split tokenizer) *segment {
	s := newSegment()
	s.words = split(s.words, output)
	s.ends = append(s.ends, len(s.words))
	for _, reference := range references {
		s.words = split(s.words, reference)
		s.ends = append(s.ends, len(s.words))
	}
	s.vocabulary = zeroed(s.vocabulary, tableSize(len(s.words)))
	mask := uint64(len(s.vocabulary) - 1)
	for position, word := range s.words {
		i := maphash.String(s.seed, word) & mask
		for s.vocabulary[i] != 0 && s.words[s.vocabulary[i]-1] != word {
			i = (i + 1) & mask
		}
		if s.vocabulary[i] == 0 {
			s.vocabulary[i] = int32(position + 1)
		}
		s.tokens = append(s.tokens, s.vocabulary[i]-1)
	}
	return s.cut(len(s.words))
}

// characterSegment has a token for each code point.
func characterSegment(output string, references []string, keepSpace bool) *segment {
	s := newSegment()
	numbers := map[rune]int32{}
	add := func(line string) {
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
			s.tokens = append(s.tokens, r)
		}
		s.ends = append(s.ends, len(s.tokens))
	}
	add(output)
	for _, reference := range references {
		add(reference)
	}
	return s.cut(utf8.RuneSelf + len(numbers))
}

// cut divides the tokens among the texts.
func (s *segment) cut(alphabet int) *segment {
	s.alphabet, s.output, s.references = alphabet, s.tokens[:s.ends[0]], s.references[:0]
	for i, end := range s.ends[1:] {
		s.references = append(s.references, s.tokens[s.ends[i]:end])
	}
	return s
}

// tableSize is a power of two that leaves a hash table of n entries at least a third free.
func tableSize(n int) int { return 1 << bits.Len(uint(n*3/2+1)) }

// zeroed returns n zeros, in buffer if they fit.
func zeroed[T any](buffer []T, n int) []T {
	buffer = slices.Grow(buffer[:0], n)[:n]
	clear(buffer)
	return buffer
}
