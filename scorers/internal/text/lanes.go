// Package text changes case, normalizes and splits Unicode text, eight bytes at a time where it is ASCII.
package text

import "encoding/binary"

// A uint64 holds eight bytes of text, the first in its lowest lane. A mask has the high bit of each chosen lane set.
const (
	lanes    = 8
	lowBits  = 0x0101010101010101
	highBits = 0x8080808080808080
)

// loadASCII reads the eight bytes at s[i], if there are that many and all are ASCII.
func loadASCII(s string, i int) (uint64, bool) {
	if i+lanes > len(s) {
		return 0, false
	}
	chunk := binary.LittleEndian.Uint64([]byte(s[i : i+lanes]))
	return chunk, chunk&highBits == 0
}

// between masks the lanes of an ASCII chunk that lie in first..last.
func between(chunk uint64, first, last byte) uint64 {
	return (chunk + lowBits*uint64(0x80-first)) &^ (chunk + lowBits*uint64(0x7f-last)) & highBits
}

// flipCase changes the case of the letters in a to a+25, where a is 'a' or 'A'.
func flipCase(chunk uint64, a byte) uint64 { return chunk ^ between(chunk, a, a+25)>>2 }

// IsASCII reports whether s has only ASCII characters.
func IsASCII(s string) bool { return asciiPrefix(s) == len(s) }

// asciiPrefix counts the bytes before the first that is not ASCII.
func asciiPrefix(s string) int {
	i := 0
	for {
		if _, ok := loadASCII(s, i); !ok {
			break
		}
		i += lanes
	}
	for i < len(s) && s[i] < 0x80 {
		i++
	}
	return i
}
