package text

import (
	"math/bits"
	"unicode"
	"unicode/utf8"
)

// CountWords is len(Words(s)).
func CountWords(s string) int {
	count := 0
	edges(s, func(_ int, mask uint64) { count += bits.OnesCount64(mask) })
	return count / 2
}

// Words is strings.Fields.
func Words(s string) []string {
	words := make([]string, CountWords(s))
	rest, start := words, -1
	edges(s, func(offset int, mask uint64) {
		if start >= 0 && mask != 0 {
			rest[0] = s[start : offset+bits.TrailingZeros64(mask)]
			rest, start, mask = rest[1:], -1, mask&(mask-1)
		}
		whole := bits.OnesCount64(mask) / 2
		for i := range rest[:whole] {
			end := mask & (mask - 1)
			rest[i] = s[offset+bits.TrailingZeros64(mask) : offset+bits.TrailingZeros64(end)]
			mask = end & (end - 1)
		}
		if rest = rest[whole:]; mask != 0 {
			start = offset + bits.TrailingZeros64(mask)
		}
	})
	return words
}

// edges reports where words start and end, in turn: bit n of mask stands for the byte at offset+n.
func edges(s string, report func(offset int, mask uint64)) {
	const gather = 0x0002040810204081 // moves the high bit of each lane into the top byte
	inWord := uint64(0)
	for i := 0; i < len(s); {
		offset, letters := i, uint64(0)
		for i < len(s) && i-offset <= 64-lanes {
			if chunk, ok := loadASCII(s, i); ok {
				spaces := between(chunk, ' ', ' ') | between(chunk, '\t', '\r')
				letters |= (spaces ^ highBits) * gather >> 56 << ((i - offset) & 63)
				i += lanes
				continue
			}
			r, size := utf8.DecodeRuneInString(s[i:])
			if !unicode.IsSpace(r) {
				letters |= (1<<size - 1) << (i - offset)
			}
			i += size
		}
		read := i - offset
		report(offset, (letters^(letters<<1|inWord))&(1<<read-1))
		inWord = letters >> (read - 1)
	}
	report(len(s), inWord)
}
