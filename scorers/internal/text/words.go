package text

import (
	"math/bits"
	"unicode"
	"unicode/utf8"
)

// CountWords is len(strings.Fields(s)), without making the words.
func CountWords(s string) int {
	count := 0
	afterSpace := uint64(0x80) // as a mask of the first lane
	for i := 0; i < len(s); {
		if chunk, ok := loadASCII(s, i); ok {
			spaces := between(chunk, ' ', ' ') | between(chunk, '\t', '\r')
			count += bits.OnesCount64((spaces<<8 | afterSpace) &^ spaces)
			afterSpace = spaces >> 56
			i += lanes
			continue
		}
		r, size := utf8.DecodeRuneInString(s[i:])
		i += size
		if unicode.IsSpace(r) {
			afterSpace = 0x80
		} else if afterSpace != 0 {
			count, afterSpace = count+1, 0
		}
	}
	return count
}
